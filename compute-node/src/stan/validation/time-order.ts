// Whether a dataset's rows are a series, for which a score that leaves out rows at random says little about forecasts.
import { asNumbers } from "../../datasets/column.ts";
import type { Dataset } from "../../datasets/dataset.ts";

const TIME_NAME = /^t$|(?:^|[^a-z])(?:time|timestamp|date|year|quarter|month|week|day|hour|period)s?(?:$|[^a-z])/i;
const FEWEST_TIME_POINTS = 8;

function isSeries(values: Float64Array): boolean {
  const steps = values.subarray(1).map((value, row) => Math.sign(value - (values[row] as number)));
  const moves = steps.filter((step) => step !== 0);
  return moves.length + 1 >= FEWEST_TIME_POINTS && moves.every((step) => step === moves[0]);
}

/** A column of dates, or one that is named for a time, by which the rows are sorted. */
export async function timeColumnOf(dataset: Dataset | undefined): Promise<string | undefined> {
  for (const { name, type } of dataset?.train.columns.map(({ summary }) => summary) ?? []) {
    if (!dataset || dataset.labels.has(name) || (type !== "date" && !TIME_NAME.test(name))) continue;
    const column = await dataset.train.read(name);
    if (isSeries(asNumbers(column) ?? column.values)) return name;
  }
  return undefined;
}

export const timeOrderWarning = (column: string, method: string): string =>
  `The rows are ordered in time (by ${column}), and ${method} predicts each from later rows too, so it can prefer a model ` +
  `that forecasts badly. To compare forecasts, use fit_and_evaluate with validation {"time": ${JSON.stringify(column)}, "horizon": H}.`;

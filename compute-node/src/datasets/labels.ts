import type { ColumnSummary } from "../../../src/protocol/datasets.ts";
import type { Label } from "./dataset.ts";
import { createCopyFinder, createLagFinder } from "./lags.ts";
import type { Notes } from "./notes.ts";
import type { Table } from "./table.ts";

const ROWS_EXAMINED = 5000;
/** In shuffled rows, the response that a value repeats may be anywhere. */
const RESPONSES_SEARCHED = 2_000_000;
const MOST_GROUPINGS = 6;
/** Text with more levels than this is not compared with a response. */
const MOST_LEVELS = 10_000;

async function findGroupings(table: Table, responses: string[]): Promise<Map<string, Float64Array>> {
  const groupings = new Map<string, Float64Array>();
  for (const { name, type } of table.columns.map(({ summary }) => summary)) {
    if (groupings.size === MOST_GROUPINGS) break;
    if ((type !== "text" && type !== "integer") || responses.includes(name)) continue;
    const values = await table.head(name, ROWS_EXAMINED);
    const { size } = new Set(values);
    if (size > 1 && size * 2 <= values.length) groupings.set(name, values);
  }
  return groupings;
}

/** Reads the first values of columns in the response's own terms, or undefined for one that cannot hold the same. */
async function comparerFor(table: Table, response: ColumnSummary) {
  const isSmallText = ({ n_levels = Infinity }: ColumnSummary) => n_levels <= MOST_LEVELS;
  const codes = new Map(
    (isSmallText(response) ? await table.texts(response.name) : []).map((text, code) => [text, code]),
  );
  return async (column: ColumnSummary): Promise<Float64Array | undefined> => {
    if (column.type !== "text" && response.type !== "text") return table.head(column.name, ROWS_EXAMINED);
    if (!isSmallText(column) || codes.size === 0) return undefined;
    const texts = await table.texts(column.name);
    return (await table.head(column.name, ROWS_EXAMINED)).map((code) => codes.get(texts[code] ?? "") ?? NaN);
  };
}

/** Which columns are sealed in the test rows, and why. */
export async function findLabels(table: Table, { responses, sealed }: Notes): Promise<Map<string, Label>> {
  const labels = new Map<string, Label>(responses.map((response) => [response, { kind: "response", response }]));
  const columns = table.columns.map(({ summary }) => summary);
  const groupings = await findGroupings(table, [...responses, ...sealed]);
  for (const response of columns.filter(({ name }) => responses.includes(name))) {
    const known = await table.head(response.name, RESPONSES_SEARCHED);
    const findLag = createLagFinder(known.subarray(0, ROWS_EXAMINED), groupings);
    const isCopy = response.type === "real" ? createCopyFinder(known) : undefined;
    const comparable = await comparerFor(table, response);
    for (const column of columns.filter(({ name }) => !labels.has(name))) {
      const values = await comparable(column);
      const lag = values && findLag(values);
      if (lag) labels.set(column.name, { kind: "lag", response: response.name, ...lag });
      else if (values && isCopy?.(values)) labels.set(column.name, { kind: "sealed" });
    }
  }
  for (const name of sealed) if (!labels.has(name)) labels.set(name, { kind: "sealed" });
  return labels;
}

import type { Label } from "./dataset.ts";
import { createCopyFinder, createLagFinder } from "./lags.ts";
import type { Notes } from "./notes.ts";
import type { Column, ColumnInfo, Table } from "./table.ts";

const ROWS_EXAMINED = 5000;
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

/** The column's first values in the response's own terms, if the two could hold the same values. */
async function comparable(table: Table, { summary }: ColumnInfo, response: Column): Promise<Float64Array | undefined> {
  if ((summary.type === "text") !== Boolean(response.texts) || (summary.n_levels ?? 0) > MOST_LEVELS) return undefined;
  if (!response.texts) return table.head(summary.name, ROWS_EXAMINED);
  const codes = new Map(response.texts.slice(0, MOST_LEVELS).map((text, code) => [text, code]));
  const { values, texts = [] } = await table.read(summary.name);
  return values.subarray(0, ROWS_EXAMINED).map((code) => codes.get(texts[code] ?? "") ?? NaN);
}

/** Which columns are sealed in the test rows, and why. */
export async function findLabels(table: Table, { responses, sealed }: Notes): Promise<Map<string, Label>> {
  const labels = new Map<string, Label>(responses.map((response) => [response, { kind: "response", response }]));
  const groupings = await findGroupings(table, [...responses, ...sealed]);
  for (const name of responses) {
    const response = await table.read(name);
    const findLag = createLagFinder(response.values.subarray(0, ROWS_EXAMINED), groupings);
    const isCopy = response.summary.type === "real" ? createCopyFinder(response.values) : undefined;
    for (const column of table.columns.filter(({ summary }) => !labels.has(summary.name))) {
      const values = await comparable(table, column, response);
      const lag = values && findLag(values);
      if (lag) labels.set(column.summary.name, { kind: "lag", response: name, ...lag });
      else if (values && isCopy?.(values)) labels.set(column.summary.name, { kind: "sealed" });
    }
  }
  for (const name of sealed) if (!labels.has(name)) labels.set(name, { kind: "sealed" });
  return labels;
}

// Which columns are sealed in the test rows. It is decided from dataset.md and the training rows alone.
import type { ColumnSummary } from "../../../../src/protocol/datasets.ts";
import type { Label, Rows } from "../dataset.ts";
import type { Notes } from "../notes.ts";
import { isCensoringMark } from "./censoring.ts";
import { createWindowFinder, findParts, shifted } from "./combinations.ts";
import { createFunctionFinder, MOST_CLASSES, type Series } from "./functions.ts";
import { createCopyFinder, createLagFinder } from "./lags.ts";
import { directionOf } from "./numbers.ts";

const ROWS_EXAMINED = 5000;
/**
 * How many responses are searched for a repeated value. In shuffled rows it may be anywhere, so a larger table shows
 * only a share of its repeats.
 */
const RESPONSES_SEARCHED = 100_000;
const MOST_GROUPINGS = 6;
/** Arithmetic between columns or rows is looked for in this many columns of numbers. */
const MOST_COMBINED = 60;
const MOST_DATES = 6;
/** Text with more levels than this is not compared with a response. */
const MOST_LEVELS = 10_000;

type Found = Map<string, Label>;

interface Search {
  /** Those that are not yet sealed. */
  columns: ColumnSummary[];
  /** The columns that might name a panel's units. */
  groupings: Map<string, Float64Array>;
}

async function findGroupings(table: Rows, responses: string[]): Promise<Map<string, Float64Array>> {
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
async function comparerFor(table: Rows, response: ColumnSummary) {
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

async function sealRepeats(table: Rows, response: ColumnSummary, { columns, groupings }: Search): Promise<Found> {
  const found: Found = new Map();
  const known = await table.head(response.name, RESPONSES_SEARCHED);
  const findLag = createLagFinder(known.subarray(0, ROWS_EXAMINED), groupings);
  const isCopy = response.type === "real" ? createCopyFinder(known, table.rows) : undefined;
  const comparable = await comparerFor(table, response);
  for (const column of columns) {
    const values = await comparable(column);
    const lag = values && findLag(values);
    if (lag) found.set(column.name, { kind: "lag", response: response.name, ...lag });
    else if (values && isCopy?.(values)) found.set(column.name, { kind: "computed", response: response.name });
  }
  return found;
}

/**
 * Returns a function that samples a column: from its first rows or, if the file is sorted by the response, from
 * throughout.
 */
async function samplerFor(table: Rows, response: string): Promise<(column: ColumnSummary) => Promise<Series>> {
  const isSorted = directionOf(await table.head(response, ROWS_EXAMINED)) !== 0;
  const step = isSorted ? Math.ceil(table.rows / ROWS_EXAMINED) : 1;
  return async ({ name, type }) => {
    const values = await table.head(name, step * ROWS_EXAMINED);
    return { values: step > 1 ? values.filter((_, row) => row % step === 0) : values, isText: type === "text" };
  };
}

/** The numbers in a column of amounts such as $12.50 or 3 kg. Undefined for any other text. */
async function amountsIn(
  table: Rows,
  { name, n_levels = 0 }: ColumnSummary,
  { values }: Series,
): Promise<Series | undefined> {
  if (n_levels <= MOST_CLASSES) return undefined;
  const texts = await table.texts(name);
  const amounts = values.map((code) => {
    const digits = texts[code]?.match(/^[^\d-]*(-?\d[\d,]*(\.\d+)?)\D*$/)?.[1] ?? "NaN";
    return Number(digits.replace(/,(?=\d{3}\b)/g, "").replace(",", "."));
  });
  return amounts.filter(Number.isFinite).length * 2 > amounts.length ? { values: amounts, isText: false } : undefined;
}

async function sealComputed(table: Rows, response: ColumnSummary, { columns }: Search): Promise<Found> {
  const found: Found = new Map();
  const seal = (name: string) => found.set(name, { kind: "computed", response: response.name });
  const sample = await samplerFor(table, response.name);
  const isFunction = createFunctionFinder(await sample(response));
  for (const column of columns.filter(({ type }) => type !== "date")) {
    const series = await sample(column);
    const amounts = series.isText ? await amountsIn(table, column, series) : undefined;
    if (isFunction(series) || (amounts && isFunction(amounts))) seal(column.name);
  }
  if (response.type === "text") return found;

  const numbers = new Map<string, Float64Array>();
  const values = await table.head(response.name, ROWS_EXAMINED);
  const previous = shifted(values, 1);
  const growth = values.map((value, row) => value / (previous[row] as number));
  const isWindow = createWindowFinder(values);
  const ofOtherRows = [previous, growth].map((series) => createFunctionFinder({ values: series, isText: false }));
  const left = columns.filter(({ name, type }) => !found.has(name) && (type === "real" || type === "integer"));
  for (const { name } of left.slice(0, MOST_COMBINED)) {
    const column = await table.head(name, ROWS_EXAMINED);
    // In a panel, a column of few values may only mark where one unit ends and the next begins.
    const isMeasured = new Set(column).size > MOST_CLASSES;
    if (isWindow(column) || (isMeasured && ofOtherRows.some((isOf) => isOf({ values: column, isText: false }))))
      seal(name);
    else numbers.set(name, column);
  }
  // A duration is the difference of two dates.
  const dates = columns.filter(({ type }) => type === "date").slice(0, MOST_DATES);
  for (const { name } of dates.length > 1 ? dates : []) numbers.set(name, await table.head(name, ROWS_EXAMINED));
  for (const name of findParts(values, numbers)) seal(name);
  return found;
}

export async function findLabels(table: Rows, notes: Pick<Notes, "responses" | "sealed" | "features">): Promise<Found> {
  const { responses, sealed, features } = notes;
  const labels: Found = new Map(responses.map((response) => [response, { kind: "response", response }]));
  const all = table.columns.map(({ summary }) => summary);
  const groupings = await findGroupings(table, [...responses, ...sealed]);
  for (const seal of [sealRepeats, sealComputed]) {
    for (const response of all.filter(({ name }) => responses.includes(name))) {
      const columns = all.filter(({ name }) => !labels.has(name) && !features.includes(name));
      for (const [name, label] of await seal(table, response, { columns, groupings })) labels.set(name, label);
    }
  }
  const [only, another] = all.filter(({ name }) => responses.includes(name));
  const marks =
    only && !another ? all.filter((column) => isCensoringMark(column, only) && !features.includes(column.name)) : [];
  for (const name of [...sealed, ...marks.map((column) => column.name)])
    if (!labels.has(name)) labels.set(name, { kind: "sealed" });
  return labels;
}

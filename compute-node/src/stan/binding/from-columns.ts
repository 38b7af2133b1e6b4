// Values from the dataset's rows.
import { asCodes } from "../../datasets/column.ts";
import type { Rows } from "../../datasets/dataset.ts";
import { listNames } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import { rowNumber } from "../../datasets/rows.ts";
import type { Column } from "../../datasets/table.ts";
import type { Numbers } from "../syntax/formulas.ts";
import { badData, type Checked } from "./checks.ts";
import { type Coder, codedValues, coderOf } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import type { Sources } from "./sources.ts";

export const NEW_LEVELS_HINT = "For a group that the fit never saw, pass new_levels: true.";

export function writeColumn(values: Float64Array, width: number, offset: number, column: ArrayLike<number>): void {
  if (width === 1) values.set(column);
  else for (let row = 0; row < column.length; row++) values[row * width + offset] = column[row] ?? NaN;
}

/** A value of the variable's shape, filled with NaN, which marks a label's slot. */
export function blankFor({ declaration, columns }: Feed, rows: number): Numbers {
  return {
    dims: declaration.sizes.length === 2 ? [rows, columns.length] : [rows],
    values: new Float64Array(rows * columns.length).fill(NaN),
    isInt: declaration.scalar === "int",
  };
}

/** The rows that a feed reads, if there are any. */
export const rowsOf = ({ rows }: Feed, { dataset, test }: Sources) => (rows === "test" ? test : dataset?.train);

/** The test rows' cells of a column, unless they lack it or it is a label. */
export const testFeature = async (name: string, { dataset, test }: Sources): Promise<Column | undefined> =>
  test?.names.includes(name) && !dataset?.labels.has(name) ? test.feature(name) : undefined;

/** Whether a feed's rows of this column are left as slots: held-out labels, or labels that a prediction was not given. */
export const isUnknown = ({ rows }: Pick<Feed, "rows">, column: string, { dataset, test, mode }: Sources): boolean =>
  rows === "test" && Boolean(dataset?.labels.has(column)) && (mode !== "predict" || !test?.names.includes(column));

/**
 * Whether errors must not quote this feed's cells. True only for a held-out file: a fold's cells are training rows, and
 * a prediction's are the caller's own.
 */
const isSecret = ({ rows }: Feed, { mode, test }: Sources): boolean =>
  rows === "test" && mode === "evaluate" && !test?.origin;

export function placeOf(feed: Feed, row: number, sources: Sources): string {
  const rows: Pick<Rows, "origin"> = rowsOf(feed, sources) ?? {};
  const kind = feed.rows === "train" || rows.origin ? "" : sources.mode === "predict" ? "new " : "test ";
  return `${kind}row ${rowNumber(rows, row)}`;
}

export async function readColumn(
  { declaration, rows }: Feed,
  name: string,
  { dataset, test, mode }: Sources,
): Promise<Column> {
  if (dataset && rows === "train") return dataset.train.read(name);
  if (test?.names.includes(name)) return test.feature(name);
  throw badData(
    declaration,
    `${declaration.name} needs the column ${quote(name)}, which the ${mode === "predict" ? "new" : "test"} rows lack.`,
    mode === "predict" ? `Add it to the dataset, or give ${quote(name)} in data.` : "Leave it out of the model.",
  );
}

/** The column's values for this feed. `locate` names a row's cell, for the error if one has no value. */
export function requireValues(
  { feed, column, coder, locate }: { feed: Feed; column: Column; coder?: Coder; locate(row: number): string },
  sources: Sources,
): Float64Array {
  const coded = codedValues(column, coder);
  const row = coded.findIndex(Number.isNaN);
  if (row < 0) return coded;
  const isHeldOut = isSecret(feed, sources);
  const { codes, texts } = asCodes(column);
  const text = texts[codes[row] ?? NaN];
  const refuse = (what: string, hint: string) => badData(feed.declaration, `${locate(row)} is ${what}.`, hint);
  if (text === undefined && isHeldOut)
    throw refuse("missing or of another type", "Leave the column out, or ask the operator to correct the test file.");
  if (text === undefined) {
    const advice = feed.rows === "train" ? "Pass drop_missing: true to leave such rows out" : "Leave such rows out";
    throw refuse(
      "missing",
      `Stan takes no missing values. ${advice}, or fill them in execute_python and call save_dataset.`,
    );
  }
  const shown = isHeldOut ? "" : `${quote(text)}, `;
  if (!coder) throw refuse(`${shown}not a number`, "Correct the cell.");
  const advice = sources.mode === "predict" && !feed.formula ? ` ${NEW_LEVELS_HINT}` : "";
  throw refuse(`${shown}not one of the levels`, `The levels are ${listNames(coder.levels)}.${advice}`);
}

export async function readFeed(feed: Feed, rows: number, sources: Sources): Promise<Checked> {
  const { declaration, columns } = feed;
  const width = columns.length;
  const value = blankFor(feed, rows);
  const unknown = columns.map((name) => isUnknown(feed, name, sources));
  const coders = columns.map((name) => coderOf(sources.coding, declaration.name, name));
  const locate = (at: number) => {
    const [row, column] = [Math.floor(at / width), at % width];
    const indices = value.dims.length === 2 ? `${row + 1}, ${column + 1}` : row + 1;
    return `${declaration.name}[${indices}] (column ${quote(columns[column] ?? "")}, ${placeOf(feed, row, sources)})`;
  };

  for (const [offset, name] of columns.entries()) {
    if (unknown[offset]) continue;
    const column = await readColumn(feed, name, sources);
    const cell = (row: number) => locate(row * width + offset);
    const values = requireValues({ feed, column, coder: coders[offset], locate: cell }, sources);
    writeColumn(value.values, width, offset, values);
  }
  const isNewGroup = sources.mode === "predict" && feed.rows === "test" && sources.countOf.has(feed.stem);
  const plainHint = isNewGroup ? NEW_LEVELS_HINT : "Change the declaration, or correct the data.";
  const hint = coders.some(Boolean) ? "Text is coded from 1 up, so declare int<lower=1, upper=K>." : plainHint;
  return { value, locate, hint, isHeldOut: isSecret(feed, sources), isSlot: (at) => unknown[at % width] ?? false };
}

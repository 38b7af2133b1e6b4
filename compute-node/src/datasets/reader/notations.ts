// Decides how each column is written, from what its reader saw.
import type { ColumnInfo, Notation } from "../table.ts";
import { isNumeric, KIND, type Kind, kindOf } from "./cells.ts";
import type { ColumnReader, Sighting } from "./column-reader.ts";
import { badTable, type Cell, placeOf, quote, type Source } from "./source.ts";

const NUMERIC = Object.values(KIND).filter(isNumeric);
const WORDS = [KIND.text, KIND.boolean];

/** Amounts such as (1.5), 1.5-, 12% and $3, which must not become level codes unasked. */
const DRESSED_NUMBER = /^(\([\d.,]+\)|[\d.,]+-|[-(]?\p{Sc}\s?-?\d[\d.,]*\)?|-?\d[\d.,\s]*[%\p{Sc}])$/u;

const count = ({ counts }: ColumnReader, ...kinds: Kind[]): number =>
  kinds.reduce<number>((total, kind) => total + (counts[kind] ?? 0), 0);

const earliest = ({ first }: ColumnReader, kinds: Kind[]): Sighting | undefined =>
  kinds.flatMap((kind) => first[kind] ?? []).sort((a, b) => a.row - b.row)[0];

/** What the column's own cells prove. Undefined for numbers that leave the decimal mark open. */
function ownNotation(column: ColumnReader): Notation | undefined {
  const [points, commas] = [count(column, KIND.point), count(column, KIND.comma)];
  if (count(column, KIND.text, KIND.longId) > 0 || (points > 0 && commas > 0)) return "text";
  if (count(column, KIND.boolean) > 0) return count(column, ...NUMERIC) > 0 ? "text" : "boolean";
  return points > 0 ? "point" : commas > 0 ? "comma" : undefined;
}

export interface Decision {
  notation: Notation;
  /** A cell that the file gives no way to read. */
  ambiguous?: Sighting;
}

export function decideNotations(columns: ColumnReader[], source: Source): Decision[] {
  const own = columns.map(ownNotation);
  const [points, commas] = [own.includes("point"), own.includes("comma")];
  return columns.map((column, at) => {
    const notation = source.schema?.[at]?.isText ? "text" : own[at];
    // Beside decimal points, "1,2" in a comma-separated file is a list.
    if (notation) return { notation: notation === "comma" && points && source.delimiter === "," ? "text" : notation };
    if (points !== commas) return { notation: points ? "point" : "comma" };
    const pointMayGroup = commas || source.delimiter === ";";
    return {
      notation: "point",
      ambiguous: earliest(column, pointMayGroup ? [KIND.commaOrGroup, KIND.pointOrGroup] : [KIND.commaOrGroup]),
    };
  });
}

/** Held-out rows take their types from the training rows, so that no label can change how another column is read. */
export function heldOutNotation(column: ColumnReader, training: Notation, source: Source): Notation {
  if (training === "text" || training === "boolean") return training;
  const lead = count(column, KIND.comma) - count(column, KIND.point);
  if (lead !== 0) return lead > 0 ? "comma" : "point";
  return source.delimiter === ";"
    ? count(column, KIND.commaOrGroup) > 0
      ? "comma"
      : training
    : source.delimiter === ","
      ? "point"
      : training;
}

/** In a column of numbers, the first cell that made it text. */
export function strayOf(column: ColumnReader): ColumnInfo["stray"] {
  const [numbers, words] = [count(column, ...NUMERIC), count(column, ...WORDS)];
  if (!DRESSED_NUMBER.test(column.first[KIND.text]?.text ?? "") && (numbers === 0 || numbers < words)) return undefined;
  const [points, commas] = [count(column, KIND.point), count(column, KIND.comma)];
  const stray = earliest(
    column,
    words > 0 ? WORDS : points > 0 && commas > 0 ? [points < commas ? KIND.point : KIND.comma] : [],
  );
  return stray && { row: stray.row, text: stray.text };
}

export function refuseAmbiguity(columns: ColumnReader[], decisions: Decision[], source: Source): void {
  const at = decisions.findIndex(({ ambiguous }) => ambiguous);
  const cell = decisions[at]?.ambiguous;
  if (!cell) return;
  throw badTable(
    `${quote(cell.text)} in the column ${quote(columns[at]?.name ?? "")} on ${placeOf(source, cell.line)} is ambiguous: its mark may be a decimal mark or may separate thousands.`,
    "Save the file as .xlsx, or as comma-separated values with decimal points and no thousands separators.",
  );
}

/** Units or a second row of names would turn every column of numbers into text. */
export function refuseSecondHeader(columns: ColumnReader[], source: Source): void {
  if (columns.some((column) => earliest(column, NUMERIC)?.row === 1)) return;
  for (const column of columns) {
    const cell = column.first[KIND.text];
    if (cell?.row !== 1 || count(column, KIND.text) > 1 || count(column, ...NUMERIC) < 2) continue;
    throw badTable(
      `The column ${quote(column.name)} holds numbers, but ${quote(cell.text)} on ${placeOf(source, cell.line)}: that row looks like units or a second header.`,
      "Keep one header row, with the data straight below it.",
    );
  }
}

/** Such a file would pass for one column of text. */
export function refuseSpaces([column, another]: ColumnReader[]): void {
  if (!column || another || !column.name.includes(" ") || column.texts.length === 0) return;
  const hasFields = (text: string) => text.split(/ +/).filter((part) => isNumeric(kindOf(part))).length > 1;
  if (!column.texts.every(hasFields)) return;
  throw badTable("The fields seem to be separated by spaces.", "Separate them with commas or tabs.");
}

/** The message quotes no cell, since held-out rows are checked too. */
export function refuseTotals(
  columns: ColumnReader[],
  last: { cells: Cell[]; values: number[]; line: number },
  source: Source,
): void {
  const label = last.cells.map(String).find((cell) => /^\s*(grand )?(totals?|sum)\b/i.test(cell));
  const isSum = ({ sum, rows }: ColumnReader, at: number) => {
    const value = last.values[at] ?? NaN;
    return rows > 2 && value !== 0 && Math.abs(sum - 2 * value) <= 1e-3 * Math.abs(value);
  };
  if (!label || !columns.some(isSum)) return;
  throw badTable(`The last row, on ${placeOf(source, last.line)}, holds the totals of the others.`, "Remove it.");
}

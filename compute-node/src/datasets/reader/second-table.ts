// A file or sheet may hold several tables, below or beside one another. Their rows must never be read as one.
import { readCells } from "../table.ts";
import { ABSENT } from "./cells.ts";
import { isFilled, isNumber, type Layout } from "./layout.ts";
import { type Batch, badTable, batchOf, placeOf, type Row, type Rules, rowOf, type Source } from "./source.ts";
import type { Pass } from "./write-cells.ts";

function cropBatch(batch: Batch, { last_row, first_column = 1, last_column }: Rules): Batch {
  const lines = batch.lines.filter((line) => !last_row || line <= last_row);
  const rows = lines.map((_, at) => rowOf(batch, at).cells.slice(first_column - 1, last_column));
  const firsts = [0];
  for (const { length } of rows) firsts.push((firsts.at(-1) ?? 0) + length);
  return batchOf(rows.flat(), firsts, lines);
}

/** The part of the file that `last_row`, `first_column` and `last_column` leave. */
export function cropped(source: Source, rules: Rules): Source {
  const { last_row, first_column, last_column } = rules;
  if (source.schema || !(last_row || first_column || last_column)) return source;
  const remarks = [
    last_row && `What is below ${placeOf(source, last_row)} was left out, as asked.`,
    (first_column ?? last_column) &&
      `Only columns ${first_column ?? 1} to ${last_column ?? "the last"} were read, as asked.`,
  ].filter((remark) => typeof remark === "string");
  async function* batches(): AsyncGenerator<Batch> {
    for await (const batch of source.batches()) {
      const isPast = (batch.lines.at(-1) ?? 0) >= (last_row || Infinity);
      yield isPast || first_column || last_column ? cropBatch(batch, rules) : batch;
      if (isPast) return;
    }
  }
  return { ...source, remarks: [...source.remarks, ...remarks], batches };
}

/**
 * Whether a row could head another table: it has different names where this one has numbers, or too few or too many. With
 * no gap above it, it must name each of several columns of numbers.
 */
export function isHeading({ cells }: Row, { names, width, holdsNumbers }: Layout, followsGap: boolean): boolean {
  const filled = cells.filter(isFilled).map((cell) => String(cell).trim());
  const isName = (cell: string) => /\p{L}/u.test(cell) && !isNumber(cell) && !ABSENT.test(cell);
  const isYear = (cell: string) => /^(19|20)\d\d$/.test(cell);
  if (filled.length < 2 || new Set(filled).size < filled.length || filled.every((cell, at) => cell === names[at]))
    return false;
  if (!filled.some(isName) || !filled.every((cell) => isName(cell) || isYear(cell))) return false;
  const overNumbers = holdsNumbers.flatMap((isNumbers, at) => (isNumbers ? String(cells[at] ?? "") : []));
  if (!followsGap) return overNumbers.length > 1 && overNumbers.every(isName);
  if (filled.some(isYear)) return filled.filter(isYear).length > 1 && cells.length !== width;
  return filled.length !== width || overNumbers.length > 0;
}

export function refuseTableBelow(heading: Row, lastRow: number, source: Source): never {
  throw badTable(
    `A second table starts with its own header on ${placeOf(source, heading.line)}.`,
    `Read the first table, which ends on ${placeOf(source, lastRow)}, or give ${heading.line} as the header's line to read the second. If that line is data, list it under keep_rows.`,
    { last_row: lastRow },
  );
}

/** The number of rows from the first to the last that has a cell in these columns, or NaN if one between has none. */
async function heightOf({ store, rows }: Pass, columns: number[]): Promise<number> {
  const isUsed = new Uint8Array(rows);
  for (const column of columns)
    for (const [row, cell] of (await readCells(store, column, 0, rows)).entries())
      if (!Number.isNaN(cell)) isUsed[row] = 1;
  const used = isUsed.subarray(isUsed.indexOf(1), isUsed.lastIndexOf(1) + 1);
  return used.includes(0) ? NaN : used.length;
}

/** Refuses columns on two sides of an empty one, if the sides differ in height or repeat each other's names. */
export async function refuseTableBeside(pass: Pass, { names }: Layout): Promise<void> {
  const places = pass.kept.map((reader) => pass.readers.indexOf(reader));
  const split = places.findIndex((place, at) => at > 1 && place > (places[at - 1] ?? 0) + 1);
  if (split < 0 || places.length - split < 2) return;
  const [all, last, next] = [[...places.keys()], (places[split - 1] ?? 0) + 1, (places[split] ?? 0) + 1];
  const heights = [await heightOf(pass, all.slice(0, split)), await heightOf(pass, all.slice(split))];
  const repeatsNames = names.slice(last).some((name) => name && names.slice(0, last).includes(name));
  if (!repeatsNames && !(Math.min(...heights) < Math.max(...heights))) return;
  throw badTable(
    `A second table stands beside the first, from column ${next} on.`,
    `Read the first, or give ${next} as the first column to read the second. If they are one table, give 1 as the first column.`,
    { last_column: last },
  );
}

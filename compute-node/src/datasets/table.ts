// A parsed table on disk: the one form in which the rest of the node sees any file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { ColumnSummary, Profile } from "../../../src/protocol/datasets.ts";
import { openForReading } from "./file-chunks.ts";

/** Part of each cached table's name. Raise it when the layout, or how a file is understood, changes. */
export const TABLE_VERSION = 3;

export const TABLE_FILES = {
  info: "table.json",
  cells: "cells.f64",
  texts: (index: number) => `texts-${index}.json`,
  numbers: (index: number) => `numbers-${index}.f64`,
};

/** How a column's cells are written: numbers by their decimal mark, dates by their order, true and false, or anything. */
export type Notation = "point" | "comma" | "either" | "dmy" | "mdy" | "boolean" | "text";

/** How a column is read. Held-out rows are read by the plans of the training rows. */
export interface ColumnPlan {
  notation: Notation;
  /** For numbers that would not give back what was typed: the column's type is text, or it only remembers their spelling. */
  keeps?: "text" | "spelling";
  /** Texts that mean a missing value. */
  missing?: string[];
  /** Dates such as 2024-01-31, which do not tell how to read 01/02/2024 in the held-out rows. */
  showsNoOrder?: boolean;
  /** Not even spaces are trimmed. */
  isVerbatim?: boolean;
}

/** A column as categories. */
export interface Codes {
  /** For each row, an index into `texts`, or NaN where the cell is missing. */
  codes: Float64Array;
  texts: string[];
}

export interface ColumnInfo extends ColumnPlan {
  summary: ColumnSummary;
  /** The decimals that every number was written with, if some ended in 0. */
  decimals?: number;
  /** In a text column that is mostly numbers, the first cell that is not one. */
  stray?: { row: number; text: string };
  /** In a text column, the first cell such as NA, which could be a level or a missing value. */
  absent?: { row: number; text: string };
  /** In a text column, the order of levels that its file states, lowest first. It may name levels that no row has. */
  order?: string[];
}

export interface TableInfo extends Pick<Profile, "format" | "rows" | "preview" | "remarks" | "suggestedRead"> {
  columns: ColumnInfo[];
  /** Cells are stored in blocks of this many rows, column after column within a block. */
  blockRows: number;
}

/** `asNumbers` and `asCodes` give a column in either form, whatever its type. */
export interface Column extends ColumnInfo {
  name: string;
  /** NaN where a cell is missing. In a text column, indices into `texts`; in a date column, days since 1970-01-01. */
  values: Float64Array;
  texts?: string[];
  /** In a text column whose every text is also a number, such as 007, the number of each row. */
  numbers?: Float64Array;
  /** In a column of numbers that has two spellings of one, such as 1.1 and 1.10, the cells as typed. */
  typed?: Codes;
  /** In any column of numbers with uneven decimals, such as 1.10 and 1.2, each as it was typed. */
  spellings?: Map<number, string>;
}

export interface Table extends TableInfo {
  folder: string;
  names: string[];
  read(name: string): Promise<Column>;
  /** The first values of a column, without the cost of its texts. */
  head(name: string, rows: number): Promise<Float64Array>;
  texts(name: string): Promise<string[]>;
}

/** The file of a table's cells. */
export interface CellStore extends Pick<TableInfo, "rows" | "blockRows"> {
  path: string;
  width: number;
}

export async function readCells(
  store: CellStore,
  column: number,
  first: number,
  length: number,
): Promise<Float64Array> {
  const { path, rows, blockRows, width } = store;
  const values = new Float64Array(length);
  using cells = openForReading(path);
  for (let row = first; row < first + length; ) {
    const top = row - (row % blockRows);
    const height = Math.min(blockRows, rows - top);
    const part = values.subarray(row - first, top + height - first);
    const bytesRead = cells.read(part, 8 * (top * width + column * height + row - top));
    if (bytesRead < part.byteLength) throw new Error(`The cached table at ${path} is cut short.`);
    row += part.length;
  }
  // Other work gets its turn between columns.
  return await setImmediate(values);
}

const readJsonFile = async <Value>(path: string): Promise<Value> => JSON.parse(readFileSync(path, "utf8"));

export async function openTable(folder: string): Promise<Table> {
  const info = await readJsonFile<TableInfo>(join(folder, TABLE_FILES.info));
  const names = info.columns.map(({ summary }) => summary.name);
  const store = {
    path: join(folder, TABLE_FILES.cells),
    rows: info.rows,
    blockRows: info.blockRows,
    width: names.length,
  };

  const indices = new Map(names.map((name, index) => [name, index]));

  function indexOf(name: string): number {
    const index = indices.get(name);
    if (index === undefined) throw new Error("The table has no such column.");
    return index;
  }

  /** The number of each text, in a column that keeps both. */
  const numbersOf = (index: number) =>
    new Float64Array(new Uint8Array(readFileSync(join(folder, TABLE_FILES.numbers(index)))).buffer);

  async function head(name: string, rows: number): Promise<Float64Array> {
    const index = indexOf(name);
    const cells = await readCells(store, index, 0, Math.min(rows, info.rows));
    const numbers = info.columns[index]?.keeps === "spelling" && numbersOf(index);
    return numbers ? cells.map((code) => numbers[code] ?? NaN) : cells;
  }

  const texts = (name: string) => readJsonFile<string[]>(join(folder, TABLE_FILES.texts(indexOf(name))));

  async function read(name: string): Promise<Column> {
    const index = indexOf(name);
    const column = {
      ...(info.columns[index] as ColumnInfo),
      name,
      values: await readCells(store, index, 0, info.rows),
    };
    if (!column.keeps) return column.notation === "text" ? { ...column, texts: await texts(name) } : column;
    const [byText, spelled] = [numbersOf(index), { codes: column.values, texts: await texts(name) }];
    const numbers = column.values.map((code) => byText[code] ?? NaN);
    if (column.keeps === "text") return { ...column, texts: spelled.texts, numbers };
    const fractions = byText.filter((number) => number % 1);
    const spellings = new Map(spelled.texts.map((text, code) => [byText[code] ?? NaN, text]));
    return {
      ...column,
      values: numbers,
      spellings,
      typed: new Set(fractions).size < fractions.length ? spelled : undefined,
    };
  }

  return { ...info, folder, names, read, head, texts };
}

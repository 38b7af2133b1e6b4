// A parsed table on disk: the one form in which the rest of the node sees any file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ColumnSummary, Profile } from "../../../src/protocol/datasets.ts";
import { openForReading } from "./file-chunks.ts";

/** Part of each cached table's name. Raise it when the layout, or how a file is understood, changes. */
export const TABLE_VERSION = 2;

export const TABLE_FILES = { info: "table.json", cells: "cells.f64", texts: (index: number) => `texts-${index}.json` };

/** How a column's cells are written: numbers with a decimal point or comma, true and false, or anything. */
export type Notation = "point" | "comma" | "boolean" | "text";

/** A column as categories. */
export interface Codes {
  /** For each row, an index into `texts`, or NaN where the cell is missing. */
  codes: Float64Array;
  texts: string[];
}

export interface ColumnInfo {
  summary: ColumnSummary;
  notation: Notation;
  /** In a text column that is mostly numbers, the first cell that is not one. */
  stray?: { row: number; text: string };
  /** In a text column, the first cell such as NA, which could be a level or a missing value. */
  absent?: { row: number; text: string };
  /** In a text column, the order of levels that its file states, lowest first. It may name levels that no row has. */
  order?: string[];
}

export interface TableInfo extends Pick<Profile, "format" | "rows" | "preview" | "remarks"> {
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
  /** In a column of numbers that would not give back what was typed, such as 1.10, the cells as typed. */
  typed?: Codes;
}

export interface Table extends TableInfo {
  folder: string;
  names: string[];
  read(name: string): Promise<Column>;
  /** The first values of a column, without the cost of its texts. */
  head(name: string, rows: number): Promise<Float64Array>;
  texts(name: string): Promise<string[]>;
}

const readJsonFile = async <Value>(path: string): Promise<Value> => JSON.parse(readFileSync(path, "utf8"));

export async function openTable(folder: string): Promise<Table> {
  const info = await readJsonFile<TableInfo>(join(folder, TABLE_FILES.info));
  const names = info.columns.map(({ summary }) => summary.name);

  async function head(name: string, rows: number): Promise<Float64Array> {
    const index = names.indexOf(name);
    if (index < 0) throw new Error("The table has no such column.");
    const values = new Float64Array(Math.min(rows, info.rows));
    using cells = openForReading(join(folder, TABLE_FILES.cells));
    for (let first = 0; first < values.length; first += info.blockRows) {
      const height = Math.min(info.blockRows, info.rows - first);
      const part = values.subarray(first, first + height);
      const bytesRead = await cells.read(part, 8 * (first * names.length + index * height));
      if (bytesRead < part.byteLength) throw new Error(`The cached table in ${folder} is cut short.`);
    }
    return values;
  }

  const texts = (name: string) => readJsonFile<string[]>(join(folder, TABLE_FILES.texts(names.indexOf(name))));

  async function read(name: string): Promise<Column> {
    const values = await head(name, info.rows);
    const column = { ...(info.columns[names.indexOf(name)] as ColumnInfo), name, values };
    return column.notation === "text" ? { ...column, texts: await texts(name) } : column;
  }

  return { ...info, folder, names, read, head, texts };
}

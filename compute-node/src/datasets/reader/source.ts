// What every file format gives the reader: rows of cells, in batches.
import type { Profile } from "../../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { cutText } from "../../../../src/protocol/limits.ts";
import type { ReadOptions } from "../../../../src/protocol/read-options.ts";
import { KIND, type Kind, type Scanned } from "./cells.ts";

/** An empty cell is an empty string. */
export type Cell = string | number;

export interface Row {
  cells: Cell[];
  line: number;
}

/** Many rows with no object for each, which is what makes large files quick. It is valid until the next batch. */
export interface Batch {
  /** The line on which each row starts. */
  lines: number[];
  /** The index of each row's first cell, and then the number of cells. */
  firsts: number[];
  cell(index: number): Cell;
  /** The kind of an empty cell or a plain number, which it reads `into`. Undefined if the cell's text must decide. */
  scan(index: number, into: Scanned): Kind | undefined;
}

/** With held-out rows, no error of a source quotes the file. */
export interface Source {
  format: Profile["format"];
  remarks: string[];
  delimiter?: string;
  /** The file starts with a quoted field, as those of R do. */
  quotesTexts?: boolean;
  /** For a format that states its columns, so that neither the header nor text has to be recognised. */
  schema?: { name: string; isText: boolean; order?: string[] }[];
  /** Starts from the top each time. */
  batches(): AsyncIterable<Batch> | Iterable<Batch>;
}

/** The options by which a file is read. */
export interface Rules extends ReadOptions {
  /**
   * Reads the file by the rules of version 0.1.0, which stored it. Runs were fitted to its rows and levels, so none may
   * change: no row is left out, dates and NA among texts stay text, 007 is a number, and nothing that was accepted then
   * is refused.
   */
  isFrozen?: boolean;
}

/** `fix` holds the options that would let the file through. */
export const badTable = (message: string, hint: string, fix?: ReadOptions): FermiacError =>
  new FermiacError("invalid_table", message, hint, fix && { suggested_read: fix });

const MOST_PLACES = 8;

export function placeOf({ format }: Pick<Source, "format">, ...lines: number[]): string {
  const more = lines.length > MOST_PLACES ? ` and ${lines.length - MOST_PLACES} more` : "";
  return `${format === "csv" ? "line" : "row"}${lines.length > 1 ? "s" : ""} ${lines.slice(0, MOST_PLACES).join(", ")}${more}`;
}

export const clip = (text: string, most = 60): string => cutText(text, most);

export const quote = (text: string): string => JSON.stringify(clip(text));

export function rowOf(batch: Batch, at: number): Row {
  const { lines, firsts } = batch;
  const [first = 0, end = 0] = [firsts[at], firsts[at + 1]];
  return {
    cells: Array.from({ length: end - first }, (_, column) => batch.cell(first + column)),
    line: lines[at] ?? 0,
  };
}

/** For the formats whose cells are already values. */
export function batchOf(cells: Cell[], firsts: number[], lines: number[]): Batch {
  function scan(index: number, into: Scanned): Kind | undefined {
    const cell = cells[index];
    if (typeof cell !== "number") return cell ? undefined : KIND.empty;
    into.value = cell;
    into.decimals = 0;
    into.endsInZero = false;
    return KIND.number;
  }
  return { lines, firsts, cell: (index) => cells[index] ?? "", scan };
}

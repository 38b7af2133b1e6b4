// Some of a table's rows, read like a table of their own.
import { asNumbers } from "./column.ts";
import type { Origin, Rows } from "./dataset.ts";
import type { Column } from "./table.ts";

export function pickRows(values: Float64Array, rows: Int32Array): Float64Array {
  const picked = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) picked[at] = values[rows[at] as number] ?? NaN;
  return picked;
}

/** `rows` count from 0, and may be in any order. */
export function selectRows<Some extends Rows>(table: Some, rows: Int32Array): Some & { origin: Origin } {
  async function read(name: string): Promise<Column> {
    const { values, numbers, typed, ...column } = await table.read(name);
    return {
      ...column,
      values: pickRows(values, rows),
      numbers: numbers && pickRows(numbers, rows),
      typed: typed && { ...typed, codes: pickRows(typed.codes, rows) },
    };
  }
  const head = async (name: string, most: number) => pickRows(await table.head(name, Infinity), rows.subarray(0, most));
  const { origin } = table;
  const from = origin ? { table: origin.table, rows: rows.map((row) => origin.rows[row] ?? -1) } : { table, rows };
  return { ...table, rows: rows.length, read, head, origin: from };
}

/** The rows that have a value in each of these columns. */
export async function completeRows(table: Rows, names: string[]): Promise<Int32Array> {
  const isComplete = new Uint8Array(table.rows).fill(1);
  for (const name of names) {
    const column = await table.read(name);
    const values = asNumbers(column) ?? column.values;
    for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) isComplete[row] = 0;
  }
  return Int32Array.from(isComplete.keys()).filter((row) => isComplete[row]);
}

/** A row's number in its file's table, from 1. */
export const rowNumber = ({ origin }: Pick<Rows, "origin">, row: number): number => (origin?.rows[row] ?? row) + 1;

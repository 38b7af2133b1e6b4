// The rows that a prediction is for: those of a dataset, and columns that `data` lists.
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import { tidy } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Column, ColumnInfo } from "../../datasets/table.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { daysOf } from "./codes.ts";
import { badColumns, createColumnFinder, isTestName, stemOf } from "./feeds.ts";
import type { BindRequest } from "./types.ts";

/** A list from `data`, as a column like the training one. */
export function columnOf({ summary, notation }: ColumnInfo, cells: unknown[]): Column {
  const { name, type } = summary;
  const numberOf = (cell: unknown) => {
    if (typeof cell === "string") return type === "date" ? daysOf(cell) : cell.trim() ? Number(cell) : NaN;
    return typeof cell === "number" || typeof cell === "boolean" ? Number(cell) : NaN;
  };
  const numbers = Float64Array.from(cells, numberOf);
  const areNumbers = cells.every((cell, row) => cell === null || !Number.isNaN(numbers[row]));
  if (areNumbers && (type === "date" || cells.every((cell) => typeof cell !== "string"))) {
    return { name, notation, summary: { ...summary, type: type === "text" ? "real" : type }, values: numbers };
  }
  const written = cells.map((cell) => (cell === null ? undefined : tidy(String(cell))));
  const texts = [...new Set(written)].filter((text) => text !== undefined);
  const codes = new Map<unknown, number>(texts.map((text, code) => [text, code]));
  const values = Float64Array.from(written, (text) => codes.get(text) ?? NaN);
  return {
    name,
    notation,
    summary: { ...summary, type: "text" },
    values,
    texts,
    numbers: areNumbers ? numbers : undefined,
  };
}

export async function newRowsOf(request: BindRequest & { mode: "predict" }, declarations: Declaration[]) {
  const { dataset, newRows, data = {} } = request;
  if (!dataset) {
    if (!newRows) return undefined;
    throw badColumns(
      "The run was fitted to inline data, so no column feeds its variables.",
      "Give the new rows in data.",
    );
  }
  const findColumn = createColumnFinder(dataset.train.names);
  const isDeclared = (key: string) => declarations.some(({ name }) => name === key);
  const lists = Object.entries(data).flatMap(([key, cells]) => {
    const name = isDeclared(key) && !isTestName(key) ? undefined : (findColumn(key) ?? findColumn(stemOf(key)));
    const info = dataset.train.columns.find(({ summary }) => summary.name === name);
    return info && Array.isArray(cells) && !cells.some(Array.isArray) ? [{ key, column: columnOf(info, cells) }] : [];
  });
  const rows = newRows?.rows ?? lists[0]?.column.values.length;
  if (rows === undefined) return undefined;
  const uneven = lists.find(({ key, column }) => column.values.length !== rows && !isDeclared(key));
  if (uneven) {
    const message = `data has ${uneven.column.values.length} values for ${quote(uneven.key)}, but there are ${rows} new rows.`;
    throw badColumns(message, "Give every column the same length.");
  }

  const readers = new Map<string, () => Promise<Column>>();
  for (const own of newRows?.names ?? []) {
    const name = findColumn(own);
    if (newRows && name !== undefined) readers.set(name, () => newRows.read(own));
  }
  for (const { column } of lists) if (column.values.length === rows) readers.set(column.name, async () => column);

  /** The new rows. A label column with gaps is left out, as one that the caller does not know. */
  async function rowsFor(bound: Dataset | undefined): Promise<HeldOut> {
    for (const [name, read] of readers)
      if (bound?.labels.has(name) && (await read()).values.some(Number.isNaN)) readers.delete(name);
    const read = (name: string) => (readers.get(name) as () => Promise<Column>)();
    return { rows: rows as number, names: [...readers.keys()], feature: read, unseal: read };
  }
  return { entries: lists.map(({ key }) => key), rowsFor };
}

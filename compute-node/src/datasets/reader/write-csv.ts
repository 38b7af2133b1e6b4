import { writeFile } from "node:fs/promises";
import Papa from "papaparse";
import { type Column, openTable } from "../table.ts";

const BATCH_ROWS = 10_000;

function cellOf({ values, texts, notation }: Column, row: number): string | number | boolean {
  const value = values[row] ?? NaN;
  if (Number.isNaN(value)) return "";
  return texts?.[value] ?? (notation === "boolean" ? value === 1 : value);
}

/** A parsed table as plain CSV. Texts are data for other programs, so none is altered. */
export async function writeCsv({ folder, path }: { folder: string; path: string }): Promise<void> {
  const { names, rows, read } = await openTable(folder);
  const columns: Column[] = [];
  for (const name of names) columns.push(await read(name));
  const lines = (cells: unknown[][]) => `${Papa.unparse(cells, { newline: "\n" })}\n`;
  function* batches(): Generator<string> {
    yield lines([names]);
    for (let first = 0; first < rows; first += BATCH_ROWS) {
      const length = Math.min(BATCH_ROWS, rows - first);
      yield lines(Array.from({ length }, (_, at) => columns.map((column) => cellOf(column, first + at))));
    }
  }
  await writeFile(path, batches());
}

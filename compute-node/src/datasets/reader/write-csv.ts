import { writeFile } from "node:fs/promises";
import Papa from "papaparse";
import { isoDate } from "../column.ts";
import { type Column, openTable } from "../table.ts";

const BATCH_ROWS = 10_000;

/** A spreadsheet would run such a text as a formula, unless an apostrophe comes first. A signed number is harmless. */
const FORMULA = /^(?![+-]?[\d.,]*$)\s*[=+\-@\t\r]/;

const written = (texts: string[]): string => Papa.unparse([texts], { escapeFormulae: FORMULA });

/** Each text is quoted once, and a number never needs it. */
function writerFor({ values, texts, notation, summary }: Column): (row: number) => string {
  const words = notation === "boolean" ? ["false", "true"] : texts?.map((text) => written([text]));
  return (row) => {
    const value = values[row] ?? NaN;
    return Number.isNaN(value) ? "" : (words?.[value] ?? (summary.type === "date" ? isoDate(value) : `${value}`));
  };
}

/** A parsed table as plain CSV. */
export async function writeCsv({ folder, path }: { folder: string; path: string }): Promise<void> {
  const { names, rows, read } = await openTable(folder);
  const writers: ReturnType<typeof writerFor>[] = [];
  for (const name of names) writers.push(writerFor(await read(name)));
  function* batches(): Generator<string> {
    yield `${written(names)}\n`;
    for (let first = 0; first < rows; first += BATCH_ROWS) {
      const length = Math.min(BATCH_ROWS, rows - first);
      yield Array.from({ length }, (_, at) => `${writers.map((write) => write(first + at)).join()}\n`).join("");
    }
  }
  await writeFile(path, batches());
}

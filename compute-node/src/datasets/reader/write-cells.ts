// One pass over a file, which stores its cells under a plan for each column.
import { closeSync, openSync, writevSync } from "node:fs";
import { isoDate } from "../column.ts";
import type { CellStore, ColumnPlan } from "../table.ts";
import { ColumnReader } from "./column-reader.ts";
import type { DataRows } from "./rows.ts";
import { clip } from "./source.ts";

const PREVIEW = { rows: 8, columns: 30 };

export interface Pass {
  /** One for each column of the file, and those that were stored. */
  readers: ColumnReader[];
  kept: ColumnReader[];
  store: CellStore;
  rows: number;
  preview: string[][];
  lineOf(row: number): number;
}

function shown({ plan, texts }: ColumnReader, value: number): string {
  if (Number.isNaN(value)) return "";
  if (plan.notation === "text" || plan.keeps) return clip(texts[value] ?? "");
  return plan.notation === "dmy" || plan.notation === "mdy" ? isoDate(value) : String(value);
}

/** A column whose plan is null is looked at but not stored. */
export async function writeCells(
  data: AsyncIterable<DataRows>,
  columns: { name: string; plan: ColumnPlan | null }[],
  { path, blockRows }: Pick<CellStore, "path" | "blockRows">,
): Promise<Pass> {
  const readers = columns.map(({ name, plan }) => new ColumnReader(name, plan ?? { notation: "point" }));
  const block = new Float64Array(blockRows * readers.length);
  const stored = readers.flatMap((reader, at) => (columns[at]?.plan ? [{ reader, start: at * blockRows }] : []));
  /** Each row whose line does not follow that of the row before. */
  const jumps = { rows: [] as number[], lines: [] as number[] };
  let preview: string[][] = [];
  let [rows, height, lastLine] = [0, 0, -1];
  const file = openSync(path, "w");
  using _ = { [Symbol.dispose]: () => closeSync(file) };

  function flush(): void {
    if (preview.length === 0) {
      preview = Array.from({ length: Math.min(height, PREVIEW.rows) }, (_, row) =>
        stored.slice(0, PREVIEW.columns).map(({ reader, start }) => shown(reader, block[start + row] ?? NaN)),
      );
    }
    const parts = stored.map(({ start }) => block.subarray(start, start + height));
    if (writevSync(file, parts) < 8 * height * parts.length)
      throw Object.assign(new Error("The disk is full."), { code: "ENOSPC" });
    height = 0;
  }

  for await (const part of data) {
    for (const line of part.lines) {
      if (line !== lastLine + 1) {
        jumps.rows.push(rows);
        jumps.lines.push(line);
      }
      lastLine = line;
      rows++;
    }
    for (let from = 0; from < part.lines.length; ) {
      const length = Math.min(part.lines.length - from, blockRows - height);
      for (const [at, reader] of readers.entries())
        reader.add(part, from, at, block.subarray(at * blockRows + height, at * blockRows + height + length));
      from += length;
      height += length;
      if (height === blockRows) flush();
    }
  }
  flush();

  function lineOf(row: number): number {
    let [low, high] = [0, jumps.rows.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((jumps.rows[middle] ?? 0) <= row) low = middle;
      else high = middle - 1;
    }
    return (jumps.lines[low] ?? 0) + row - (jumps.rows[low] ?? 0);
  }
  const store = { path, blockRows, rows, width: stored.length };
  return { readers, kept: stored.map(({ reader }) => reader), store, rows, preview, lineOf };
}

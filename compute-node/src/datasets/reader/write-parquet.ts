import { type ColumnSource, parquetWriteFile } from "hyparquet-writer";
import { DAY_MS } from "../column.ts";
import { type Column, openTable } from "../table.ts";

function sourceOf({ name, values, texts, summary }: Column): ColumnSource {
  const cells = <Value>(convert: (value: number) => Value) =>
    Array.from(values, (value) => (Number.isNaN(value) ? null : convert(value)));
  if (texts) return { name, type: "STRING", data: cells((code) => texts[code]) };
  if (summary.type === "date")
    return { name, type: "TIMESTAMP", data: cells((days) => new Date(Math.round(days * DAY_MS))) };
  if (summary.type === "boolean") return { name, type: "BOOLEAN", data: cells(Boolean) };
  const fitsInteger =
    summary.type === "integer" && summary.n_missing === 0 && [summary.min, summary.max].every(Number.isSafeInteger);
  const data = fitsInteger ? BigInt64Array.from(values, BigInt) : values;
  return { name, type: fitsInteger ? "INT64" : "DOUBLE", data, nullable: false, encoding: "PLAIN" };
}

/** A parsed table in the form that pandas loads with no guessing of its own. */
export async function writeParquet({ folder, path }: { folder: string; path: string }): Promise<void> {
  const table = await openTable(folder);
  const columnData: ColumnSource[] = [];
  for (const name of table.names) columnData.push(sourceOf(await table.read(name)));
  parquetWriteFile({ filename: path, columnData, codec: "UNCOMPRESSED", statistics: false, rowGroupSize: 100_000 });
}

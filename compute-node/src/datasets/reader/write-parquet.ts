import { type ColumnSource, parquetWriteFile, schemaFromColumnData } from "hyparquet-writer";
import { DAY_MS } from "../column.ts";
import { type Column, openTable } from "../table.ts";

const LOCAL_TIME = { type: "TIMESTAMP", unit: "MILLIS", isAdjustedToUTC: false } as const;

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
  // By default a timestamp is in UTC, and pandas will not compare such a one with a plain date.
  const schema = schemaFromColumnData({ columnData }).map((element) =>
    element.converted_type === "TIMESTAMP_MILLIS"
      ? { ...element, converted_type: undefined, logical_type: LOCAL_TIME }
      : element,
  );
  const columns = columnData.map(({ name, data, encoding }) => ({ name, data, encoding }));
  parquetWriteFile({
    filename: path,
    schema,
    columnData: columns,
    codec: "UNCOMPRESSED",
    statistics: false,
    rowGroupSize: 100_000,
  });
}

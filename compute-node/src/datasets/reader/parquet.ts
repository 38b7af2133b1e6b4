import {
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { badTable, type Cell, type Row, type Source, toCell } from "./source.ts";

const BATCH_ROWS = 4096;

function unreadable(): never {
  throw badTable("The Parquet file is damaged, or uses a feature that cannot be read.", "Write it again, or send CSV.");
}

/** The library scales a decimal by multiplying, which can miss the nearest double. */
const cellReader = ({ scale }: SchemaElement): ((value: unknown) => Cell) =>
  scale ? (value) => (typeof value === "number" ? Number(value.toFixed(scale)) : "") : toCell;

/** pandas stores its index last, where it would be taken for the response. It belongs first, as in CSV. */
function pandasIndex({ key_value_metadata: entries = [] }: FileMetaData): unknown[] {
  try {
    return [...JSON.parse(entries.find(({ key }) => key === "pandas")?.value ?? "").index_columns];
  } catch {
    return [];
  }
}

export async function openParquet(path: string): Promise<Source> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch(unreadable);
  const index = pandasIndex(metadata);
  const elements = parquetSchema(metadata)
    .children.map(({ element }) => element)
    .sort((a, b) => Number(index.includes(b.name)) - Number(index.includes(a.name)));
  const readers = elements.map(cellReader);

  async function* batches(): AsyncGenerator<Row[]> {
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      const columns = new Map(elements.map(({ name }) => [name, [] as unknown[]]));
      await parquetRead({
        ...{ file, metadata, compressors, rowStart, rowEnd },
        onChunk: ({ columnName, columnData, rowStart: first }) => {
          const column = columns.get(columnName) ?? [];
          for (let at = 0; at < columnData.length; at++) column[first - rowStart + at] = columnData[at];
        },
      }).catch(unreadable);
      const values = [...columns.values()];
      if (values.some(({ length }) => length !== rowEnd - rowStart)) unreadable();
      for (let first = 0; first < rowEnd - rowStart; first += BATCH_ROWS) {
        yield Array.from({ length: Math.min(BATCH_ROWS, rowEnd - rowStart - first) }, (_, at) => ({
          cells: readers.map((read, column) => read(values[column]?.[first + at])),
          line: rowStart + first + at + 1,
        }));
      }
      rowStart = rowEnd;
    }
  }

  const schema = elements.map(({ name, type, scale }) => ({
    name,
    isText: type === "BYTE_ARRAY" && scale === undefined,
  }));
  return { format: "parquet", remarks: [], schema, batches };
}

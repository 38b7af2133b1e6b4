import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { readPlain } from "hyparquet/src/plain.js";
import { compressors } from "hyparquet-compressors";
import { DAY_MS, isoDate } from "../column.ts";
import { tidy } from "./cells.ts";
import { type Batch, badTable, batchOf, type Cell, type Source } from "./source.ts";

const BATCH_ROWS = 4096;

function unreadable(): never {
  throw badTable("The Parquet file is damaged, or uses a feature that cannot be read.", "Write it again, or send CSV.");
}

function toCell(value: unknown): Cell {
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  if (typeof value === "string" || typeof value === "number") return value;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return isoDate(value.getTime() / DAY_MS);
  return JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner));
}

/** The library scales a decimal by multiplying, which can miss the nearest double. */
const cellReader = ({ scale }: SchemaElement): ((value: unknown) => Cell) =>
  scale ? (value) => (typeof value === "number" ? Number(value.toFixed(scale)) : "") : toCell;

/** The columns that pandas saved as its index, and as ordered categoricals. */
function pandasRoles({ key_value_metadata: entries = [] }: FileMetaData): { index: unknown[]; ordered: unknown[] } {
  try {
    const { index_columns, columns } = JSON.parse(entries.find(({ key }) => key === "pandas")?.value ?? "");
    const ordered = [...columns].filter(({ metadata }) => metadata?.ordered).map(({ field_name }) => field_name);
    return { index: [...index_columns], ordered };
  } catch {
    return { index: [], ordered: [] };
  }
}

/** The order of a categorical's levels is stored only as the order of the column's dictionary page. */
async function dictionaryOf(file: AsyncBuffer, { row_groups }: FileMetaData, name: string) {
  const chunk = row_groups[0]?.columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === name)?.meta_data;
  if (!chunk?.dictionary_page_offset) return undefined;
  const bytes = await file.slice(Number(chunk.dictionary_page_offset), Number(chunk.data_page_offset));
  const reader = { view: new DataView(bytes), offset: 0 };
  const { uncompressed_page_size, compressed_page_size, dictionary_page_header } = parquetHeader(reader);
  const compressed = new Uint8Array(bytes, reader.offset, compressed_page_size);
  const page = decompressPage(compressed, uncompressed_page_size, chunk.codec, compressors);
  const view = new DataView(page.buffer, page.byteOffset, page.byteLength);
  const levels = readPlain({ view, offset: 0 }, "BYTE_ARRAY", dictionary_page_header?.num_values ?? 0, undefined);
  return Array.from(levels as Uint8Array[], (level) => tidy(new TextDecoder().decode(level))).filter(Boolean);
}

export async function openParquet(path: string): Promise<Source> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch(unreadable);
  const { index, ordered } = pandasRoles(metadata);
  // pandas stores its index last, where it would be taken for the response. It belongs first, as in CSV.
  const elements = parquetSchema(metadata)
    .children.map(({ element }) => element)
    .sort((a, b) => Number(index.includes(b.name)) - Number(index.includes(a.name)));
  const readers = elements.map(cellReader);

  async function* batches(): AsyncGenerator<Batch> {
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
        const [cells, firsts, lines] = [[] as Cell[], [0], [] as number[]];
        for (let row = first; row < Math.min(first + BATCH_ROWS, rowEnd - rowStart); row++) {
          for (const [column, read] of readers.entries()) cells.push(read(values[column]?.[row]));
          firsts.push(cells.length);
          lines.push(rowStart + row + 1);
        }
        yield batchOf(cells, firsts, lines);
      }
      rowStart = rowEnd;
    }
  }

  const schema = await Promise.all(
    elements.map(async ({ name, type, scale }) => {
      const isText = type === "BYTE_ARRAY" && scale === undefined;
      const hasOrder = isText && ordered.includes(name);
      return { name, isText, order: hasOrder ? await dictionaryOf(file, metadata, name).catch(unreadable) : undefined };
    }),
  );
  return { format: "parquet", remarks: [], schema, batches };
}

// CSV, TSV and the like.
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { formatBytes, LIMITS } from "../../../../src/protocol/limits.ts";
import { chunksOf, isGzipped, startOf } from "../file-chunks.ts";
import { type Batch, badTable, quote, type Rules, rowOf, type Source } from "./source.ts";
import { createSplitter, type Dialect } from "./split-fields.ts";

/** In order of preference for a tie. The comma comes late, since it may be a decimal mark. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_ROWS = 50;
const SAMPLE_BYTES = 64 * 1024;
const LONGEST_ROW = 8 * 1024 * 1024;
const LINE_END = Buffer.from("\n");
const UTF16_MARKS: Record<string, string> = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" };

async function* unzipped(path: string): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const bytes of pipeline(createReadStream(path), createGunzip({ chunkSize: 256 * 1024 }), () => {})) {
      size += bytes.length;
      if (size > LIMITS.resumableUploadBytes) break;
      yield bytes;
    }
  } catch {
    throw badTable("The gzip file is damaged or cut short.", "Compress it again, or send it uncompressed.");
  }
  if (size <= LIMITS.resumableUploadBytes) return;
  throw badTable(`The file unpacks to over ${formatBytes(LIMITS.resumableUploadBytes)}.`, "Send fewer rows.");
}

async function* decoded(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const bytes of chunks) yield Buffer.from(decoder.decode(bytes, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
    throw badTable(
      `The file cannot be read in the encoding ${quote(encoding)}.`,
      "Name its encoding, such as utf-8, windows-1252, utf-16le or shift_jis.",
    );
  }
}

/** The file as UTF-8, in pieces that each end in a line end. */
async function* linesOf(path: string, { encoding }: Rules): AsyncGenerator<Buffer> {
  const stored = isGzipped(path) ? unzipped(path) : chunksOf(path);
  function checked(bytes: Buffer): Buffer {
    if (isUtf8(bytes) && !bytes.includes(0)) return bytes;
    const start = startOf(path);
    if (start.startsWith("\xd0\xcf"))
      throw badTable("The file is an old .xls workbook, or has a password.", "Save it as .xlsx or CSV, with none.");
    const suggested = UTF16_MARKS[start.slice(0, 2)] ?? (bytes.includes(0) ? undefined : "windows-1252");
    throw badTable(
      "The file is not UTF-8 text, .xlsx or Parquet.",
      'Name its encoding (Excel in Western countries uses windows-1252), or save it as "CSV UTF-8".',
      suggested ? { encoding: suggested } : undefined,
    );
  }
  let rest: Buffer | undefined;
  for await (const chunk of encoding ? decoded(stored, encoding) : stored) {
    const hasMark = !rest && chunk.toString("latin1", 0, 3) === "\xef\xbb\xbf";
    const bytes = Buffer.concat(rest ? [rest, chunk] : [chunk.subarray(hasMark ? 3 : 0)]);
    // A CR near the end may be the start of CR LF.
    const end = bytes.lastIndexOf("\n") + 1 || bytes.subarray(0, -2).lastIndexOf("\r") + 1;
    rest = bytes.subarray(end);
    if (rest.length > LONGEST_ROW) throw badTable("A line of the file is over 8 MB.", "Send a table of text.");
    if (end > 0) yield checked(bytes.subarray(0, end));
  }
  if (rest?.length) yield checked(Buffer.concat([rest, LINE_END]));
}

async function* batchesOf(path: string, dialect: Dialect, rules: Rules): AsyncGenerator<Batch> {
  const split = createSplitter(dialect, new Set([...(rules.drop_rows ?? []), ...(rules.keep_rows ?? [])]));
  let [line, rest]: [number, Buffer] = [1, Buffer.alloc(0)];
  function* take(bytes: Buffer, { isLast }: { isLast: boolean }): Generator<Batch> {
    const { batch, nextLine, used, brokenLine } = split({ bytes, line, isLast });
    [line, rest] = [nextLine, bytes.subarray(used)];
    if (brokenLine) {
      const message = `A quoted field on line ${line} is not closed properly.`;
      throw badTable(message, 'Close it and double any " inside it, or read the line without that quote.', {
        keep_rows: [line],
      });
    }
    yield batch;
  }
  for await (const bytes of linesOf(path, rules)) {
    // A quote that stays open for so long is never closed.
    yield* take(rest.length > 0 ? Buffer.concat([rest, bytes]) : bytes, { isLast: rest.length > LONGEST_ROW });
  }
  if (rest.length > 0) yield* take(rest, { isLast: true });
}

/** How many rows have the commonest number of fields. A header that is not split disqualifies the delimiter. */
function evenness(head: Buffer, dialect: Dialect): number {
  const { batch } = createSplitter(dialect)({ bytes: head, line: 1, isLast: false });
  const widths = batch.lines
    .keys()
    .map((at) => rowOf(batch, at).cells.map(String))
    .filter((row) => row.some((cell) => cell.trim()) && !row[0]?.startsWith("#"))
    .map(({ length }) => length)
    .take(SAMPLE_ROWS)
    .toArray();
  const groups = Map.groupBy(widths, (width) => width);
  const split = [...groups].filter(([width]) => width > 1).map(([, alike]) => alike.length);
  return widths[0] === 1 && (groups.get(1)?.length ?? 0) * 2 > widths.length ? 0 : Math.max(0, ...split);
}

function findDelimiter(head: Buffer, endsAtCr: boolean): string {
  const stated = head.toString("latin1", 0, 10).match(/^"?sep=([^\r\n"])"?[\r\n]/i)?.[1];
  if (stated) return stated;
  // Each delimiter splits the sample anew, so it ends with the first line past its size.
  const sample = head.subarray(0, head.indexOf("\n", SAMPLE_BYTES) + 1 || undefined);
  const isEnough = sample.toString("latin1").split("\n", 2 * SAMPLE_ROWS).length === 2 * SAMPLE_ROWS;
  const scores = DELIMITERS.map((delimiter) => evenness(isEnough ? sample : head, { delimiter, endsAtCr }));
  const best = Math.max(...scores);
  return (best > 0 && DELIMITERS[scores.indexOf(best)]) || ",";
}

export async function openDelimited(path: string, rules: Rules): Promise<Source> {
  let head: Buffer = Buffer.alloc(0);
  for await (const bytes of linesOf(path, rules)) {
    head = Buffer.concat([head, bytes]);
    if (head.length > SAMPLE_BYTES) break;
  }
  if (/^\s*(\[\s*[[{]|\{\s*"|<!doctype|<html|<\?xml)/i.test(head.toString("latin1", 0, 1000))) {
    throw badTable("The file is JSON, HTML or XML, not a table.", "Send CSV, TSV, .xlsx or Parquet.");
  }
  const firstLine = head.toString("latin1", 0, head.indexOf("\n") + 1 || undefined);
  const endsAtCr = /\r(?!\r?\n)/.test(firstLine);
  const delimiter = rules.delimiter ?? findDelimiter(head, endsAtCr);
  const remarks = [
    ...(isGzipped(path) ? ["The file was unpacked from gzip."] : []),
    ...(delimiter === "," ? [] : [`Fields are separated by ${delimiter === "\t" ? "tabs" : `"${delimiter}"`}.`]),
  ];
  return {
    format: "csv",
    remarks,
    delimiter,
    quotesTexts: firstLine.startsWith('"'),
    batches: () => batchesOf(path, { delimiter, endsAtCr }, rules),
  };
}

import Papa from "papaparse";
import { chunksOf } from "../file-chunks.ts";
import { badTable, type Row, type Source } from "./source.ts";

/** Among equals the first wins: a comma may be a decimal mark, and the others never are. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_ROWS = 50;
const LONGEST_ROW = 8 * 1024 * 1024;

type Dialect = { delimiter: string; newline: "\n" | "\r" };

async function* textOf(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const bytes of chunksOf(path)) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw badTable("The file is not UTF-8 text, .xlsx or Parquet.", 'Save it as "CSV UTF-8" or .xlsx, uncompressed.');
  }
}

const parse = (text: string, dialect: Dialect, moreToCome: boolean): Papa.ParseResult<string[]> =>
  new Papa.Parser(dialect).parse(text, 0, moreToCome);

/** How many rows have the commonest number of fields. A header that is not split disqualifies the delimiter. */
function evenness(rows: string[][]): number {
  const widths = rows
    .filter((row) => row.some((cell) => cell.trim()) && !row[0]?.startsWith("#"))
    .slice(0, SAMPLE_ROWS);
  const groups = Map.groupBy(widths, (row) => row.length);
  const split = [...groups].filter(([width]) => width > 1).map(([, alike]) => alike.length);
  return widths[0]?.length === 1 && (groups.get(1)?.length ?? 0) * 2 > widths.length ? 0 : Math.max(0, ...split);
}

function dialectOf(head: string): Dialect {
  const newline = head.includes("\n") || !head.includes("\r") ? "\n" : "\r";
  const stated = head.match(/^"?sep=([^\r\n"])"?[\r\n]/i)?.[1];
  if (stated) return { delimiter: stated, newline };
  // A quote opens a field only straight after the delimiter, so a space between them must count as part of it.
  const candidates = DELIMITERS.flatMap((each) => (head.includes(`${each} "`) ? [`${each} `, each] : [each]));
  const scores = candidates.map((delimiter) => evenness(parse(head, { delimiter, newline }, false).data));
  const best = Math.max(...scores);
  return { delimiter: (best > 0 && candidates[scores.indexOf(best)]) || ",", newline };
}

async function* batchesOf(path: string, dialect: Dialect): AsyncGenerator<Row[]> {
  let line = 1;
  let rest = "";
  const brokenQuote = (at: number) =>
    badTable(`A quoted field on line ${at} is not closed properly.`, 'Close it, and double any " inside it.');

  function take(text: string, moreToCome: boolean): Row[] {
    const { data, errors, meta } = parse(text, dialect, moreToCome);
    const mayWrap = text.includes('"');
    const rows = data.map((cells) => {
      const row = { cells, line };
      line += mayWrap ? cells.join("").split(dialect.newline).length : 1;
      return row;
    });
    // A table pasted from a chat keeps its code fence.
    if (text.includes("```")) for (const row of rows) if (/^```\w*\s*$/.test(row.cells.join())) row.cells = [""];
    const broken = errors.map(({ row = 0 }) => rows[row]).find(Boolean);
    if (broken) throw brokenQuote(broken.line);
    rest = text.slice(meta.cursor);
    if (rest.length > LONGEST_ROW)
      throw badTable(`The row on line ${line} is over 8 MB.`, "Look for a quote that is never closed.");
    return rows;
  }

  for await (const text of textOf(path)) {
    if (text.includes("\0"))
      throw badTable("The file holds NUL bytes, so it is not a text table.", 'Save it as "CSV UTF-8".');
    yield take(rest + text, true);
  }
  yield take(rest, false);
}

export async function openDelimited(path: string): Promise<Source> {
  let head = "";
  for await (head of textOf(path)) break;
  if (/^\s*(\[\s*[[{]|\{\s*"|<!doctype|<html|<\?xml)/i.test(head)) {
    throw badTable("The file is JSON, HTML or XML, not a table.", "Send CSV, TSV, .xlsx or Parquet.");
  }
  const dialect = dialectOf(head);
  const delimiter = dialect.delimiter.charAt(0);
  const remarks =
    delimiter === "," ? [] : [`Fields are separated by ${delimiter === "\t" ? "tabs" : `"${delimiter}"`}.`];
  return { format: "csv", remarks, delimiter, batches: () => batchesOf(path, dialect) };
}

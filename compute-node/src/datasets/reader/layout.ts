// Finds the table within a file: its header, and the names of its columns.
import { byteLength, formatBytes } from "../../../../src/protocol/limits.ts";
import { isNumeric, kindOf, tidy } from "./cells.ts";
import { looksLikeData } from "./no-header.ts";
import { badTable, type Cell, clip, placeOf, quote, type Row, type Rules, rowOf, type Source } from "./source.ts";

const MOST_COLUMNS = 5000;
const LONGEST_NAME = 200;
/** Keeps a table's profile within one row of the Hub's storage. */
const HEADER_BYTES = 200 * 1024;
const SAMPLE = { rows: 200, cells: 100_000 };
const MOST_TITLE_ROWS = 10;
const TYPED_ROWS = 7;
/** Spreadsheets may pad a header with thousands of empty fields. */
const MOST_UNNAMED_LAST = 20;

export interface Layout {
  /** The header's cells. An empty string for a column with no name. */
  names: string[];
  /** The fewest fields that a row may have. */
  width: number;
  /** The most, not counting empty ones at its end. */
  mostFields: number;
  /** For each column up to `width`, whether the first rows mostly have numbers in it. */
  holdsNumbers: boolean[];
  /** Data starts after this line. */
  headerLine: number;
  remarks: string[];
}

export const isFilled = (cell: Cell): boolean => typeof cell === "number" || cell.trim() !== "";
export const isNumber = (cell: Cell): boolean => typeof cell === "number" || isNumeric(kindOf(cell.trim()));
export const extentOf = ({ cells }: Row): number => cells.findLastIndex(isFilled) + 1;
const filledCount = ({ cells }: Row): number => cells.filter(isFilled).length;
const isComment = ({ cells: [first] }: Row): boolean => /^(#.|sep=)/i.test(String(first));

/**
 * Drops title rows of several cells. They are recognised by an empty row, and then a wider row of names, below them.
 */
function withoutTitles(rows: Row[]): Row[] {
  const widest = Math.max(...rows.map(extentOf));
  const at = rows.findIndex((row) => extentOf(row) === widest);
  const [title, row] = [rows[at - 1], rows[at]];
  const isHeader =
    title && row && row.line > title.line + 1 && !rows.slice(0, at + 1).some(({ cells }) => cells.some(isNumber));
  return isHeader && at <= MOST_TITLE_ROWS && at < rows.length - 1 ? rows.slice(at) : rows;
}

/** The header row, past any comments and titles of one cell. */
function findHeader(rows: Row[]): Row | undefined {
  const wide = rows.find((row) => !isComment(row) && filledCount(row) > 1);
  const above = rows.filter(({ line }) => line < (wide?.line ?? Infinity));
  const narrow = above.filter((row) => !isComment(row));
  const isOneColumn = narrow.length * 2 > rows.length + 1 || narrow.some(({ cells }) => cells.some(isNumber));
  if (!wide || isOneColumn) return narrow[0] ?? rows[0];
  if (!wide.cells.some(isNumber)) return wide;
  // A row with numbers is data if one as wide stands above it: a header that starts with #, or with an unnamed index.
  const header = above.findLast(({ cells }) => cells.length === wide.cells.length && cells.slice(1).some(isFilled));
  return header ?? (wide.cells.every(isNumber) ? narrow.at(-1) : undefined) ?? wide;
}

/** The first rows that are not empty, from the stated header on. */
async function sampleOf(source: Source, { header = 0, drop_rows }: Rules): Promise<Row[]> {
  const [rows, dropped] = [[] as Row[], new Set(drop_rows)];
  let cells = 0;
  for await (const batch of source.batches()) {
    for (const [at, line] of batch.lines.entries()) {
      if (line < header || dropped.has(line)) continue;
      const row = rowOf(batch, at);
      if (!row.cells.some(isFilled)) continue;
      cells += row.cells.length;
      if (rows.push(row) === SAMPLE.rows || (cells > SAMPLE.cells && rows.length > 2 * MOST_TITLE_ROWS)) return rows;
    }
  }
  return rows;
}

/** Where every row has one field more than the header, the column that has no name: R leaves out that of its row names. */
function unnamedEnd(header: Row, rows: Row[], source: Source, rules: Rules): "first" | "last" | undefined {
  const width = header.cells.length;
  if (rows.length < 2 || !rows.every(({ cells }) => cells.length === width + 1)) return undefined;
  if (!rows.some((row) => extentOf(row) > width)) return undefined;
  const firsts = rows.map(({ cells }) => String(cells[0]));
  const isCounted = width > 1 && firsts.every((first, at) => Number(first) === at + 1);
  // A file that quotes its texts would quote a decimal comma too.
  const mayBeDecimals = !source.quotesTexts && rows.every(({ cells }) => /^-?\d+,\d+$/.test(cells.slice(-2).join()));
  if (!isCounted && source.delimiter === "," && mayBeDecimals && rules.header === undefined) return undefined;
  return isCounted || (!firsts.some(isNumber) && new Set(firsts).size === firsts.length) ? "first" : "last";
}

function layoutOf(names: string[], width: number, data: Row[]): Omit<Layout, "headerLine" | "remarks"> {
  const even = data.filter(({ cells }) => cells.length >= width && cells.length <= names.length).slice(0, TYPED_ROWS);
  const holdsNumbers = Array.from({ length: Math.min(width, MOST_COLUMNS) }, (_, at) => {
    const filled = even.map(({ cells }) => cells[at] ?? "").filter(isFilled);
    return filled.filter(isNumber).length * 2 > filled.length;
  });
  return { names, width, mostFields: names.length, holdsNumbers };
}

async function readHeader(source: Source, rules: Rules): Promise<Layout> {
  const rows = await sampleOf(source, rules);
  const header = rules.header ? rows[0] : findHeader(withoutTitles(rows));
  if (rules.header && header?.line !== rules.header)
    throw badTable(`There is no header on ${placeOf(source, rules.header)}.`, "Name a line that is not empty.");
  if (!header) throw badTable("The file is empty.", "Send a header row and at least one row of data.");
  const leftOut = (what: string, { line }: Row) =>
    line === rows[0]?.line && !rules.header
      ? []
      : line > 1
        ? [`${what} on ${placeOf(source, line)}; what is above it was left out.`]
        : [];
  const widest = Math.max(...rows.map(extentOf));

  if (rules.header === 0) {
    const first = rows.find((row) => !isComment(row) && (filledCount(row) > 1 || row.cells.some(isNumber))) ?? header;
    const width = Math.min(first.cells.length, widest);
    return {
      ...layoutOf(Array(width).fill(""), width, rows.slice(rows.indexOf(first))),
      headerLine: first.line - 1,
      remarks: leftOut("The data start", first),
    };
  }
  const below = rows.slice(rows.indexOf(header) + 1);
  if (!rules.header && !rules.isFrozen && looksLikeData(header, below)) {
    throw badTable(
      `There is no header: ${placeOf(source, header.line)} looks like the rows of data below it.`,
      `Read it with no header or, if that line does name the columns, give ${header.line} as the header's line.`,
      { header: 0 },
    );
  }
  const names = header.cells
    .slice(0, Math.max(widest, extentOf(header) + MOST_UNNAMED_LAST))
    .map((cell, at) => tidy(at === 0 ? String(cell).replace(/^# (?=\w+$)/, "") : String(cell)));
  const end = unnamedEnd(header, below, source, rules);
  const remarks = leftOut("The header is", header);
  if (end) remarks.push(`The header has one field fewer than the rows, so their ${end} field has no name.`);
  const all = end === "first" ? ["", ...names] : end === "last" ? [...names, ""] : names;
  return { ...layoutOf(all, extentOf(header) + (end ? 1 : 0), below), headerLine: header.line, remarks };
}

export async function findLayout(source: Source, rules: Rules): Promise<Layout> {
  const names = source.schema?.map(({ name }) => name);
  const layout = names
    ? { ...layoutOf(names, names.length, []), headerLine: 0, remarks: [] }
    : await readHeader(source, rules);
  if (layout.width > MOST_COLUMNS || layout.names.length > MOST_COLUMNS + MOST_UNNAMED_LAST) {
    throw badTable(
      `The table has ${layout.names.length} columns, over the limit of ${MOST_COLUMNS}.`,
      "Leave out the columns that no model needs.",
    );
  }
  if (byteLength(layout.names.map((name) => name.slice(0, LONGEST_NAME)).join("")) > HEADER_BYTES)
    throw badTable(`The column names together are over the limit of ${formatBytes(HEADER_BYTES)}.`, "Shorten them.");
  return layout;
}

/** A name of its own for each column, and a remark if that is not the header's. */
export function nameColumns(header: string[]): { name: string; remark?: string }[] {
  const [given, taken] = [new Set(header), new Set<string>()];
  const repeats = new Map<string, number>();
  return header.map((text, at) => {
    const stem = clip(text, LONGEST_NAME) || `column_${at + 1}`;
    let name = stem;
    while (taken.has(name) || (name !== text && given.has(name))) {
      repeats.set(stem, (repeats.get(stem) ?? 1) + 1);
      name = `${stem}_${repeats.get(stem)}`;
    }
    taken.add(name);
    if (name === text) return { name };
    if (text.length > LONGEST_NAME)
      return { name, remark: `The name of column ${at + 1} was cut to ${LONGEST_NAME} characters.` };
    const fault = text ? `repeats the name ${quote(text)}` : "has no name";
    return { name, remark: `Column ${at + 1} ${fault}, and is called ${quote(name)}.` };
  });
}

// Finds the table within a file: its header, and which rows are data.
import { byteLength, formatBytes } from "../../../../src/protocol/limits.ts";
import { isNumeric, kindOf, tidy } from "./cells.ts";
import { badTable, type Cell, placeOf, type Row, type Source } from "./source.ts";

const MOST_COLUMNS = 5000;
const LONGEST_NAME = 200;
/** Keeps a table's profile within one row of the Hub's storage. */
const HEADER_BYTES = 200 * 1024;
const PREAMBLE_ROWS = 200;
const MOST_TITLE_ROWS = 10;

export interface Layout {
  /** An empty string for a column with no name. */
  names: string[];
  /** Data starts after this line. */
  headerLine: number;
  remarks: string[];
}

const isFilled = (cell: Cell): boolean => typeof cell === "number" || cell.trim() !== "";
const isNumber = (cell: Cell): boolean => typeof cell === "number" || isNumeric(kindOf(cell.trim()));
const filledCount = ({ cells }: Row): number => cells.filter(isFilled).length;
const isRemark = ({ cells: [first] }: Row): boolean => /^(#.|sep=)/i.test(String(first));

const extentOf = ({ cells }: Row): number => cells.findLastIndex(isFilled) + 1;

/** Titles of several cells are known by the empty row, and then the wider row of names, below them. */
function withoutTitles(rows: Row[]): Row[] {
  const widest = Math.max(...rows.map(extentOf));
  const at = rows.findIndex((row) => extentOf(row) === widest);
  const [title, row] = [rows[at - 1], rows[at]];
  const isHeader =
    title && row && row.line > title.line + 1 && !rows.slice(0, at + 1).some(({ cells }) => cells.some(isNumber));
  return isHeader && at <= MOST_TITLE_ROWS && at < rows.length - 1 ? rows.slice(at) : rows;
}

/** Above the header may stand comments, and titles of one cell. */
function findHeader(rows: Row[]): Row | undefined {
  const wide = rows.find((row) => !isRemark(row) && filledCount(row) > 1);
  const above = rows.filter(({ line }) => line < (wide?.line ?? Infinity));
  const narrow = above.filter((row) => !isRemark(row));
  const isOneColumn = narrow.length * 2 > rows.length + 1 || narrow.some(({ cells }) => cells.some(isNumber));
  if (!wide || isOneColumn) return narrow[0] ?? rows[0];
  if (!wide.cells.some(isNumber)) return wide;
  // A row with numbers is data if one as wide stands above it: a header that starts with #, or with an unnamed index.
  const header = above.findLast(({ cells }) => cells.length === wide.cells.length && cells.slice(1).some(isFilled));
  return header ?? (wide.cells.every(isNumber) ? narrow.at(-1) : undefined) ?? wide;
}

async function readHeader(source: Source): Promise<Layout> {
  const rows: Row[] = [];
  for await (const batch of source.batches()) {
    rows.push(...batch.filter((row) => row.cells.some(isFilled)).slice(0, PREAMBLE_ROWS));
    if (rows.length >= PREAMBLE_ROWS) break;
  }
  const header = findHeader(withoutTitles(rows));
  if (!header) throw badTable("The file is empty.", "Send a header row and at least one row of data.");
  const cells = header.cells.slice(0, extentOf(header));
  // pandas numbers the columns that have no names.
  const isNumbered = cells.length > 1 && cells.filter(isFilled).every((cell, at) => String(cell) === String(at));
  if (cells.filter(isFilled).every(isNumber) && !isNumbered) {
    throw badTable(
      `There is no header: ${placeOf(source, header.line)} holds only numbers.`,
      "Add a first row that names the columns.",
    );
  }
  const remarks =
    header === rows[0] ? [] : [`The header is on ${placeOf(source, header.line)}; what is above it was left out.`];
  const names = cells.map((cell, at) => tidy(at === 0 ? String(cell).replace(/^# (?=\w+$)/, "") : String(cell)));
  return { names, headerLine: header.line, remarks };
}

export async function findLayout(source: Source): Promise<Layout> {
  const stated = source.schema && { names: source.schema.map(({ name }) => name), headerLine: 0, remarks: [] };
  const layout = stated ?? (await readHeader(source));
  if (layout.names.length > MOST_COLUMNS) {
    throw badTable(
      `The table has ${layout.names.length} columns, over the limit of ${MOST_COLUMNS}.`,
      "Leave out the columns that no model needs.",
    );
  }
  const long = layout.names.findIndex(({ length }) => length > LONGEST_NAME);
  if (long >= 0) throw badTable(`The name of column ${long + 1} is over ${LONGEST_NAME} characters.`, "Shorten it.");
  if (byteLength(layout.names.join("")) > HEADER_BYTES) {
    throw badTable(`The column names together are over the limit of ${formatBytes(HEADER_BYTES)}.`, "Shorten them.");
  }
  return layout;
}

const repeatsHeader = (cells: Cell[], names: string[]): boolean =>
  names.every((name, at) => tidy(String(cells[at])) === name) && !names.every(isNumber);

const unevenRow = (row: Row, width: number, source: Source) => {
  const fields = row.cells.length < width ? row.cells.length : extentOf(row);
  return badTable(
    `There ${fields === 1 ? "is 1 field" : `are ${fields} fields`} on ${placeOf(source, row.line)}, but the header has ${width}.`,
    "Keep one header row and no notes around the table. Give each row one field a column, and quote any that holds the separator.",
  );
};

/** The data rows, each at least as wide as the header. `remarks` learns of the rows that were left out. */
export async function* dataRows(
  source: Source,
  { names, headerLine }: Layout,
  remarks: string[] = [],
): AsyncGenerator<Row[]> {
  const width = names.length;
  let blanks = 0;
  let skipped = 0;
  for await (const batch of source.batches()) {
    const rows: Row[] = [];
    for (const row of batch) {
      const { cells, line } = row;
      if (line <= headerLine) continue;
      if (!source.schema && !cells.some(isFilled)) {
        blanks++;
        continue;
      }
      if (cells.length < width || (cells.length > width && extentOf(row) > width)) throw unevenRow(row, width, source);
      if (!source.schema && width > 1 && cells[0] === names[0] && repeatsHeader(cells, names)) {
        throw badTable(`The header is repeated on ${placeOf(source, line)}.`, "Keep one table, with one header row.");
      }
      // In a single column, an empty line is a missing value.
      for (; width === 1 && blanks > 0; blanks--) rows.push({ cells: [""], line: line - blanks });
      skipped += blanks;
      blanks = 0;
      rows.push(row);
    }
    if (rows.length > 0) yield rows;
  }
  if (skipped > 0) remarks.push(`Empty rows between the data were left out: ${skipped}.`);
}

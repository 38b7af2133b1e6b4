// Rows with more or fewer fields than the header: how one that is data can be read, and the refusal of the others.
import { isNumeric, KIND, kindOf, tidy } from "./cells.ts";
import { extentOf, isFilled, isNumber, type Layout } from "./layout.ts";
import { badTable, type Cell, placeOf, type Row, type Rules, rowOf, type Source } from "./source.ts";

/** The most rows that one refusal makes a suggestion for. */
export const MOST_MISFITS = 1000;

export const repeatsHeader = ({ cells }: Row, names: string[]): boolean =>
  names.every((name, at) => tidy(String(cells[at] ?? "")) === name) && !names.every(isNumber);

function isWord(cell: Cell): boolean {
  const kind = kindOf(String(cell).trim());
  return !isNumeric(kind) && kind !== KIND.empty && kind !== KIND.absent;
}

const isAligned = (cells: Cell[], { holdsNumbers }: Layout): boolean =>
  !cells.some((cell, at) => holdsNumbers[at] && isWord(cell));

/**
 * A row's cells, each under its column. Extra fields are the pieces of a text that holds the separator, if just one column
 * can have that text, or else belong to a further column. Undefined if that leaves a word among numbers, or a choice.
 */
export function fitted(row: Row, layout: Layout, { delimiter }: Source): Cell[] | undefined {
  const [cells, { width, holdsNumbers }] = [row.cells.slice(0, extentOf(row)), layout];
  const extra = cells.length - width;
  if (extra <= 0) return isAligned(cells, layout) ? cells : undefined;
  const joined = (at: number, length: number) =>
    cells.toSpliced(at, length, cells.slice(at, at + length).join(delimiter));
  const ways = holdsNumbers
    .flatMap((isNumbers, at) => (isNumbers || !cells.slice(at + 1, at + extra + 1).some(isWord) ? [] : at))
    .map((at) => ({ cells: joined(at, extra + 1), isSpaced: String(cells[at + 1]).startsWith(" ") }))
    .filter((way) => isAligned(way.cells, layout));
  // In prose a space follows a comma.
  const [way, rival] = ways.some(({ isSpaced }) => isSpaced) ? ways.filter(({ isSpaced }) => isSpaced) : ways;
  if (way) return rival ? undefined : way.cells;
  return isAligned(cells, layout) ? joined(width, extra) : undefined;
}

/** The layout, with one more column if a row under `keep_rows` needs it. */
export async function withSpareColumn(layout: Layout, source: Source, { keep_rows }: Rules): Promise<Layout> {
  const kept = new Set(keep_rows);
  for await (const batch of kept.size > 0 && source.delimiter ? source.batches() : []) {
    for (const [at, line] of batch.lines.entries()) {
      const cells = kept.has(line) ? fitted(rowOf(batch, at), layout, source) : undefined;
      if (cells && cells.length > layout.names.length) return { ...layout, names: [...layout.names, ""] };
    }
  }
  return layout;
}

/** Unlike a repeated header or the title of a section, such a row would be a loss. */
function holdsData(row: Row, { names, width, holdsNumbers }: Layout): boolean {
  const isLone = row.cells.filter(isFilled).length === 1;
  if (repeatsHeader(row, names) || (isLone && width > 2)) return false;
  return !isLone || row.cells.some(isNumber) || !holdsNumbers.includes(true);
}

/** Whether a comma in a number, as in 2,5 or 1,250, could have made the extra field. Its place is then unknown. */
const maySplitNumber = (row: Row, { width }: Layout, { delimiter }: Source): boolean =>
  extentOf(row) > width && delimiter === "," && /(^|,)-?\d+,(\d+|\d{3}\.\d+)(,|$)/.test(row.cells.join());

export function refuseMisfits(misfits: Row[], rows: number, layout: Layout, source: Source): never {
  const { names, width, headerLine } = layout;
  const [row] = misfits as [Row];
  const linesOf = (some: Row[] = []) => some.map(({ line }) => line);
  const fields = row.cells.length < width ? row.cells.length : extentOf(row);
  const others = misfits.length > 1 ? ` So it is with ${placeOf(source, ...linesOf(misfits.slice(1)))}.` : "";
  const message = repeatsHeader(row, names)
    ? `The header is repeated on ${placeOf(source, row.line)}.`
    : `There ${fields === 1 ? "is 1 field" : `are ${fields} fields`} on ${placeOf(source, row.line)}, but ${headerLine ? "the header" : "the first row"} has ${width}.`;
  if (rows === 0 || misfits.length > Math.max(rows, 2)) {
    // Most rows agree with each other, so the fault is in the header or the separator.
    const isNames = !row.cells.some(isNumber) && fields > width;
    const hasDecimals = source.delimiter === "," && width === 1 && fields === 2;
    const hint = "Name the header's line or the separator, or quote each field that holds the separator.";
    const fix = hasDecimals ? { delimiter: ";" } : { header: isNames ? row.line : headerLine };
    throw badTable(message, hint, hasDecimals || isNames || fields === width + 1 ? fix : undefined);
  }
  const numberColumns = layout.holdsNumbers.filter(Boolean).length;
  const { data, other } = Object.groupBy(misfits, (each) => (holdsData(each, layout) ? "data" : "other"));
  const isPlaced = (each: Row) =>
    fitted(each, layout, source) &&
    (each.cells.filter(isNumber).length <= numberColumns || !maySplitNumber(each, layout, source));
  const isSettled = misfits.length < MOST_MISFITS && (data ?? []).every(isPlaced);
  const howKept =
    " Under keep_rows, a short row lacks its last values, and extra fields join the text that was split, or else fill a further column.";
  throw badTable(
    message + others,
    `Give each line one field a column, and quote any field that holds the separator. List lines that are not data under drop_rows.${data ? howKept : ""}`,
    isSettled ? { ...(other && { drop_rows: linesOf(other) }), ...(data && { keep_rows: linesOf(data) }) } : undefined,
  );
}

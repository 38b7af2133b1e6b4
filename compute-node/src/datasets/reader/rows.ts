// Which rows below the header are data.
import { ABSENT, KIND, kindOf, type Scanned } from "./cells.ts";
import { extentOf, isFilled, isNumber, type Layout } from "./layout.ts";
import { fitted, MOST_MISFITS, refuseMisfits, repeatsHeader } from "./misfits.ts";
import { isHeading, refuseTableBelow } from "./second-table.ts";
import { type Batch, batchOf, type Cell, type Row, rowOf, type Source } from "./source.ts";

const MOST_NOTES = 30;
/** "Source: …", a footnote, or a sentence. */
const PROSE = /^\s*([#*]|[^:]*\p{L}: |(\S+\s+){5})/u;

/** Some rows of a batch. A row's cells are those from `firsts` up to `ends`; any after those are empty. */
export interface DataRows {
  batch: Batch;
  firsts: number[];
  ends: number[];
  lines: number[];
}

export interface RowChoice {
  dropped: ReadonlySet<number>;
  /** Never taken for notes. */
  isKept(line: number): boolean;
  /** Read although their fields are too many. */
  mended: ReadonlySet<number>;
}

/** What a reading of all the rows came across. */
export interface RowFindings {
  blanks: number;
  comments: number[];
  /** Below the last row of data. Those that have a field for each column were given out with the data. */
  notes: number[];
  lastLine: number;
}

const isValue = (cell: Cell): boolean => isNumber(cell) || kindOf(String(cell).trim()) === KIND.absent;

function isNote({ cells }: Row, followsBlank: boolean, firstRow: Row): boolean {
  const isProse = PROSE.test(String(cells.find(isFilled))) && !PROSE.test(String(firstRow.cells.find(isFilled)));
  const lacksValues = !cells.some(isValue) && firstRow.cells.some(isNumber);
  const isLone = cells.filter(isFilled).length === 1 && firstRow.cells.filter(isFilled).length > 1;
  return followsBlank ? isProse || lacksValues : isProse && (isLone || cells.length !== firstRow.cells.length);
}

/** Fills in `found` as it goes, and refuses rows that do not fit the header. */
export async function* dataRows(
  source: Source,
  layout: Layout,
  { dropped, isKept, mended }: RowChoice,
  found: RowFindings,
): AsyncGenerator<DataRows> {
  const { names, width, mostFields, headerLine } = layout;
  const scanned: Scanned = { value: 0.5, decimals: 0, endsInZero: false };
  const misfits: Row[] = [];
  /** Rows that are notes unless data follow them. */
  let suspects: { row: Row; fits: boolean }[] = [];
  let firstRow: Row | undefined;
  let [count, blanks] = [0, 0];
  /** The header of a second table if numbers follow it, and the last line of the first. */
  let heading: Row | undefined;
  let [lastGiven, lastOfFirst] = [0, 0];

  function watchForSecondTable(row: Row): void {
    const hasNumbers = row.cells.some(isNumber);
    const isUnder = heading && row.cells.filter(isFilled).length > 1 && extentOf(row) <= extentOf(heading);
    if (heading && hasNumbers && isUnder) refuseTableBelow(heading, lastOfFirst, source);
    const followsGap = blanks > 0 || suspects.length > 0;
    if (suspects.length === 0 && !heading) lastOfFirst = lastGiven;
    if (count > 1 && !isKept(row.line) && isHeading(row, layout, followsGap)) heading ??= row;
    else if (!followsGap || hasNumbers) heading = undefined;
  }

  function clearSuspects(): void {
    for (const { row, fits } of suspects) {
      if (!fits && String(row.cells[0]).startsWith("#")) found.comments.push(row.line);
      else if (!fits) misfits.push(row);
    }
    suspects = [];
  }

  /** A row with a number for each column of numbers is data, however long its label. One number may be a note's year. */
  function hasAllNumbers(row: Row): boolean {
    const cells = fitted(row, layout, source) ?? [];
    const wanted = layout.holdsNumbers.flatMap((isNumbers, at) => (isNumbers ? [cells[at] ?? ""] : []));
    return wanted.length > 1 && wanted.every(isNumber);
  }

  /** Whether a row is data. It is the slow path, for the few rows that `endsPlainly` cannot settle. */
  function isData(row: Row): boolean {
    const isShort = row.cells.length < width && !isKept(row.line);
    const fits = !isShort && extentOf(row) <= mostFields && (width === 1 || !repeatsHeader(row, names));
    const followsBlank = suspects.length > 0 || (blanks > 0 && found.blanks * 2 < count);
    const mayBeNote =
      !isKept(row.line) &&
      firstRow &&
      !repeatsHeader(row, names) &&
      isNote(row, followsBlank, firstRow) &&
      !hasAllNumbers(row);
    if (!mayBeNote || suspects.length === MOST_NOTES) clearSuspects();
    if (mayBeNote || !fits) suspects.push({ row, fits });
    if (!mayBeNote) clearSuspects();
    return fits;
  }

  for await (const batch of source.batches()) {
    let rows: DataRows = { batch, firsts: [], ends: [], lines: [] };
    const give = (first: number, end: number, line: number) => {
      rows.firsts.push(first);
      rows.ends.push(end);
      rows.lines.push(line);
      lastGiven = line;
    };
    for (let at = 0; at < batch.lines.length && misfits.length < MOST_MISFITS; at++) {
      const line = batch.lines[at] as number;
      const first = batch.firsts[at] as number;
      const end = batch.firsts[at + 1] as number;
      found.lastLine = line;
      if (line <= headerLine || (dropped.size > 0 && dropped.has(line))) continue;
      const isEven = end - first >= width && end - first <= mostFields;
      const isPlain =
        source.schema ||
        (firstRow &&
          isEven &&
          blanks === 0 &&
          suspects.length === 0 &&
          !heading &&
          endsPlainly(batch, first, layout, scanned));
      if (!isPlain) {
        const row = rowOf(batch, at);
        if (!row.cells.some(isFilled)) {
          blanks++;
          continue;
        }
        watchForSecondTable(row);
        const cells = mended.has(line) && extentOf(row) > mostFields ? fitted(row, layout, source) : undefined;
        if (cells) {
          clearSuspects();
          if (rows.lines.length > 0) yield rows;
          yield { batch: batchOf(cells, [0, cells.length], [line]), firsts: [0], ends: [cells.length], lines: [line] };
          rows = { batch, firsts: [], ends: [], lines: [] };
          count++;
          continue;
        }
        if (!isData(row)) continue;
        firstRow ??= row;
        // In a single column, an empty line is a missing value.
        for (; width === 1 && blanks > 0; blanks--) give(first, first, line - blanks);
        found.blanks += blanks;
        blanks = 0;
      }
      give(first, end, line);
      count++;
    }
    if (misfits.length >= MOST_MISFITS) break;
    if (rows.lines.length > 0) yield rows;
  }
  if (misfits.length > 0) refuseMisfits(misfits, count, layout, source);
  found.notes = suspects.map(({ row }) => row.line);
}

/** Whether a row is seen at little cost to be neither empty, a note padded with empty fields, nor a header. */
function endsPlainly(batch: Batch, first: number, { names, width, holdsNumbers }: Layout, scanned: Scanned): boolean {
  for (let column = width - 1; column >= Math.min(1, width - 1); column--) {
    const kind = batch.scan(first + column, scanned);
    if (kind === KIND.empty) continue;
    const text = kind === undefined ? String(batch.cell(first + column)).trim() : undefined;
    if (text && holdsNumbers[column] && /^\p{L}/u.test(text) && !ABSENT.test(text)) return false;
    return text === undefined ? batch.cell(first) !== names[0] : text !== "" && text !== names[column];
  }
  return false;
}

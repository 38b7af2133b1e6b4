// Looks for rows of totals in a table that has been read, with the tests of totals.ts.
import { readCells } from "../table.ts";
import { KIND } from "./cells.ts";
import type { ColumnReader } from "./column-reader.ts";
import { Moments } from "./moments.ts";
import { count } from "./notations.ts";
import { BITS, type Candidate, END_ROWS, LABEL_BITS, type Summaries, subtotals, summariesAtEnd } from "./totals.ts";
import type { Pass } from "./write-cells.ts";

/** Subtotals come from spreadsheets, so a larger table is searched only at its ends. */
const MOST_SEARCHED_CELLS = 2_000_000;
const MOST_COLUMNS = 40;
const SUMMARY_WORD = /\b((sub)?totals?|sum|mean|median|average|avg|overall)\b/i;

interface Loaded {
  reader: ColumnReader;
  cells: Float64Array;
  /** How many rows have each text. Empty unless all the rows were read. */
  uses: Int32Array;
  hasFewGaps: boolean;
  hasFewWords: boolean;
}

/** Consecutive rows. */
interface Part {
  /** A word that stands in over `mostUses` rows names a level, and not a summary. */
  rowAt(at: number, mostUses: number): Candidate;
  numbers: Float64Array[];
}

function loaded(reader: ColumnReader, cells: Float64Array, rows: number): Loaded {
  const uses = new Int32Array(cells.length === rows ? reader.texts.length : 0);
  for (let at = 0; uses.length > 0 && at < rows; at++)
    if ((cells[at] as number) >= 0) (uses[cells[at] as number] as number)++;
  const hasFewGaps = count(reader, KIND.empty) <= Math.max(1, rows / 3);
  return { reader, cells, uses, hasFewGaps, hasFewWords: count(reader, KIND.text) * 2 < rows };
}

function apartBitsOf({ reader, uses, hasFewGaps, hasFewWords }: Loaded, cell: number, rows: number): number {
  if (Number.isNaN(cell)) return hasFewGaps ? LABEL_BITS.setApart : 0;
  if (!reader.isText) return 0;
  if (hasFewWords && reader.textKinds[cell] === KIND.text && (uses[cell] ?? 0) < 2)
    return count(reader, KIND.text) === 1 ? LABEL_BITS.amongNumbers : LABEL_BITS.setApart;
  return uses[cell] === 1 && uses.length <= 0.7 * rows ? LABEL_BITS.setApart : 0;
}

/** Whether two other rows have this row's value. */
function isCommon(values: Float64Array, row: number): boolean {
  const next = (after: number) => values.indexOf(values[row] as number, after + 1);
  const second = next(next(-1));
  return second >= 0 && next(second) >= 0;
}

function isMedian(values: Float64Array, row: number, tolerance: number): boolean {
  // Counting rules out most rows, at less cost than sorting.
  let [lead, ties] = [0, 0];
  for (let at = 0; at < values.length; at++) {
    const difference = (values[at] as number) - (values[row] as number);
    if (Math.abs(difference) > tolerance) lead += Math.sign(difference);
    else if (at !== row && !Number.isNaN(difference)) ties++;
  }
  if (Math.abs(lead) > ties) return false;
  const others = values.filter((value, at) => at !== row && Number.isFinite(value)).sort();
  const median = ((others[(others.length - 1) >> 1] ?? NaN) + (others[others.length >> 1] ?? NaN)) / 2;
  return Math.abs((values[row] as number) - median) <= tolerance;
}

/** The strongest case for rows of totals, if there is one. */
export async function findSummaryRows(pass: Pass, isKept: (line: number) => boolean): Promise<Summaries | undefined> {
  const { kept, rows, lineOf } = pass;
  const isNumbers = ({ plan, isText, moments }: Pass["kept"][number]) =>
    !isText && moments.count > 0 && ["point", "comma", "either"].includes(plan.notation);
  const indexed = kept.map((reader, index) => ({ reader, index }));
  const chosen = [
    ...indexed.filter(({ reader }) => isNumbers(reader)).slice(-MOST_COLUMNS),
    ...indexed.filter(({ reader }) => !isNumbers(reader)).slice(0, MOST_COLUMNS),
  ];
  const moments = chosen.filter(({ reader }) => isNumbers(reader)).map(({ reader }) => reader.moments);
  if (moments.length === 0 || rows < 3) return undefined;

  /** Reads `length` rows from `first` on. */
  async function load(first: number, length: number): Promise<Part> {
    const columns: Loaded[] = [];
    for (const { reader, index } of chosen)
      columns.push(loaded(reader, await readCells(pass.store, index, first, length), rows));
    const numbers = columns
      .slice(0, moments.length)
      .map(({ reader, cells }) => (reader.plan.keeps ? cells.map((code) => reader.numbers[code] ?? NaN) : cells));
    function rowAt(at: number, mostUses: number): Candidate {
      const row: Candidate = {
        line: lineOf(first + at),
        values: numbers.map((values) => values[at] as number),
        apartBits: 0,
        isNamed: false,
        isCommon: (column) => isCommon(numbers[column] as Float64Array, at),
        isMedian: (column, tolerance) => length === rows && isMedian(numbers[column] as Float64Array, at, tolerance),
      };
      if (isKept(row.line)) return row;
      for (const column of columns) {
        const cell = column.cells[at] as number;
        row.apartBits = Math.max(row.apartBits, apartBitsOf(column, cell, rows));
        row.isNamed ||=
          column.reader.isText &&
          (column.uses[cell] ?? 0) <= mostUses &&
          SUMMARY_WORD.test(column.reader.texts[cell] ?? "");
      }
      return row;
    }
    return { rowAt, numbers };
  }

  const depth = Math.min(END_ROWS, rows - 2);
  const whole = rows * chosen.length <= MOST_SEARCHED_CELLS ? await load(0, rows) : undefined;
  const [top, bottom] = whole ? [whole, whole] : [await load(0, depth), await load(rows - depth, depth)];
  const last = (whole ? rows : depth) - 1;
  const inwards = (rowAt: (at: number) => Candidate) => Array.from({ length: depth }, (_, at) => rowAt(at));
  const rangesOf = (from: number, to: number) =>
    (whole?.numbers ?? []).map((values) => new Moments().add(values.subarray(from, to)));
  // Every subtotal may have the same label.
  const anyRow = (at: number) => top.rowAt(at, (rows - 1) / 2);
  const cases = [
    ...(whole ? [subtotals(rows, anyRow), subtotals(rows, (at) => anyRow(last - at))] : []),
    summariesAtEnd(
      inwards((at) => bottom.rowAt(last - at, 1)),
      moments,
      (left) => rangesOf(0, rows - left),
    ),
    summariesAtEnd(
      inwards((at) => top.rowAt(at, 1)),
      moments,
      (left) => rangesOf(left, rows),
    ),
  ]
    .map(({ lines, bits }) => ({ lines: lines.filter((line) => !isKept(line)).sort((a, b) => a - b), bits }))
    .filter(({ lines, bits }) => lines.length > 0 && bits >= BITS.suspected);
  return cases.sort((a, b) => b.bits - a.bits)[0];
}

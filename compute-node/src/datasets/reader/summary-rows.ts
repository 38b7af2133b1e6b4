// Looks for rows of totals in a table that has been read, with the tests of totals.ts.
import { readCells } from "../table.ts";
import { KIND } from "./cells.ts";
import { count } from "./notations.ts";
import { BITS, type Candidate, END_ROWS, type Summaries, subtotals, summariesAtEnd } from "./totals.ts";
import type { Pass } from "./write-cells.ts";

/** Subtotals come from spreadsheets, so a larger table is searched only at its ends. */
const MOST_SEARCHED_CELLS = 2_000_000;
const MOST_COLUMNS = 40;
const SUMMARY_WORD = /\b((sub)?totals?|sum|mean|average|avg|overall)\b/i;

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

  /** Reads `length` rows, and gives each by its place among them. */
  async function load(first: number, length: number): Promise<(at: number) => Candidate> {
    const columns: (Pick<(typeof chosen)[number], "reader"> & { cells: Float64Array; uses: Int32Array })[] = [];
    for (const { reader, index } of chosen) {
      const cells = await readCells(pass.store, index, first, length);
      const uses = new Int32Array(length === rows ? reader.texts.length : 0);
      if (uses.length > 0) for (const code of cells) if (code >= 0) (uses[code] as number)++;
      columns.push({ reader, cells, uses });
    }
    return (at) => {
      const line = lineOf(first + at);
      const isCommon = (place: number) => {
        const cells = columns[place]?.cells ?? new Float64Array();
        return cells.filter((cell) => cell === cells[at]).length > 2;
      };
      const row: Candidate = { line, values: [], isSetApart: false, isNamed: false, isCommon };
      for (const [place, { reader, cells, uses }] of columns.entries()) {
        const cell = cells[at] ?? NaN;
        if (place < moments.length) row.values.push(reader.plan.keeps ? (reader.numbers[cell] ?? NaN) : cell);
        const isGap = Number.isNaN(cell) && count(reader, KIND.empty) <= Math.max(1, rows / 3);
        row.isSetApart ||= isGap;
        if (!reader.isText || Number.isNaN(cell)) continue;
        const isOnlyWord =
          reader.textKinds[cell] === KIND.text && count(reader, KIND.text) * 2 < rows && (uses[cell] ?? 0) < 2;
        const isOwnLabel = uses[cell] === 1 && uses.length <= 0.7 * rows;
        row.isSetApart ||= isOnlyWord || isOwnLabel;
        row.isNamed ||= SUMMARY_WORD.test(reader.texts[cell] ?? "") && (uses[cell] ?? 0) * 2 < rows;
      }
      return isKept(line) ? { ...row, isSetApart: false, isNamed: false } : row;
    };
  }

  const depth = Math.min(END_ROWS, rows - 2);
  const whole = rows * chosen.length <= MOST_SEARCHED_CELLS ? await load(0, rows) : undefined;
  const [top, bottom] = whole
    ? [whole, (at: number) => whole(rows - depth + at)]
    : [await load(0, depth), await load(rows - depth, depth)];
  const inwards = (rowAt: (at: number) => Candidate) => Array.from({ length: depth }, (_, at) => rowAt(at));
  const cases = [
    ...(whole ? [subtotals(rows, whole), subtotals(rows, (at) => whole(rows - 1 - at))] : []),
    summariesAtEnd(inwards(bottom).reverse(), moments),
    summariesAtEnd(inwards(top), moments),
  ]
    .map(({ lines, bits }) => ({ lines: lines.filter((line) => !isKept(line)).sort((a, b) => a - b), bits }))
    .filter(({ lines, bits }) => lines.length > 0 && bits >= BITS.suspected);
  return cases.sort((a, b) => b.bits - a.bits)[0];
}

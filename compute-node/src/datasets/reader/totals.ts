// Finds rows that sum or average other rows, by their arithmetic. Evidence is counted in bits: each bit halves the chance
// that an ordinary row would match so well.
import type { Moments } from "./moments.ts";

/**
 * The evidence needed to drop a row without asking (`sure`), to refuse held-out rows, which have no `keep_rows`
 * (`heldOut`), and to ask the user (`suspected`).
 */
export const BITS = { sure: 14, heldOut: 12, suspected: 9 };
/**
 * Extra evidence for a row with a gap or a label of its own, for one with the only word in a column of numbers, and for
 * one with a label such as "total".
 */
export const LABEL_BITS = { setApart: 6, amongNumbers: 9, named: 9 };
/** Totals rows also hold ratios and counts, so a column that matches nothing tells little against one. */
const MISMATCH_BITS = -2;
/** The most rows of summaries, such as a total, a mean and a standard deviation, at one end. */
export const END_ROWS = 8;
const LONGEST_GROUP = 5000;

type Range = Pick<Moments, "min" | "max">;
type Stats = Pick<Moments, "count" | "sum" | "squares">;

export interface Candidate {
  line: number;
  /** One for each column of numbers. */
  values: number[];
  /** The evidence of a gap, or of a label of its own, where the other rows have none. */
  apartBits: number;
  /** Its label has a word such as "total". That only corroborates the arithmetic. */
  isNamed: boolean;
  /** Whether the value in this column is also that of several other rows. */
  isCommon(column: number): boolean;
  /** Whether the value in this column is the median of the other rows, to within `tolerance`. */
  isMedian?(column: number, tolerance: number): boolean;
}

export interface Summaries {
  lines: number[];
  bits: number;
}

const isMarked = ({ apartBits, isNamed }: Candidate): boolean => apartBits > 0 || isNamed;

/** The size of a number's last digit that is not a trailing zero, to ten digits. */
function lastDigitOf(value: number): number {
  const [digits = "", power] = Number(value.toPrecision(10)).toExponential().split("e");
  return 10 ** (Number(power) - (digits.split(".")[1]?.length ?? 0));
}

/** The evidence that `value` is the sum, or else the mean or standard deviation, of values with these statistics. */
function columnBits(value: number, { count, sum, squares }: Stats, takesMeans: boolean): number {
  if (!Number.isFinite(value) || count < 2) return 0;
  const [mean, sd] = [sum / count, Math.sqrt(Math.max(0, squares) / (count - 1))];
  if (value === 0) return sum === 0 || (takesMeans && Math.abs(mean) < sd / 4) ? 0 : MISMATCH_BITS;
  const distance = Math.min(
    Math.abs(value - sum) - 0.002 * Math.abs(sum),
    Math.abs(value - mean),
    Math.abs(value - sd),
  );
  if (distance > 1) return MISMATCH_BITS;
  const digit = lastDigitOf(value);
  const matches = (statistic: number) => Math.abs(value - statistic) <= 0.501 * Math.min(1, digit);
  const spreadBits = Math.max(0, Math.log2((2 * sd) / Math.min(1, digit)));
  // How many equal values would dominate the others as much: 1 if the sum is just one of its parts.
  const parts = sum ** 2 / (squares + count * mean ** 2);
  // Rounded parts need not add up to their rounded total.
  const isRoughSum = parts > 4 && Math.abs(value - sum) <= 0.002 * Math.abs(sum);
  if (parts > 1.01 && (matches(sum) || isRoughSum)) {
    const closeness = matches(sum)
      ? Math.log2(Math.abs(value) / Math.min(1, digit)) - (digit > 1 ? Math.log2(digit) / 2 : 0)
      : 6;
    return closeness + Math.min(12, 2 * Math.max(0, parts - 2));
  }
  // Gains and losses cancel, so their sum is no larger than its parts, and tells as much as a mean does.
  if (parts < 0.99 && matches(sum)) return Math.max(0.01, spreadBits);
  if (sd <= 1e-9 * Math.abs(mean) && matches(mean)) return 0;
  return takesMeans && (matches(mean) || matches(sd)) ? Math.max(0.01, spreadBits) : MISMATCH_BITS;
}

/** The evidence that a row's value is the median, which one of the rows always is. */
function medianBits({ values, isMedian }: Candidate, at: number, { count, squares }: Stats): number {
  const value = values[at] ?? NaN;
  const digit = Number.isFinite(value) && value !== 0 ? Math.min(1, lastDigitOf(value)) : 1;
  if (!isMedian?.(at, 0.501 * digit)) return MISMATCH_BITS;
  return Math.max(0, Math.log2(Math.min(count / 2, Math.sqrt(Math.max(0, squares) / count) / digit)));
}

function rowBits(row: Candidate, stats: Stats[], takesMeans = true, takesMedians = false): number {
  const { values, apartBits, isNamed, isCommon } = row;
  const isSetApart = apartBits > 0;
  const matched = stats.map((each, at) => {
    const value = values[at] ?? NaN;
    return takesMedians && Number.isFinite(value) ? medianBits(row, at, each) : columnBits(value, each, takesMeans);
  });
  if (!matched.some((each) => each > 0)) return 0;
  // Among counts and ratings many an ordinary row lies at the rounded mean, and a doubled dose is the sum of two before it.
  const isDoubted = !isNamed && (takesMeans || matched.includes(MISMATCH_BITS));
  const bits = matched.map((own, at) => (own > 0 && isDoubted && isCommon(at) ? 0 : own));
  if (!bits.some((each) => each > 0)) return 0;
  const isSmall = Math.max(...stats.map(({ count }) => count)) < 3;
  // 1, 2, 3 is far more often a count than a total.
  if (isSmall && !isNamed && !isSetApart && takesMeans) return 0;
  const total = bits.reduce((a, b) => a + b);
  if (isSetApart || isNamed) return total + apartBits + (isNamed ? LABEL_BITS.named : 0);
  // With nothing but its numbers to mark it, a row that matches in only some columns may be an outlier. The user is asked.
  return bits.includes(MISMATCH_BITS) ? Math.min(total, BITS.sure - 1) : total;
}

function add(stats: Stats, value: number): void {
  if (!Number.isFinite(value)) return;
  if (stats.count > 0) stats.squares += ((value - stats.sum / stats.count) ** 2 * stats.count) / (stats.count + 1);
  stats.count++;
  stats.sum += value;
}

function without({ count, sum, squares }: Stats, value: number): Stats {
  if (!Number.isFinite(value) || count < 2) return { count: count - Number(Number.isFinite(value)), sum, squares };
  const share = ((value - sum / count) ** 2 * count) / (count - 1);
  return { count: count - 1, sum: sum - value, squares: squares - share };
}

/** Whether each of a row's numbers is the least, the greatest or the count of its column, and few rows share it. */
function holdsExtremes({ values, isCommon }: Candidate, stats: Stats[], ranges: Range[]): boolean {
  const isExtreme = (value: number, at: number) =>
    [ranges[at]?.min, ranges[at]?.max, stats[at]?.count].includes(value) && !isCommon(at);
  return values.every((value, at) => Number.isNaN(value) || isExtreme(value, at));
}

/**
 * `rows` start at one end of the table and go inwards. `all` are the statistics of the whole table, and `rangesWithout`
 * gives the range of each column without so many of those rows.
 */
export function summariesAtEnd(rows: Candidate[], all: Stats[], rangesWithout: (count: number) => Range[]): Summaries {
  const asMedians: number[] = [];
  let [best, stats]: [Summaries, Stats[]] = [{ lines: [], bits: 0 }, all];
  for (const [depth, row] of rows.entries()) {
    stats = stats.map((each, at) => without(each, row.values[at] ?? NaN));
    const outer = rows.slice(0, depth + 1);
    asMedians.push(isMarked(row) ? rowBits(row, stats, true, true) : 0);
    const bits = outer.map((each, at) => Math.max(rowBits(each, stats), asMedians[at] ?? 0));
    const own = bits[depth] ?? 0;
    if (own < BITS.suspected) continue;
    const ranges = depth > 0 ? rangesWithout(depth + 1) : [];
    const evident = outer.filter(
      (each, at) => (bits[at] ?? 0) >= BITS.suspected || isMarked(each) || holdsExtremes(each, stats, ranges),
    );
    // The rows beyond a summary may be more summaries, such as quartiles, or data that were added later. The user is asked.
    const isBlock = evident.length > 1 && evident.length * 2 >= outer.length;
    const unproven = bits.filter((each) => each < BITS.suspected).length;
    const doubt = row.isNamed ? depth : 2 * depth + 8;
    const evidence = evident.length === outer.length ? own - unproven : Math.min(own - doubt, BITS.sure - 1);
    if (evidence >= BITS.suspected)
      best = { lines: (isBlock ? outer : evident).map(({ line }) => line), bits: evidence };
  }
  return best;
}

/** Rows that each sum the rows since the one before, all through the table. `rowAt` counts from one end. */
export function subtotals(length: number, rowAt: (at: number) => Candidate): Summaries {
  const found: Summaries = { lines: [], bits: 0 };
  let [start, group]: [number, Stats[]] = [0, []];
  for (let at = 0; at < length && at - start <= LONGEST_GROUP; at++) {
    const row = rowAt(at);
    // A group of one row is its own subtotal.
    const isCopy =
      isMarked(row) && at === start + 1 && group.every(({ sum }, column) => !((row.values[column] ?? NaN) - sum));
    // The longer the group, the more rows had the chance to match.
    const bits = rowBits(row, group, isMarked(row)) - Math.log2(at - start + 1);
    if (isCopy || bits >= 2.5) {
      found.lines.push(row.line);
      found.bits += isCopy ? 0 : bits;
      [start, group] = [at + 1, []];
    } else {
      if (at === start) group = row.values.map(() => ({ count: 0, sum: 0, squares: 0 }));
      for (let column = 0; column < group.length; column++) add(group[column] as Stats, row.values[column] as number);
    }
  }
  // A grand total may be left over.
  const isThroughout = found.lines.length > 1 && length - start <= 2;
  return isThroughout && found.bits >= 4 * found.lines.length ? found : { lines: [], bits: 0 };
}

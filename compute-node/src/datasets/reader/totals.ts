// Finds rows that sum or average other rows, by their arithmetic. Evidence is counted in bits: each bit halves the chance
// that an ordinary row would match so well.
import { Moments } from "./moments.ts";

/**
 * The evidence needed to drop a row without asking (`sure`), to refuse held-out rows, which have no `keep_rows`
 * (`heldOut`), and to ask the user (`suspected`).
 */
export const BITS = { sure: 14, heldOut: 12, suspected: 9 };
/** Extra evidence for a row that is set apart from the data, and for one with a label such as "total". */
const LABEL_BITS = { setApart: 6, named: 9 };
/** Totals rows also hold ratios and counts, so a column that matches nothing tells little against one. */
const MISMATCH_BITS = -2;
/** The most rows of summaries, such as a total, a mean and a standard deviation, at one end. */
export const END_ROWS = 5;
const LONGEST_GROUP = 5000;

type Stats = Pick<Moments, "count" | "sum" | "squares">;

export interface Candidate {
  line: number;
  /** One for each column of numbers. */
  values: number[];
  /** It has a gap, or a label of its own, where the other rows have none. */
  isSetApart: boolean;
  /** Its label has a word such as "total". That only corroborates the arithmetic. */
  isNamed: boolean;
  /** Whether the value in this column is also that of several other rows. */
  isCommon(column: number): boolean;
}

export interface Summaries {
  lines: number[];
  bits: number;
}

/** The size of a number's last digit that is not a trailing zero, to ten digits. */
function lastDigitOf(value: number): number {
  const [digits = "", power] = Number(value.toPrecision(10)).toExponential().split("e");
  return 10 ** (Number(power) - (digits.split(".")[1]?.length ?? 0));
}

/** The evidence that `value` is the sum, or else the mean or standard deviation, of values with these statistics. */
function columnBits(value: number, { count, sum, squares }: Stats, takesMeans: boolean): number {
  if (!Number.isFinite(value) || count < 2) return 0;
  const [mean, sd] = [sum / count, Math.sqrt(Math.max(0, squares) / (count - 1))];
  if (value === 0) return sum === 0 ? 0 : MISMATCH_BITS;
  const distance = Math.min(
    Math.abs(value - sum) - 0.002 * Math.abs(sum),
    Math.abs(value - mean),
    Math.abs(value - sd),
  );
  if (distance > 1) return MISMATCH_BITS;
  const digit = lastDigitOf(value);
  const matches = (statistic: number) => Math.abs(value - statistic) <= 0.501 * Math.min(1, digit);
  const spreadBits = Math.max(0, Math.log2((2 * sd) / digit));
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
  if (sd <= 1e-9 * Math.abs(mean) && matches(mean)) return 0;
  return takesMeans && (matches(mean) || matches(sd)) ? Math.max(0.01, spreadBits) : MISMATCH_BITS;
}

function rowBits({ values, isSetApart, isNamed, isCommon }: Candidate, stats: Stats[], takesMeans = true): number {
  const bits = stats.map((each, at) => {
    const own = columnBits(values[at] ?? NaN, each, takesMeans);
    // Among counts and ratings, many an ordinary row lies at the rounded mean.
    return own > 0 && takesMeans && !isNamed && isCommon(at) ? 0 : own;
  });
  if (!bits.some((each) => each > 0)) return 0;
  const isSmall = Math.max(...stats.map(({ count }) => count)) < 3;
  // 1, 2, 3 is far more often a count than a total.
  if (isSmall && !isNamed && !isSetApart && takesMeans) return 0;
  const total = bits.reduce((a, b) => a + b);
  if (isSetApart || isNamed) return total + (isSetApart ? LABEL_BITS.setApart : 0) + (isNamed ? LABEL_BITS.named : 0);
  // With nothing but its numbers to mark it, a row that matches in only some columns may be an outlier. The user is asked.
  return bits.includes(MISMATCH_BITS) ? Math.min(total, BITS.sure - 1) : total;
}

function without({ count, sum, squares }: Stats, value: number): Stats {
  if (!Number.isFinite(value) || count < 2) return { count: count - Number(Number.isFinite(value)), sum, squares };
  const share = ((value - sum / count) ** 2 * count) / (count - 1);
  return { count: count - 1, sum: sum - value, squares: squares - share };
}

/** `rows` start at one end of the table and go inwards. `all` are the statistics of the whole table. */
export function summariesAtEnd(rows: Candidate[], all: Stats[]): Summaries {
  let [best, stats]: [Summaries, Stats[]] = [{ lines: [], bits: 0 }, all];
  for (const [depth, row] of rows.entries()) {
    stats = stats.map((each, at) => without(each, row.values[at] ?? NaN));
    const outer = rows.slice(0, depth + 1);
    const bits = outer.map((each) => rowBits(each, stats));
    const own = bits[depth] ?? 0;
    // Rows beyond a summary are more summaries, such as a median. Unless they show it too, the user is asked.
    const areAllSummaries = outer.every(
      (each, at) => (bits[at] ?? 0) >= BITS.suspected || each.isSetApart || each.isNamed,
    );
    const evidence = areAllSummaries ? own : Math.min(own - 2 * depth - 8, BITS.sure - 1);
    if (own >= BITS.suspected && evidence >= BITS.suspected)
      best = { lines: outer.map(({ line }) => line), bits: evidence };
  }
  return best;
}

/** Rows that each sum the rows since the one before, all through the table. `rowAt` counts from one end. */
export function subtotals(length: number, rowAt: (at: number) => Candidate): Summaries {
  const found: Summaries = { lines: [], bits: 0 };
  let [start, group]: [number, Moments[]] = [0, []];
  const one = new Float64Array(1);
  for (let at = 0; at < length && at - start <= LONGEST_GROUP; at++) {
    const row = rowAt(at);
    const isMarked = row.isSetApart || row.isNamed;
    // A group of one row is its own subtotal.
    const isCopy =
      isMarked && at === start + 1 && group.every(({ sum }, column) => !((row.values[column] ?? NaN) - sum));
    // The longer the group, the more rows had the chance to match.
    const bits = rowBits(row, group, isMarked) - Math.log2(at - start + 1);
    if (isCopy || bits >= 2.5) {
      found.lines.push(row.line);
      found.bits += isCopy ? 0 : bits;
      [start, group] = [at + 1, []];
    } else {
      group = row.values.map((value, column) => (group[column] ?? new Moments()).add(one.fill(value)));
    }
  }
  // A grand total may be left over.
  const isThroughout = found.lines.length > 1 && length - start <= 2;
  return isThroughout && found.bits >= 4 * found.lines.length ? found : { lines: [], bits: 0 };
}

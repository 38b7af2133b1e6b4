// What the rules for sealing need to know about a column of numbers.

/** The most that the chance of a coincidence may be. */
export const COINCIDENCE = 1e-4;

export function tally<Value>(values: Iterable<Value>): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const value of values) if (!Number.isNaN(value)) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const quantileOf = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? NaN;

export const gapsOf = (values: number[]): number[] => values.slice(1).map((value, at) => value - (values[at] ?? NaN));

export const distinctOf = (values: Iterable<number>): number[] =>
  [...new Set(values)].filter(Number.isFinite).sort((a, b) => a - b);

export function logFactorial(count: number): number {
  let total = 0;
  for (let factor = 2; factor <= count; factor++) total += Math.log(factor);
  return total;
}

/** The log of the number of different orders that these values can stand in. */
export function logOrders<Value>(values: Iterable<Value>): number {
  const counts = [...tally(values).values()];
  return logFactorial(sum(counts)) - sum(counts.map(logFactorial));
}

/** 1 if the values never fall, -1 if they never rise, and otherwise 0. Missing values are passed over. */
export function directionOf(values: Float64Array): number {
  const gaps = gapsOf([...values.filter((value) => !Number.isNaN(value))]);
  return gaps.every((gap) => !(gap < 0)) ? 1 : gaps.every((gap) => !(gap > 0)) ? -1 : 0;
}

/** The decimal place that the values were rounded to, such as 0.01. Numbers that were not rounded give a very small one. */
export function roundingOf(values: Float64Array): number {
  const finite = values.subarray(0, 500).filter(Number.isFinite);
  const largest = finite.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const isMultiple = (step: number) =>
    finite.every((value) => Math.abs(value / step - Math.round(value / step)) < 1e-3);
  // Single precision keeps about seven digits, whatever their place.
  if (!isMultiple(1) && finite.every((value) => Math.fround(value) === value) && !isMultiple(2 ** -6))
    return largest * 2 ** -23;
  let step = 1;
  while (step > largest * 1e-11 && (step > largest || !isMultiple(step))) step /= 10;
  return step;
}

function nearMedian(values: number[], tolerance: number): number[] {
  const median = quantileOf(values, 0.5);
  return values.filter((value) => Math.abs(value - median) <= tolerance * median);
}

/**
 * Whether the values step evenly, each about as often as the next, like a row number or the year of monthly rows. Rows
 * that were taken out for testing leave holes, and months have four lengths.
 */
export function isRegular(column: Float64Array): boolean {
  const distinct = distinctOf(column);
  const counts = [...tally(column).values()];
  const steps = nearMedian(gapsOf(distinct), 0.12);
  const isEven =
    steps.length >= 0.6 * (distinct.length - 1) && new Set(steps.map((step) => step.toPrecision(4))).size <= 4;
  const leastAlike = quantileOf(counts, 0.5) <= 2 ? 0.9 : 0.6;
  return distinct.length >= 3 && isEven && nearMedian(counts, 0.25).length >= leastAlike * counts.length;
}

/** Whether the column counts the rows off, as time does. Any rising series is a function of it, and it of the series. */
export const isIndex = (column: Float64Array): boolean => directionOf(column) !== 0 && isRegular(column);

/** The rows whose value differs from the one before. */
export const changesIn = (values: Float64Array): number[] =>
  [...values.keys()].filter((row) => row > 0 && !Object.is(values[row], values[row - 1]));

const LONGEST_CYCLE = 200;

/**
 * Whether the values go round in a cycle, or come in blocks of one size, as the factors of an experiment do. Such a column
 * follows from the row's number, so it was set before the response was known.
 */
export function isLaidOut(column: Float64Array): boolean {
  const [first, ...others] = [...changesIn(column), column.length];
  if (others.length === 0) return false;
  if (first > 1 && others.every((row, at) => row === (at + 2) * first)) return true;
  for (let period = 2; period <= Math.min(LONGEST_CYCLE, column.length / 3); period++)
    if (column.every((value, row) => row < period || value === column[row - period])) return true;
  return false;
}

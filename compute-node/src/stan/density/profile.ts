/** What the training rows say about one response, and the bounds that the model declares for it. */
export interface Profile {
  /** Every training value is a whole number, so the entry is summed and not integrated. */
  whole: boolean;
  /** Up to a few thousand training values, in order. */
  sample: Float64Array;
  min: number;
  max: number;
  centre: number;
  spread: number;
  /** The values that repeat most often: the places where a hurdle or censoring puts a point mass. */
  ties: number[];
  /** Places outside the training range where the program may put one. */
  thresholds?: number[];
  lower: number;
  upper: number;
}

const SAMPLE_SIZE = 2000;
const MOST_TIES = 4;

export const quantile = (sorted: Float64Array, share: number): number =>
  sorted[Math.round(share * (sorted.length - 1))] as number;

function commonestTies(sorted: Float64Array): number[] {
  const runs: { value: number; count: number }[] = [];
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    while (sorted[end] === sorted[start]) end++;
    if (end - start > 1) runs.push({ value: sorted[start] as number, count: end - start });
  }
  return runs.sort((a, b) => b.count - a.count).flatMap(({ value }, rank) => (rank < MOST_TIES ? [value] : []));
}

export function profileOf(training: ArrayLike<number>, lower = -Infinity, upper = Infinity): Profile {
  const sorted = Float64Array.from(training).sort();
  const [min, max] = [quantile(sorted, 0), quantile(sorted, 1)];
  const size = Math.min(sorted.length, SAMPLE_SIZE);
  return {
    whole: sorted.every(Number.isInteger),
    sample: Float64Array.from({ length: size }, (_, index) => quantile(sorted, index / Math.max(1, size - 1))),
    min,
    max,
    centre: quantile(sorted, 0.5),
    spread: quantile(sorted, 0.85) - quantile(sorted, 0.15) || max - min || Math.abs(max) || 1,
    ties: commonestTies(sorted),
    lower,
    upper,
  };
}

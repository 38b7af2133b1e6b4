import type { RankedRun } from "../../../src/protocol/workflow.ts";
import { errorOfSum, sum } from "../stan/statistics/standard-error.ts";

/**
 * A difference must exceed this many Monte Carlo errors. Two would separate two seeds of one model once in twenty
 * comparisons.
 */
const MONTE_CARLO_ERRORS = 3;

export interface RowScores {
  /** Each row's share of the score, so that they sum to it. */
  shares: Float64Array;
  /** Each row's group or time point, where the rows are not independent. */
  unitOf?: ArrayLike<number>;
  mcse: number;
}

/** What a difference must exceed for one run to be called worse. */
export interface Threshold {
  standardErrors: number;
  least: number;
}

export type DifferenceFromBest = Pick<RankedRun, "diff" | "diff_se" | "diff_mcse" | "verdict">;

/** What two standard errors become when they are estimated from few units: Student's t, by its Cornish-Fisher series. */
export function twoStandardErrors(units: number): number {
  const df = Math.max(1, units - 1);
  return 2 + 2.5 / df + 3.0625 / df ** 2 + 2.859375 / df ** 3;
}

function differenceFromBest(
  best: RowScores,
  other: RowScores,
  { standardErrors, least }: Threshold,
): DifferenceFromBest {
  const differences = other.shares.map((share, row) => share - (best.shares[row] ?? Number.NaN));
  const diff = sum(differences);
  const diff_se = errorOfSum(differences, best.unitOf).se;
  const diff_mcse = Math.hypot(best.mcse, other.mcse);
  const noise = Math.max(standardErrors * (diff_se ?? Infinity), MONTE_CARLO_ERRORS * diff_mcse, least);
  return { diff, diff_se, diff_mcse, verdict: Math.abs(diff) > noise ? "worse" : "indistinguishable" };
}

/**
 * Sorts the entries, best first. Differences are paired by row, which removes the variance of rows that all models find
 * hard.
 */
export function rank<Entry extends RowScores>(
  entries: Entry[],
  better: "lower" | "higher",
  threshold: Threshold = { standardErrors: 2, least: 0 },
): [Entry, DifferenceFromBest][] {
  const [best, ...others] = entries
    .map((entry) => ({ entry, loss: sum(entry.shares) * (better === "lower" ? 1 : -1) }))
    .sort((a, b) => a.loss - b.loss)
    .map(({ entry }) => entry);
  if (!best) return [];
  return [
    [best, { diff: 0, diff_se: 0, diff_mcse: 0, verdict: "best" }],
    ...others.map((other): [Entry, DifferenceFromBest] => [other, differenceFromBest(best, other, threshold)]),
  ];
}

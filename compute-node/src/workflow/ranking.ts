import type { RankedRun } from "../../../src/protocol/workflow.ts";

const STANDARD_ERRORS = 2;
/** Two seeds of one model would differ by two Monte Carlo errors once in twenty comparisons. */
const MONTE_CARLO_ERRORS = 3;

export interface Contender {
  /** Each row's share of the score, so that they sum to it. */
  shares: Float64Array;
  mcse: number;
}

export type Standing = Pick<RankedRun, "diff" | "diff_se" | "diff_mcse" | "verdict">;

const sum = (values: Float64Array): number => values.reduce((total, value) => total + value, 0);

function against(best: Contender, other: Contender): Standing {
  const rows = best.shares.length;
  const differences = other.shares.map((share, row) => share - (best.shares[row] ?? Number.NaN));
  const diff = sum(differences);
  const squares = sum(differences.map((difference) => (difference - diff / rows) ** 2));
  const diff_se = rows > 1 ? Math.sqrt((rows * squares) / (rows - 1)) : null;
  const diff_mcse = Math.hypot(best.mcse, other.mcse);
  const noise = Math.max(STANDARD_ERRORS * (diff_se ?? Number.POSITIVE_INFINITY), MONTE_CARLO_ERRORS * diff_mcse);
  return { diff, diff_se, diff_mcse, verdict: Math.abs(diff) > noise ? "worse" : "indistinguishable" };
}

/** The best first. Differences are paired by row, which removes what all models find hard alike. */
export function rank<Entry extends Contender>(entries: Entry[], better: "lower" | "higher"): [Entry, Standing][] {
  const [best, ...others] = entries
    .map((entry) => ({ entry, loss: sum(entry.shares) * (better === "lower" ? 1 : -1) }))
    .sort((a, b) => a.loss - b.loss)
    .map(({ entry }) => entry);
  if (!best) return [];
  return [
    [best, { diff: 0, diff_se: 0, diff_mcse: 0, verdict: "best" }],
    ...others.map((other): [Entry, Standing] => [other, against(best, other)]),
  ];
}

// From log_lik at every draw to the score, in one pass and in memory that does not grow with the draws.
import type { HeldOutScore } from "../../../../src/protocol/statistics.ts";
import type { Peaks } from "../density/audit.ts";
import type { CaseResult } from "../engines/types.ts";

export interface Scored {
  score: HeldOutScore;
  /** Each row's log predictive density, summed over its responses. */
  rowScores: Float64Array;
  peaks: Peaks;
}

export interface Expected {
  rows: number;
  entries: number;
  draws: number;
  rowOf(entry: number): number;
}

/** Runs of consecutive draws, whose spread gives the Monte Carlo error. */
const BATCHES = 20;

function standardError(values: Float64Array): number | null {
  if (values.length < 2) return null;
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1) / values.length);
}

/** Digits beyond these mean nothing, and could carry labels. */
const DECIMALS = 6;
const rounded = (value: number): number => Number(value.toFixed(DECIMALS));
const roughly = (value: number): number => rounded(Number(value.toPrecision(4)));

/** Undefined after any exception, NaN or other number of entries, and when the score is not finite. */
export async function reduceLogLik(blocks: AsyncIterable<CaseResult>, expected: Expected): Promise<Scored | undefined> {
  const { rows, entries, rowOf } = expected;
  const batchSize = Math.ceil(expected.draws / BATCHES);
  const heights = new Float64Array(entries).fill(-Infinity);
  const bestDraws = new Int32Array(entries);
  /** For each batch, each entry's sum of exp(log_lik - height). */
  const batches: Float64Array[] = [];
  let draw = 0;
  for await (const { values, width, error } of blocks) {
    if (error !== undefined || width !== entries) return undefined;
    for (let start = 0; start < values.length; start += entries, draw++) {
      if (draw % batchSize === 0) batches.push(new Float64Array(entries));
      const sums = batches.at(-1) as Float64Array;
      for (let entry = 0; entry < entries; entry++) {
        const value = values[start + entry] as number;
        const height = heights[entry] as number;
        if (value > height) {
          const shrink = Math.exp(height - value);
          for (const earlier of batches) earlier[entry] = (earlier[entry] as number) * shrink;
          sums[entry] = (sums[entry] as number) + 1;
          heights[entry] = value;
          bestDraws[entry] = draw;
        } else if (value !== -Infinity) {
          sums[entry] = (sums[entry] as number) + Math.exp(value - height);
        }
      }
    }
  }

  const means = heights.map((_, entry) => batches.reduce((sum, sums) => sum + (sums[entry] as number), 0) / draw);
  const scores = means.map((mean, entry) => Math.log(mean) + (heights[entry] as number));
  const rowScores = new Float64Array(rows);
  for (const [entry, score] of scores.entries()) rowScores[rowOf(entry)] = (rowScores[rowOf(entry)] as number) + score;
  const nlpd = -scores.reduce((sum, score) => sum + score, 0) / entries;
  const se = standardError(rowScores);
  if (!Number.isFinite(nlpd) || !Number.isFinite(se ?? 0)) return undefined;

  // To first order, the score moves with the mean over entries of a batch's density relative to the whole run's.
  const influences = Float64Array.from(batches, (sums, index) => {
    const size = Math.min(batchSize, draw - index * batchSize);
    return sums.reduce((total, sum, entry) => total + sum / size / (means[entry] as number), 0) / entries;
  });
  return {
    score: {
      nlpd: rounded(nlpd),
      nlpd_se: se === null ? null : roughly((se * rows) / entries),
      nlpd_mcse: rounded(Number((standardError(influences) ?? 0).toPrecision(2))),
    },
    rowScores,
    peaks: { heights, draws: bestDraws, scores },
  };
}

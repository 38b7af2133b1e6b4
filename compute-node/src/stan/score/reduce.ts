// From log_lik at every draw to the score, in one pass and in memory that does not grow with the draws.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { HeldOutScore } from "../../../../src/protocol/statistics.ts";
import type { Peaks } from "../density/audit.ts";
import type { CaseResult } from "../engines/types.ts";
import { errorOfSum } from "../statistics/standard-error.ts";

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

/** The draws are split into this many consecutive batches, whose spread gives the Monte Carlo error. */
const BATCHES = 20;

const errorOfMean = (values: Float64Array): number => (errorOfSum(values).se ?? 0) / values.length;

/** A score is rounded to this many decimals. Further digits are noise, and a model could encode labels in them. */
const DECIMALS = 6;
const rounded = (value: number): number => Number(value.toFixed(DECIMALS));
const roughly = (value: number, digits: number): number => rounded(Number(value.toPrecision(digits)));

export const roundScore = (nlpd: number, se: number | null, mcse: number): HeldOutScore => ({
  nlpd: rounded(nlpd),
  nlpd_se: se === null ? null : roughly(se, 4),
  nlpd_mcse: roughly(mcse, 2),
});

const failed = (message: string) =>
  new FermiacError("scoring_failed", message, "Make log_lik a finite log density at every value of the response.");

/** Throws `scoring_failed` after any exception or other number of entries, and when the score is not finite. */
export async function reduceLogLik(blocks: AsyncIterable<CaseResult>, expected: Expected): Promise<Scored> {
  const { rows, entries, rowOf } = expected;
  const batchSize = Math.ceil(expected.draws / BATCHES);
  const heights = new Float64Array(entries).fill(-Infinity);
  const bestDraws = new Int32Array(entries);
  /** For each batch, each entry's sum of exp(log_lik - height). */
  const batches: Float64Array[] = [];
  let draw = 0;
  for await (const { values, width, error } of blocks) {
    if (error !== undefined) throw failed(`log_lik could not be computed: ${error}`);
    if (width !== entries) throw failed(`log_lik has ${width} entries, and needs ${entries}.`);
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
  const { se } = errorOfSum(rowScores);
  if (!Number.isFinite(nlpd) || !Number.isFinite(se ?? 0)) {
    const row = rowScores.findIndex((score) => !Number.isFinite(score));
    throw failed(row < 0 ? "log_lik is too large to add up." : `log_lik for test row ${row + 1} is NaN or infinite.`);
  }

  // To first order, the score moves with the mean over entries of a batch's density relative to the whole run's.
  const influences = Float64Array.from(batches, (sums, index) => {
    const size = Math.min(batchSize, draw - index * batchSize);
    return sums.reduce((total, sum, entry) => total + sum / size / (means[entry] as number), 0) / entries;
  });
  return {
    score: roundScore(nlpd, se === null ? null : se / entries, errorOfMean(influences)),
    rowScores,
    peaks: { heights, draws: bestDraws, scores },
  };
}

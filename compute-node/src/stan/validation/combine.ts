// From the folds' results to the run's.
import { cutText } from "../../../../src/protocol/limits.ts";
import type { HeldOutScore } from "../../../../src/protocol/statistics.ts";
import type { FoldSummary, HeldOutRows } from "../../../../src/protocol/validation.ts";
import type { Dataset } from "../../datasets/dataset.ts";
import { rowNumber } from "../../datasets/rows.ts";
import { roundScore } from "../score/reduce.ts";
import { errorOfSum, sum } from "../statistics/standard-error.ts";
import type { FoldScore } from "./fold.ts";
import { type Folds, rowsOfFold } from "./folds.ts";
import type { FoldOutcome } from "./run-folds.ts";

const EXPLAINED_FOLDS = 3;
const PROBLEM_CHARACTERS = 400;

export function summariseFolds(folds: Folds, outcomes: FoldOutcome[]): FoldSummary[] {
  const problemOf = (outcome: FoldOutcome) => ("error" in outcome ? outcome.error.message : outcome.problem);
  const explained = outcomes.filter(problemOf).slice(0, EXPLAINED_FOLDS);
  return outcomes.map((outcome, at) => ({
    n_test: rowsOfFold(folds, at + 1).test.length,
    ...("error" in outcome
      ? { nlpd: null, converged: false }
      : { nlpd: outcome.score.nlpd, converged: outcome.converged }),
    problem: explained.includes(outcome) ? cutText(problemOf(outcome) ?? "", PROBLEM_CHARACTERS) : undefined,
  }));
}

/** The mean over all held-out entries, and the rows behind it. */
export function combineScores(
  { train, responses }: Dataset,
  folds: Folds,
  scores: FoldScore[],
): { score: HeldOutScore; rows: HeldOutRows } {
  const lpdOf = new Float64Array(train.rows);
  for (const [at, { rowScores }] of scores.entries())
    for (const [place, row] of rowsOfFold(folds, at + 1).test.entries()) lpdOf[row] = rowScores[place] as number;
  const heldOut = [...folds.foldOf.keys()].filter((row) => folds.foldOf[row] !== 0);
  const pick = (values: ArrayLike<number>) => heldOut.map((row) => values[row] as number);
  const [lpd, unit] = [pick(lpdOf), pick(folds.unitOf)];

  const entries = heldOut.length * responses.length;
  const { se } = errorOfSum(Float64Array.from(lpd), unit);
  const mcse = Math.hypot(...scores.map(({ score, rowScores }) => score.nlpd_mcse * rowScores.length)) / heldOut.length;
  return {
    score: roundScore(-sum(lpd) / entries, se === null ? null : se / entries, mcse),
    rows: { version: 1, row: heldOut.map((row) => rowNumber(train, row)), fold: pick(folds.foldOf), unit, lpd },
  };
}

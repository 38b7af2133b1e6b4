// Scores every fold, several at a time, and keeps each result so that a job which is run again need not redo it.
import { readFile, rename, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import pLimit from "p-limit";
import { type ErrorResult, FermiacError } from "../../../../src/protocol/errors.ts";
import type { Job } from "../../service.ts";
import type { Finding } from "../density/types.ts";
import type { RunJob } from "../engines/types.ts";
import type { StanServices } from "../stan-services.ts";
import { type Attempt, type FoldRequest, type FoldScore, scoreFold } from "./fold.ts";

/** Errors that fail only their own fold. Any other is the program's or the run's, and ends all the folds. */
const FOLD_ERRORS = ["sampling_failed", "scoring_failed", "invalid_data"];
const FOLDS_AT_ONCE_ON_A_CLUSTER = 20;

export type FoldOutcome = FoldScore | { error: ErrorResult };

export interface FoldsRequest extends Pick<FoldRequest, "isForecast" | "troubleLog"> {
  count: number;
  /** The fold on which `log_lik` is checked in full. */
  checked: number;
  /** Holds each finished fold's result, and survives a restart of the node. */
  savedFolder: string;
  signal: AbortSignal;
  open(fold: number): Promise<Pick<FoldRequest, "scoring" | "heldOut">>;
  attempts(fold: number): [Attempt, Attempt?];
}

export const keptDrawsPath = (savedFolder: string, fold: number): string => join(savedFolder, `${fold}.csv`);

async function withCheckpoint(path: string, work: () => Promise<FoldOutcome>): Promise<FoldOutcome> {
  const saved = await readFile(path)
    .then(deserialize)
    .catch(() => undefined);
  if (saved) return saved;
  const outcome = await work();
  await writeFile(`${path}.part`, serialize(outcome));
  await rename(`${path}.part`, path);
  return outcome;
}

/** Scores every fold, and returns the outcomes in the order of the folds. */
export async function runFolds(stan: StanServices, job: Job, request: FoldsRequest): Promise<FoldOutcome[]> {
  const { count, checked, savedFolder, isForecast, troubleLog } = request;
  const failure = new AbortController();
  const signal = AbortSignal.any([request.signal, failure.signal]);
  const foldJob: RunJob = { id: job.id, user: job.user, signal, progress: () => {} };
  const inTurn = pLimit(
    stan.node.settings.slurm ? FOLDS_AT_ONCE_ON_A_CLUSTER : 1 + Math.ceil(availableParallelism() / 2),
  );
  let done = 0;
  function report(): void {
    const message = `${done} of ${count} folds done`;
    job.progress({ stage: "cross-validating", message, fraction: done / count, folds_done: done, n_folds: count });
  }

  async function score(fold: number, known?: Promise<Finding | undefined>): Promise<FoldOutcome> {
    try {
      signal.throwIfAborted();
      const places = { keptDraws: keptDrawsPath(savedFolder, fold), troubleLog };
      const foldRequest = { ...(await request.open(fold)), ...places, job: foldJob, isForecast, known };
      const [first, second] = request.attempts(fold);
      const scored = await scoreFold(stan, { ...foldRequest, attempt: first });
      return scored.converged === false && second ? await scoreFold(stan, { ...foldRequest, attempt: second }) : scored;
    } catch (error) {
      if (!signal.aborted && error instanceof FermiacError && FOLD_ERRORS.includes(error.code))
        return { error: error.toResult() };
      failure.abort(error);
      throw error;
    }
  }

  async function outcomeOf(fold: number, known?: Promise<Finding | undefined>): Promise<FoldOutcome> {
    const outcome = await withCheckpoint(join(savedFolder, `${fold}.result`), () => score(fold, known));
    done++;
    report();
    return outcome;
  }

  report();
  const first = inTurn(outcomeOf, checked);
  const known = first.then(
    (outcome) => ("finding" in outcome && outcome.finding.check.status === "passed" ? outcome.finding : undefined),
    () => undefined,
  );
  const outcomes = Array.from({ length: count }, (_, at) =>
    at + 1 === checked ? first : inTurn(outcomeOf, at + 1, known),
  );
  await Promise.allSettled(outcomes);
  signal.throwIfAborted();
  return Promise.all(outcomes);
}

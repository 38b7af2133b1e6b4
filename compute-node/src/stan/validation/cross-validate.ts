// `fit_and_evaluate` on folds of a dataset's own rows: open, split, fit all the rows, score each fold, commit.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { FailedRun, Run } from "../../../../src/protocol/runs.ts";
import type { ValidateArgs } from "../../../../src/protocol/stan.ts";
import { foldDrawsAsset, HELD_OUT_ASSET, type Validation } from "../../../../src/protocol/validation.ts";
import { linkOrCopy } from "../../launchers/sandbox-template.ts";
import type { Job } from "../../service.ts";
import { startRun } from "../runs/start-run.ts";
import { fitBlind } from "../score/blind-fit.ts";
import type { StanServices } from "../stan-services.ts";
import { attemptsFor } from "./attempts.ts";
import { combineScores, summariseFolds } from "./combine.ts";
import type { FoldScore } from "./fold.ts";
import { type FoldOutcome, keptDrawsPath, runFolds } from "./run-folds.ts";
import { type Split, splitData } from "./split.ts";
import { timeColumnOf, timeOrderWarning } from "./time-order.ts";

const isScored = (outcome: FoldOutcome): outcome is FoldScore => !("error" in outcome);

function requireSomeScore(outcomes: FoldOutcome[]): void {
  const [first] = outcomes;
  if (!first || isScored(first) || outcomes.some(isScored)) return;
  throw FermiacError.from({ ...first.error, message: `Every fold failed. Fold 1: ${first.error.message}` });
}

async function describe(args: ValidateArgs, split: Split, outcomes: FoldOutcome[]): Promise<Validation> {
  const { group, time, horizon = 1, fold_col } = args.validation;
  const { scheme, count, foldOf, unitOf } = split.folds;
  return {
    scheme,
    column: group ?? time ?? fold_col,
    horizon: scheme === "time" ? horizon : undefined,
    n_folds: count,
    n_units: new Set(unitOf.filter((_, row) => foldOf[row] !== 0)).size,
    folds_id: split.digest,
    time_column: scheme === "random" ? await timeColumnOf(split.dataset) : undefined,
    folds: summariseFolds(split.folds, outcomes),
  };
}

/** Writes the held-out results into the run's folder, and returns the score. Without every fold there is none. */
async function keepResults(folder: string, savedFolder: string, { dataset, folds }: Split, outcomes: FoldOutcome[]) {
  if (!outcomes.every(isScored)) return undefined;
  const { score, rows } = combineScores(dataset, folds, outcomes);
  await writeFile(join(folder, HELD_OUT_ASSET), JSON.stringify(rows));
  await mkdir(join(folder, dirname(foldDrawsAsset(1))), { recursive: true });
  for (let fold = 1; fold <= folds.count; fold++)
    await linkOrCopy(keptDrawsPath(savedFolder, fold), join(folder, foldDrawsAsset(fold)));
  return score;
}

export async function crossValidate(stan: StanServices, args: ValidateArgs, job: Job): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  stan.statistics.warm(job.user);
  const split = await splitData(stan, job, args);
  await using saved = await stan.runs.checkpoints(job);
  await using run = await startRun(stan, job, { kind: "evaluation", args, ...split.allRows, startedAt });
  const { model } = run;
  try {
    const sampling = { engines: stan.engines, job, model, config: args.config };
    const fit = await fitBlind(sampling, split.allRows, { ...run.files, reportAdaptation: true });
    const statistics = await run.summarise(fit);

    // Once a program has had to be built, no fold need try another engine first.
    const config = { ...args.config, engine: model.compiles ? model.madeBy().engine : args.config.engine };
    const outcomes = await runFolds(stan, job, {
      ...{ count: split.folds.count, checked: split.largest, isForecast: split.folds.scheme === "time" },
      ...{ savedFolder: saved.path, troubleLog: run.files.logFile, signal: model.signal },
      open: split.open,
      attempts: (fold) => attemptsFor(config, fold, fit, statistics),
    });
    requireSomeScore(outcomes);

    const score = await keepResults(run.folder, saved.path, split, outcomes);
    const validation = await describe(args, split, outcomes);
    const checks = outcomes.filter(isScored).map(({ check }) => check);
    const density_check = checks.find(({ status }) => status !== "passed") ?? checks[0];
    const warnings = validation.time_column ? [timeOrderWarning(validation.time_column, "a random fold")] : [];
    return await run.commit(fit, { ...run.stopClock(fit), statistics, score, density_check, validation, warnings });
  } catch (error) {
    return await run.fail(error);
  }
}

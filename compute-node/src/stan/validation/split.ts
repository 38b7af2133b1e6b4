// Binds a program to all of a dataset's rows, and to each fold of them.

import type { ValidateArgs } from "../../../../src/protocol/stan.ts";
import { bind } from "../binding/bind.ts";
import { isTestName } from "../binding/feeds.ts";
import { bindFold, rowsRepeating } from "../binding/folds.ts";
import type { Caller } from "../binding/requests.ts";
import type { Binding, ModelRequest } from "../binding/types.ts";
import { flowFromInputs } from "../flow/analyse.ts";
import { LOG_LIK } from "../log-lik.ts";
import { allRows } from "../numbers.ts";
import { readModel } from "../read-model.ts";
import { planScoring } from "../score/scoring.ts";
import type { StanServices } from "../stan-services.ts";
import type { Program } from "../syntax/program.ts";
import { foldLabels } from "./fold.ts";
import { foldsDigest, makeFolds, rowsOfFold } from "./folds.ts";

export type Split = Awaited<ReturnType<typeof splitData>>;

/**
 * Plans the run's own fit, on all the rows. A program may need test rows, as one that reads `t_test[1]` does, so it is
 * given one fold's again. Nothing that is computed from them is kept.
 */
async function planAllRows(program: Program, request: ModelRequest, whole: Binding, test: Int32Array) {
  const { binding, heldOut } = await bindFold(request, whole, { train: allRows(whole.nTrain), test });
  // This refuses a program that cannot be scored, before anything is sampled.
  planScoring(program, binding);
  const flow = flowFromInputs(program, Object.keys(program.inputs).filter(isTestName));
  const coding = { ...binding.coding, complete: whole.coding.complete };
  return {
    program,
    binding: { ...binding, coding, nDropped: whole.nDropped, warnings: whole.warnings },
    data: await foldLabels(binding, heldOut),
    // These labels are training rows too, so there is nothing to keep from the sampler.
    flow: { ...flow, mayAffectPosterior: false, mayPrint: false },
    withheld: [...new Set([...flow.withheld, LOG_LIK])],
  };
}

/**
 * Binds one fold. A training row whose lag column repeats a held-out label is left out, since it would show that label
 * to the fit.
 */
export async function bindFoldOf(
  request: ModelRequest,
  whole: Binding,
  folds: Parameters<typeof rowsOfFold>[0],
  fold: number,
) {
  const { train, test } = rowsOfFold(folds, fold);
  const repeating = whole.dataset && (await rowsRepeating(whole.dataset, test, Object.values(whole.columns).flat()));
  return bindFold(request, whole, { train: train.filter((row) => !repeating?.has(row)), test });
}

export async function splitData(stan: StanServices, job: Caller, args: ValidateArgs) {
  const { program, request, ...model } = await readModel(stan, job, args);
  const { group, time, fold_col } = args.validation;
  const alsoUses = model.dataset.train.names.filter((name) => [group, time, fold_col].includes(name));
  const whole = await bind({ ...request, alsoUses, mode: "sample", trainingOnly: true });
  const dataset = whole.dataset ?? model.dataset;
  const folds = await makeFolds(dataset, args.validation);
  const sizes = Array.from({ length: folds.count }, (_, at) => rowsOfFold(folds, at + 1).test.length);
  const largest = 1 + sizes.indexOf(Math.max(...sizes));

  async function open(fold: number) {
    const { binding, heldOut } = await bindFoldOf(request, whole, folds, fold);
    return { scoring: planScoring(program, binding), heldOut };
  }

  const wholePlan = await planAllRows(program, request, whole, rowsOfFold(folds, largest).test);
  return { dataset, folds, digest: await foldsDigest(dataset, folds), largest, allRows: wholePlan, open };
}

import { FermiacError } from "../../../src/protocol/errors.ts";
import type { CheckArgs, CheckResult } from "../../../src/protocol/stan.ts";
import type { Job } from "../service.ts";
import { bind } from "./binding/bind.ts";
import { bindFold } from "./binding/folds.ts";
import type { Binding, ModelRequest } from "./binding/types.ts";
import { analyseFlow } from "./flow/analyse.ts";
import { logLikDeclaration, requireScorable } from "./log-lik.ts";
import { allRows } from "./numbers.ts";
import { readModel } from "./read-model.ts";
import { trimBinding, trimWarnings } from "./runs/trim-results.ts";
import type { StanServices } from "./stan-services.ts";
import type { Program } from "./syntax/program.ts";
import { namesIn } from "./syntax/walk.ts";

const WARNING_BYTES = 8000;

/** What `fit_and_evaluate` would object to, as far as the text shows. */
function scoringWarnings(program: Program, binding: Binding): string[] {
  try {
    requireScorable(program, binding);
  } catch (error) {
    if (error instanceof FermiacError)
      return [`fit_and_evaluate would refuse this (sample would not): ${error.message}`];
    throw error;
  }
  const { posteriorLine } = analyseFlow(program, binding.labelSlots, binding.responses);
  return posteriorLine
    ? [`Line ${posteriorLine} reads held-out labels. fit_and_evaluate refuses a posterior that depends on them.`]
    : [];
}

/** Binds with the training rows as test rows too, since each of them is one in some fold. */
async function bindAsFold(request: ModelRequest): Promise<Binding> {
  const whole = await bind({ ...request, mode: "sample", trainingOnly: true });
  const rows = allRows(whole.nTrain);
  const { binding } = await bindFold(request, whole, { train: rows, test: rows });
  return { ...binding, nDropped: whole.nDropped, warnings: whole.warnings };
}

/** Answers `check_model`. It never reads a held-out label, so its answer cannot reveal one. */
export async function checkModel(stan: StanServices, args: CheckArgs, { user, signal }: Job): Promise<CheckResult> {
  const { testDigest } = args;
  const { engines, datasets } = stan;
  const { program, dataset, request } = await readModel(stan, { user, signal }, args, { pedantic: true });
  const logLik = logLikDeclaration(program);
  const facts = {
    has_log_lik: logLik !== undefined,
    log_lik_length_expr: logLik?.sizes.map(({ text }) => text).join(", ") || null,
  };

  const heldOut = dataset && testDigest ? await datasets.openTest(dataset, testDigest, signal) : undefined;
  const isForFolds = dataset !== undefined && namesIn(logLik?.sizes).includes("N_test");
  const bindForUse = () =>
    heldOut
      ? bind({ ...request, mode: "evaluate", heldOut })
      : isForFolds
        ? bindAsFold(request)
        : bind({ ...request, mode: "sample" });
  const binding =
    dataset || request.data || request.columns
      ? await bindForUse().catch((error) => {
          throw error instanceof FermiacError
            ? FermiacError.from({ ...error.toResult(), ...facts, binds: false })
            : error;
        })
      : undefined;
  engines.anticipate(user, program);
  const warnings = [
    ...(binding && (heldOut || isForFolds) ? scoringWarnings(program, binding) : []),
    ...(binding?.warnings ?? []),
    ...program.warnings,
  ];
  return {
    status: "ok",
    ...facts,
    warnings: trimWarnings(warnings, WARNING_BYTES),
    ...(binding && { binds: true, ...trimBinding(binding) }),
  };
}

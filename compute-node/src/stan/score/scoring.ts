// The steps that a score on sealed rows and a score on a fold share, none of which sees a sealed label.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import type { EvaluateArgs } from "../../../../src/protocol/stan.ts";
import type { HeldOut } from "../../datasets/dataset.ts";
import { bind } from "../binding/bind.ts";
import type { Caller } from "../binding/requests.ts";
import { rowLeak } from "../binding/row-leaks.ts";
import type { Binding } from "../binding/types.ts";
import { censoringOf } from "../density/censoring.ts";
import { checkDensity } from "../density/check.ts";
import { createLabels, type Labels } from "../density/labels.ts";
import type { CheckRequest, Finding } from "../density/types.ts";
import { analyseFlow, type Flow } from "../flow/analyse.ts";
import { LOG_LIK, requireScorable } from "../log-lik.ts";
import { readModel } from "../read-model.ts";
import type { StanServices } from "../stan-services.ts";
import type { Program } from "../syntax/program.ts";

export interface Scoring {
  program: Program;
  binding: Binding;
  labels: Labels;
  flow: Flow;
  /** Variables that are computed from the labels, and so are never stored. */
  withheld: string[];
}

/** Throws `invalid_log_lik` for a program that cannot be scored on these rows. */
export function planScoring(program: Program, binding: Binding): Scoring {
  requireScorable(program, binding);
  const labels = createLabels(binding.labelSlots, binding.nTest, binding.responses);
  const flow = analyseFlow(program, binding.labelSlots, binding.responses);
  return { program, binding, labels, flow, withheld: [...new Set([...flow.withheld, LOG_LIK])] };
}

/** Binds a call's program to a staged dataset's test rows. Nothing here reads their labels. */
export async function openScoring(stan: StanServices, job: Caller, args: EvaluateArgs) {
  const { program, dataset, request } = await readModel(stan, job, args);
  const heldOut = await stan.datasets.openTest(dataset, args.testDigest, job.signal);
  return { dataset, heldOut, scoring: planScoring(program, await bind({ ...request, mode: "evaluate", heldOut })) };
}

/** The density check of the test rows. Throws `density_check_failed`. */
export async function requireDensity(
  { program, binding, labels, flow }: Scoring,
  draws: Pick<CheckRequest, "probe" | "given" | "drawCount">,
): Promise<Finding> {
  const subject = { program, data: binding.data, labels, proof: flow.proof, censoring: censoringOf(binding, labels) };
  const finding = await checkDensity({ ...subject, ...draws, rows: "test" });
  if (finding.check.status !== "failed") return finding;
  throw new FermiacError(
    "density_check_failed",
    `The model was not scored: ${finding.check.reason}`,
    "Each entry must be the full log density of its response, as it is in the data. The usual causes are a missing " +
      "Jacobian (for log(y), use lognormal_lpdf or subtract log(y)), a dropped constant, and a label used as its own " +
      "predictor. Where every training response is a whole number, the entry must sum to 1 over whole numbers.",
    { density_check: finding.check },
  );
}

/** The finding's check, or `not_checked` if the rows themselves could give the labels away. */
export async function finalCheck(
  { program, binding }: Scoring,
  heldOut: HeldOut,
  { check, readsOtherRows }: Finding,
): Promise<DensityCheck> {
  const reason = await rowLeak(program, binding, heldOut, !readsOtherRows);
  return reason ? { ...check, status: "not_checked", reason } : check;
}

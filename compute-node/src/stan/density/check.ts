// The density check: with no real label in sight, is each entry of log_lik a distribution over its response?
import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import { MOST_DEGREES_OF_FREEDOM, proofApplies } from "../flow/proof.ts";
import { callsAny } from "../syntax/walk.ts";
import { sealsOnlyMark, usesTails } from "./censoring.ts";
import { type Dependence, findDependence } from "./dependence.ts";
import { changesTo, type LabelTable } from "./labels.ts";
import { plainArrangement, randomBelow, rowOfEntry } from "./subject.ts";
import { checkTotals } from "./totals.ts";
import { trialRun } from "./trial-run.ts";
import type { CheckRequest, Fault, Finding } from "./types.ts";

const DRAWS = 4;

/** Whether the form of the program settles it, given what its draws hold. */
async function isProven({ proof, labels, probe }: CheckRequest, base: LabelTable): Promise<boolean> {
  if (!proofApplies(proof, labels.slots)) return false;
  if (proof.degreesOfFreedom.size === 0) return true;
  const query = { points: { draws: "all" as const }, outputs: [...proof.degreesOfFreedom] };
  const results = await probe.evaluate(query, [labels.toCase(changesTo(base))]);
  return results.every(({ values, error }) => !error && values.every((value) => value < MOST_DEGREES_OF_FREEDOM));
}

/** An entry that reads a label which it must not. */
function dependenceFault(request: CheckRequest, { forbiddenRead, isIndependent }: Dependence): Fault | undefined {
  if (!forbiddenRead) return undefined;
  const { entry, of } = forbiddenRead;
  if (of === "sealed") {
    if (sealsOnlyMark(request.censoring, request.labels)) return undefined;
    const status = usesTails(request.program) ? "not_checked" : "failed";
    return { status, entry, problem: "reads a sealed column of its own row" };
  }
  if (request.rows === "training" && !isIndependent) return undefined;
  const problem = "reads a later label. Each entry is the density of its own row's label alone, such as y_test[i]";
  return { status: "failed", entry, problem };
}

function withVerdict(request: CheckRequest, facts: Omit<Finding, "check">, fault: Fault | undefined): Finding {
  if (!fault) return { ...facts, check: { status: "passed", method: "numerical" }, needsAudit: true };
  const { status, entry, problem, total } = fault;
  const row = rowOfEntry(facts.arrangement, request.labels.rows, entry) + 1;
  const reason = `log_lik for ${request.rows} row ${row} ${problem}.`;
  return { ...facts, check: { status, method: "numerical", reason, row, total } };
}

const NEVER_RUNS: DensityCheck = {
  status: "not_checked",
  method: "numerical",
  reason: "The program throws an exception at every stand-in for the labels.",
};

export async function checkDensity(request: CheckRequest): Promise<Finding> {
  const { program, probe, given, labels, proof } = request;
  const draws = randomBelow(request.drawCount, DRAWS);

  // 1. Find labels at which log_lik can be computed.
  const tables = request.rows === "training" ? [given] : labels.standIns(Math.random, given);
  const trial = await trialRun(probe, labels, tables, draws, callsAny(program.tree, /^(reject|fatal_error)$/));
  const accepted = "subject" in trial ? trial.subject.base : given;
  const facts = { arrangement: plainArrangement(labels.responses), accepted, truncations: {}, readsOtherRows: true };
  if ("blank" in trial) {
    const problem =
      "is NaN or +infinity: it is never assigned, its formula has no value, or it subtracts a log that has rounded to -infinity";
    return withVerdict(request, facts, { status: "failed", entry: trial.blank, problem });
  }

  // 2. A proof makes measuring needless.
  if (proof && (await isProven(request, accepted))) {
    const { needsAudit, readsEarlierRows: readsOtherRows } = proof;
    return { ...facts, check: { status: "passed", method: "proof" }, needsAudit, readsOtherRows };
  }
  if ("throws" in trial) return { ...facts, check: NEVER_RUNS };

  // 3. Find which labels each entry reads.
  const dependence = await findDependence(trial.subject, draws, []);
  const measured = { ...facts, arrangement: dependence.arrangement, readsOtherRows: !dependence.isIndependent };
  const misread = dependenceFault(request, dependence);
  if (misread) return withVerdict(request, measured, misread);

  // 4. Sum or integrate each entry over its response.
  const { fault, ...reading } = await checkTotals({ ...request, ...trial, draws, dependence });
  return withVerdict(request, { ...measured, ...reading }, fault);
}

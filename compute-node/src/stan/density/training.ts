// The density check of a run from `sample`, whose log_lik covers the training rows.
import { join } from "node:path";
import { type DensityCheck, RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import { createDatasets } from "../../datasets/datasets.ts";
import type { ComputeNode, Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { createEngines } from "../engines/engines.ts";
import type { Program } from "../engines/types.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { type Observations, observationsOf } from "../observations.ts";
import { countDraws } from "../runs/draws.ts";
import type { LocalRun } from "../runs/run-store.ts";
import { checkDensity, proofApplies } from "./check.ts";
import { createLabels } from "./labels.ts";

/** A verdict that costs no probe, if there is one. */
export function provenOnTraining(program: Program, { slots, responses }: Observations): DensityCheck | undefined {
  const { proof } = analyseFlow(program, slots, responses);
  const isProven = slots.length > 0 && proofApplies(proof, slots) && proof.degreesOfFreedom.size === 0;
  return isProven ? { status: "passed", method: "proof" } : undefined;
}

export async function checkTrainingDensity(node: ComputeNode, job: Job, local: LocalRun): Promise<DensityCheck> {
  const { run, folder, sampleFiles } = local;
  if (run.density_check) return run.density_check;

  const engines = node.use(createEngines);
  const [code, { columns, data }] = await Promise.all([local.readCode(), local.readInputs()]);
  const program = await engines.check(job.user, code, { signal: job.signal });
  const dataset = run.dataset ? await node.use(createDatasets).open(run.dataset, job.signal) : undefined;
  const binding = await bind({ mode: "sample", code, dataset, columns, data });
  const { slots, rows, responses } = await observationsOf(code, binding);
  const labels = createLabels(slots, rows, responses);
  if (responses.length === 0 || responses.some((response) => labels.slotsOf(response).length === 0)) {
    return { status: "not_checked", method: "numerical", reason: "No data variable is known to hold the response." };
  }

  await using model = engines.open({ job, program, config: run.config });
  await using probe = model.probe({ dataFile: join(folder, RUN_ASSETS.data), drawFiles: sampleFiles });
  const { check } = await checkDensity({
    program,
    probe,
    given: labels.read(binding.data),
    data: binding.data,
    labels,
    drawCount: countDraws(run.config),
    proof: analyseFlow(program, slots, responses).proof,
    rows: "training",
  });
  return check;
}

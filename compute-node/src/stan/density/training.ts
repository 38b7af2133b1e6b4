// The density check of a run from `sample`, whose log_lik covers the training rows.
import { join } from "node:path";
import { type DensityCheck, RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import { createDatasets } from "../../datasets/datasets.ts";
import type { ComputeNode, Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import type { Binding } from "../binding/types.ts";
import { createEngines } from "../engines/engines.ts";
import type { Program } from "../engines/types.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { countDraws } from "../runs/draws.ts";
import type { LocalRun } from "../runs/run-store.ts";
import { checkDensity, proofApplies } from "./check.ts";
import { createLabels } from "./labels.ts";

/** A verdict that costs no probe, if there is one. */
export function provenOnTraining(program: Program, { trainingSlots, responses }: Binding): DensityCheck | undefined {
  const slots = trainingSlots();
  const { proof } = analyseFlow(program, slots, responses);
  const isProven = slots.length > 0 && proofApplies(proof, slots) && proof.degreesOfFreedom.size === 0;
  return isProven ? { status: "passed", method: "proof" } : undefined;
}

export async function checkTrainingDensity(node: ComputeNode, job: Job, local: LocalRun): Promise<DensityCheck> {
  const { run, folder, sampleFiles } = local;
  if (run.density_check) return run.density_check;
  const unchecked = (reason: string): DensityCheck => ({ status: "not_checked", method: "numerical", reason });
  if (!run.dataset) return unchecked("The run has no dataset to say which variable is the response.");

  const engines = node.use(createEngines);
  const [code, { columns, data }] = await Promise.all([local.readCode(), local.readInputs()]);
  const program = await engines.check(job.user, code, { signal: job.signal });
  const dataset = await node.use(createDatasets).open(run.dataset, job.signal);
  const binding = await bind({ mode: "sample", code, dataset, columns, data });
  const labels = createLabels(binding.trainingSlots(), binding.nTrain, binding.responses);
  const unbound = binding.responses.find((response) => labels.slotsOf(response).length === 0);
  if (unbound) return unchecked(`No variable is bound to the response ${unbound}.`);

  await using model = engines.open({ job, program, config: run.config });
  await using probe = model.probe({ dataFile: join(folder, RUN_ASSETS.data), drawFiles: sampleFiles });
  const { check } = await checkDensity({
    program,
    probe,
    given: labels.read(binding.data),
    data: binding.data,
    labels,
    drawCount: countDraws(run.config, sampleFiles.length),
    proof: analyseFlow(program, labels.slots, binding.responses).proof,
    rows: "training",
  });
  return check;
}

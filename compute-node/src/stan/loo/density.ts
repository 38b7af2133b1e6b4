// The density check of a run from `sample`, whose log_lik covers the training rows.

import { join } from "node:path";
import { type DensityCheck, RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { requestLike } from "../binding/requests.ts";
import { writeStanData } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";
import { countDraws } from "../count-draws.ts";
import { censoringOf } from "../density/censoring.ts";
import { checkDensity } from "../density/check.ts";
import type { Labels } from "../density/labels.ts";
import type { Probe } from "../engines/types.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { proofApplies } from "../flow/proof.ts";
import { trainingLabels } from "../observations.ts";
import type { LocalRun } from "../runs/run-store.ts";
import type { StanServices } from "../stan-services.ts";
import type { Program } from "../syntax/program.ts";
import { withFixedSummaries } from "./fixed-summaries.ts";

export interface TrainingFit {
  program: Program;
  binding: Binding;
  labels: Labels;
  config: StanConfig;
  drawFiles: string[];
  /** Of the program, on its data and these draws. A proof leaves it unused. */
  probe: Probe;
}

export async function checkTrainingDensity(stan: StanServices, job: Job, fit: TrainingFit): Promise<DensityCheck> {
  const { program, binding, labels, config, drawFiles } = fit;
  const { slots, responses } = labels;
  if (responses.length === 0 || responses.some((response) => labels.slotsOf(response).length === 0)) {
    return { status: "not_checked", method: "numerical", reason: "No data variable is known to hold the response." };
  }

  async function check(subject: Program, probe: Probe): Promise<DensityCheck> {
    const { proof } = analyseFlow(subject, slots, responses);
    if (proofApplies(proof, slots) && proof.degreesOfFreedom.size === 0) return { status: "passed", method: "proof" };
    const { data } = binding;
    const facts = { data, labels, given: labels.read(data), censoring: censoringOf(binding, labels) };
    const drawCount = countDraws(config);
    return (await checkDensity({ ...facts, program: subject, probe, proof, drawCount, rows: "training" })).check;
  }

  const plain = await check(program, fit.probe);
  const variables = slots.map(({ variable }) => variable);
  const fixed = plain.status === "failed" && withFixedSummaries(program.tree, binding.data, variables);
  if (!fixed) return plain;
  await using scratch = await stan.node.folders.scratch();
  const dataFile = join(scratch.path, RUN_ASSETS.data);
  await writeStanData(dataFile, fixed.data);
  const subject = await stan.engines.check(job.user, fixed.code, { signal: job.signal });
  await using model = stan.engines.open({ job, program: subject, config });
  await using probe = model.probe({ dataFile, drawFiles });
  return await check(subject, probe);
}

/** For a run of version 0.1, which was checked only where a proof applied. */
export async function checkStoredRun(stan: StanServices, job: Job, local: LocalRun): Promise<DensityCheck> {
  const { run, folder, sampleFiles: drawFiles } = local;
  const program = await stan.engines.check(job.user, await local.readCode(), { signal: job.signal });
  const binding = await bind({ ...(await requestLike(stan, job, local, program)), mode: "sample" });
  const labels = await trainingLabels(binding);
  await using model = stan.engines.open({ job, program, config: run.config });
  await using probe = model.probe({ dataFile: join(folder, RUN_ASSETS.data), drawFiles });
  return await checkTrainingDensity(stan, job, { program, binding, labels, config: run.config, drawFiles, probe });
}

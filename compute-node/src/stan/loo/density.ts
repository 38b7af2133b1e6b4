// The density check of a run from `sample`, whose log_lik covers the training rows.

import { join } from "node:path";
import { type DensityCheck, RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import type { Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { requestLike } from "../binding/requests.ts";
import { writeStanData } from "../binding/stan-data.ts";
import { censoringOf } from "../density/censoring.ts";
import { checkDensity } from "../density/check.ts";
import { createLabels } from "../density/labels.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { proofApplies } from "../flow/proof.ts";
import { type Observations, observationsOf } from "../observations.ts";
import { countDraws } from "../runs/draws.ts";
import type { LocalRun } from "../runs/run-store.ts";
import type { StanServices } from "../stan-services.ts";
import type { Program } from "../syntax/program.ts";
import { withFixedSummaries } from "./fixed-summaries.ts";

/** A verdict that costs no probe, if there is one. */
export function provenOnTraining(program: Program, { slots, responses }: Observations): DensityCheck | undefined {
  const { proof } = analyseFlow(program, slots, responses);
  const isProven = slots.length > 0 && proofApplies(proof, slots) && proof.degreesOfFreedom.size === 0;
  return isProven ? { status: "passed", method: "proof" } : undefined;
}

export async function checkTrainingDensity(stan: StanServices, job: Job, local: LocalRun): Promise<DensityCheck> {
  const { run, folder, sampleFiles } = local;
  if (run.density_check) return run.density_check;

  const { engines } = stan;
  const code = await local.readCode();
  const program = await engines.check(job.user, code, { signal: job.signal });
  const binding = await bind({ ...(await requestLike(stan, job, local, program)), mode: "sample" });
  const { slots, rows, responses } = await observationsOf(binding);
  const labels = createLabels(slots, rows, responses);
  if (responses.length === 0 || responses.some((response) => labels.slotsOf(response).length === 0)) {
    return { status: "not_checked", method: "numerical", reason: "No data variable is known to hold the response." };
  }

  async function check(subject: Program, dataFile: string): Promise<DensityCheck> {
    await using model = engines.open({ job, program: subject, config: run.config });
    await using probe = model.probe({ dataFile, drawFiles: sampleFiles });
    const finding = await checkDensity({
      program: subject,
      probe,
      given: labels.read(binding.data),
      data: binding.data,
      labels,
      drawCount: countDraws(run.config),
      proof: analyseFlow(subject, slots, responses).proof,
      censoring: censoringOf(binding, labels),
      rows: "training",
    });
    return finding.check;
  }

  const plain = await check(program, join(folder, RUN_ASSETS.data));
  const variables = slots.map(({ variable }) => variable);
  const fixed = plain.status === "failed" && withFixedSummaries(program.tree, binding.data, variables);
  if (!fixed) return plain;
  await using scratch = await stan.node.folders.scratch();
  const dataFile = join(scratch.path, RUN_ASSETS.data);
  await writeStanData(dataFile, fixed.data);
  return await check(await engines.check(job.user, fixed.code, { signal: job.signal }), dataFile);
}

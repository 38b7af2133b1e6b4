import type { FailedRun, Run } from "../../../src/protocol/runs.ts";
import type { SampleArgs } from "../../../src/protocol/stan.ts";
import type { Job } from "../service.ts";
import { bind } from "./binding/bind.ts";
import { requestFor } from "./binding/requests.ts";
import type { Binding } from "./binding/types.ts";
import { entriesOf, logLikDeclaration } from "./log-lik.ts";
import { provenOnTraining } from "./loo/density.ts";
import { observationsOf } from "./observations.ts";
import { readModel } from "./read-model.ts";
import { sampleWith, startRun } from "./runs/start-run.ts";
import type { StanServices } from "./stan-services.ts";
import type { Program } from "./syntax/program.ts";

/** With no dataset to say what a row is, each entry is one. */
function looFor(program: Program, { nTrain, responses, data }: Binding) {
  const declaration = logLikDeclaration(program);
  if (!declaration) return undefined;
  if (nTrain > 0) return { rows: nTrain, entries: nTrain * responses.length };
  const entries = entriesOf(declaration, data);
  return entries > 1 ? { rows: entries, entries } : undefined;
}

export async function sample(stan: StanServices, args: SampleArgs, job: Job): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  stan.statistics.warm(job.user);
  const { program, dataset } = await readModel(stan, job, args);
  const binding = await bind({ ...(await requestFor(stan, job, args, { program, dataset })), mode: "sample" });
  await using run = await startRun(stan, job, { kind: "sample", args, program, binding, withheld: [], startedAt });
  try {
    const fit = await sampleWith(run.model, run.files);
    const statistics = await run.summarise(fit, looFor(program, binding));
    const density_check = statistics.loo && provenOnTraining(program, await observationsOf(binding));
    return await run.commit(fit, { ...run.stopClock(fit), statistics, density_check });
  } catch (error) {
    return await run.fail(error);
  }
}

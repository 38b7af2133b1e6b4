import type { FailedRun, Run } from "../../../src/protocol/runs.ts";
import type { SampleArgs } from "../../../src/protocol/stan.ts";
import type { Job } from "../service.ts";
import { bind } from "./binding/bind.ts";
import { planLoo, summariseWithLoo } from "./loo/loo.ts";
import { readModel } from "./read-model.ts";
import { type RunPlan, startRun } from "./runs/start-run.ts";
import type { StanServices } from "./stan-services.ts";

export async function sample(stan: StanServices, args: SampleArgs, job: Job): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  stan.statistics.warm(job.user);
  const { program, request } = await readModel(stan, job, args);
  const binding = await bind({ ...request, mode: "sample" });
  const plan: RunPlan = { kind: "sample", args, program, binding, withheld: [], startedAt };
  await using run = await startRun(stan, job, plan);
  try {
    const [fit, loo] = await Promise.all([run.model.fit(run.files), planLoo(run, plan)]);
    const results = loo
      ? await summariseWithLoo(stan, job, run, plan, fit, loo)
      : { statistics: await run.summarise(fit) };
    return await run.commit(fit, { ...run.stopClock(fit), ...results });
  } catch (error) {
    return await run.fail(error);
  }
}

import type { FailedRun, Run } from "../../../src/protocol/runs.ts";
import type { SampleArgs } from "../../../src/protocol/stan.ts";
import type { Job } from "../service.ts";
import { bind } from "./binding/bind.ts";
import type { Binding } from "./binding/types.ts";
import { provenOnTraining } from "./density/training.ts";
import { entriesOf, logLikDeclaration } from "./log-lik.ts";
import { observationsOf } from "./observations.ts";
import { makeRun, type RunPlan } from "./runs/make-run.ts";
import type { StanServices } from "./stan-services.ts";

/** With no dataset to say what a row is, each entry is one. */
function looFor(code: string, { nTrain, responses, data }: Binding): RunPlan["loo"] {
  const declaration = logLikDeclaration(code);
  if (!declaration) return undefined;
  if (nTrain > 0) return { rows: nTrain, entries: nTrain * responses.length };
  const entries = entriesOf(declaration, data);
  return entries > 1 ? { rows: entries, entries } : undefined;
}

export async function sample(stan: StanServices, args: SampleArgs, job: Job): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  const { code, columns, data } = args;
  stan.statistics.warm(job.user);
  const [program, dataset] = await Promise.all([
    stan.engines.check(job.user, code, { signal: job.signal }),
    args.dataset && stan.datasets.open(args.dataset, job.signal),
  ]);
  const binding = await bind({ mode: "sample", code, dataset, columns, data });
  const plan: RunPlan = {
    kind: "sample",
    args,
    program,
    binding,
    withheld: [],
    loo: looFor(code, binding),
    startedAt,
  };
  return makeRun(stan, job, plan, async ({ model, fit }) => {
    const statistics = await (await fit(model)).statistics;
    return {
      statistics,
      density_check: statistics.loo && provenOnTraining(program, await observationsOf(code, binding)),
    };
  });
}

// `fit_and_evaluate`: the four steps of the held-out score, in order.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { type DensityCheck, type FailedRun, RUN_ASSETS, type Run } from "../../../../src/protocol/runs.ts";
import { type EvaluateArgs, unsealQuestion } from "../../../../src/protocol/stan.ts";
import type { Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { censoringOf } from "../density/censoring.ts";
import { checkDensity, type Finding } from "../density/check.ts";
import { createLabels } from "../density/labels.ts";
import { LOG_LIK } from "../density/subject.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { requireScorable } from "../log-lik.ts";
import { countDraws } from "../runs/draws.ts";
import { makeRun } from "../runs/make-run.ts";
import type { StanServices } from "../stan-services.ts";
import { fitBlind } from "./fit-blind.ts";
import { sealedPass } from "./sealed.ts";
import type { ShadowScorer } from "./shadow.ts";

const densityFailure = (density_check: DensityCheck): FermiacError =>
  new FermiacError(
    "density_check_failed",
    `The model was not scored: ${density_check.reason}`,
    "Each entry must be the full log density of its response, as it is in the data. The usual causes are a missing " +
      "Jacobian (for log(y), use lognormal_lpdf or subtract log(y)), a dropped constant, and a label used as its own " +
      "predictor. Where every training response is a whole number, the entry must sum to 1 over whole numbers.",
    { density_check },
  );

const sealedFailure = (): FermiacError =>
  new FermiacError(
    "scoring_failed",
    "Scoring failed on the held-out rows. The cause is withheld, since it could reveal them. This counts as an evaluation.",
    "Make log_lik a finite log density at every value that the response could take: no tight bound on a label, no " +
      "reject, no zero density, and within max_runtime_sec. Try the same formula on the training rows with sample.",
  );

export async function evaluate(
  stan: StanServices,
  scoreShadow: ShadowScorer,
  args: EvaluateArgs,
  job: Job,
): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  const { code, columns, data, config } = args;
  const { engines, datasets } = stan;
  stan.statistics.warm(job.user);
  const [program, dataset] = await Promise.all([
    engines.check(job.user, code, { signal: job.signal }),
    datasets.open(args.dataset, job.signal),
  ]);
  const heldOut = await datasets.openTest(dataset, args.testDigest, job.signal);
  const binding = await bind({ mode: "evaluate", code, dataset, columns, data, heldOut });
  requireScorable(code, binding);
  const labels = createLabels(binding.labelSlots, binding.nTest, binding.responses);
  const flow = analyseFlow(program, binding.labelSlots, binding.responses);
  const withheld = [...new Set([...flow.withheld, LOG_LIK])];
  await using scratch = await stan.node.folders.scratch();
  const dataFile = join(scratch.path, "data.json");

  let checked: { finding: Finding; drawCount: number } | undefined;
  const plan = { kind: "evaluation", args, program, binding, withheld, startedAt } as const;
  const run = await makeRun(stan, job, plan, async (workshop) => {
    const { model, folder, runId, stopClock } = workshop;
    const {
      given,
      files: drawFiles,
      statistics,
    } = await fitBlind(stan, job, workshop, { ...plan, flow, labels, dataFile });
    const drawCount = countDraws(config);

    job.progress({ stage: "checking log_lik" });
    await using probe = model.probe({ dataFile, drawFiles });
    const { proof } = flow;
    const finding = await checkDensity({
      program,
      probe,
      given,
      data: binding.data,
      labels,
      drawCount,
      proof,
      censoring: censoringOf(binding, labels),
      rows: "test",
    });
    if (finding.check.status === "failed") throw densityFailure(finding.check);
    checked = { finding, drawCount };

    job.progress({ stage: "scoring" });
    stopClock();
    await stan.node.hub.ask(unsealQuestion, { jobId: job.id }, model.signal);
    const unlabelled = join(folder, RUN_ASSETS.data);
    const scored = await sealedPass(stan.node, { model, program, binding, heldOut, unlabelled, drawFiles, ...checked });
    job.signal.throwIfAborted();
    if (!scored) throw sealedFailure();
    await writeFile(stan.runs.heldOutRowsPath(job.user, runId), scored.rowScores);
    return { statistics: await statistics, score: scored.score, density_check: finding.check };
  });
  if (checked && !("error" in run)) scoreShadow({ job, args, dataset, run, program, binding, ...checked });
  return run;
}

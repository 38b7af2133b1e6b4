// `fit_and_evaluate` on a staged dataset's test rows: open, fit, check, unseal, score, commit.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { FailedRun, Run } from "../../../../src/protocol/runs.ts";
import { type EvaluateArgs, unsealQuestion } from "../../../../src/protocol/stan.ts";
import type { Job } from "../../service.ts";
import { countDraws } from "../count-draws.ts";
import { startRun } from "../runs/start-run.ts";
import type { StanServices } from "../stan-services.ts";
import { fitBlind, writeStandIns } from "./blind-fit.ts";
import { finalCheck, openScoring, requireDensity } from "./scoring.ts";
import { sealedPass } from "./sealed.ts";
import type { ShadowScorer } from "./shadow.ts";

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
  const { config } = args;
  stan.statistics.warm(job.user);
  const { dataset, heldOut, scoring } = await openScoring(stan, job, args);
  const { program, binding } = scoring;
  await using scratch = await stan.node.folders.scratch();
  await using run = await startRun(stan, job, { kind: "evaluation", args, ...scoring, startedAt });
  const { model } = run;
  const [unlabelled, dataFile] = [run.files.dataFile, join(scratch.path, "data.json")];
  try {
    const given = await writeStandIns(model, scoring, { unlabelled, dataFile, seed: config.seed });
    const fit = await fitBlind({ engines: stan.engines, job, model, config }, scoring, { ...run.files, dataFile });
    const statistics = run.summarise(fit);

    job.progress({ stage: "checking log_lik" });
    const [drawFiles, drawCount] = [fit.files, countDraws(config)];
    await using probe = model.probe({ dataFile, drawFiles });
    const finding = await requireDensity(scoring, { probe, given, drawCount });

    job.progress({ stage: "scoring" });
    const timing = run.stopClock(fit);
    await stan.node.hub.ask(unsealQuestion, { jobId: job.id }, model.signal);
    const checked = { program, binding, drawCount, finding };
    const scored = await sealedPass(stan.node, { ...checked, model, heldOut, unlabelled, drawFiles });
    job.signal.throwIfAborted();
    if (!scored) throw sealedFailure();

    await writeFile(stan.runs.heldOutRowsPath(job.user, run.runId), scored.rowScores);
    const density_check = await finalCheck(scoring, heldOut, finding);
    const results = { statistics: await statistics, score: scored.score, density_check };
    const record = await run.commit(fit, { ...timing, ...results });
    scoreShadow({ job, args, dataset, run: record, ...checked });
    return record;
  } catch (error) {
    return await run.fail(error);
  }
}

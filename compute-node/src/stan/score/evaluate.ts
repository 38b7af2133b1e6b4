// `fit_and_evaluate`: the four steps of the held-out score, in order.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { DensityCheck, FailedRun, Run } from "../../../../src/protocol/runs.ts";
import { type EvaluateArgs, unsealQuestion } from "../../../../src/protocol/stan.ts";
import { createDatasets } from "../../datasets/datasets.ts";
import type { ComputeNode, Job } from "../../service.ts";
import { bind } from "../binding/bind.ts";
import { checkDensity, type Finding } from "../density/check.ts";
import { createLabels, type LabelTable } from "../density/labels.ts";
import { LOG_LIK } from "../density/subject.ts";
import { createEngines } from "../engines/engines.ts";
import { analyseFlow } from "../flow/analyse.ts";
import { requireScorable } from "../log-lik.ts";
import { observationsOf } from "../observations.ts";
import { countDraws } from "../runs/draws.ts";
import { makeRun, type Workshop } from "../runs/make-run.ts";
import { createRunStore } from "../runs/run-store.ts";
import { createStatistics } from "../statistics/statistics.ts";
import { sealedPass } from "./sealed.ts";
import { createShadowScorer } from "./shadow.ts";
import { acceptsStandIns, requireBlindPosterior, samplingStandIns, writeWithLabels } from "./stand-ins.ts";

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

export async function evaluate(node: ComputeNode, args: EvaluateArgs, job: Job): Promise<Run | FailedRun> {
  const startedAt = performance.now();
  const { code, columns, data, config } = args;
  const [engines, datasets] = [node.use(createEngines), node.use(createDatasets)];
  node.use(createStatistics).warm(job.user);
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
  await using scratch = await node.folders.scratch();
  const dataFile = join(scratch.path, "data.json");

  async function sampleBlind({ model, folder, fit }: Workshop) {
    const subject = { model, program, flow, binding, labels, seed: config.seed };
    const tried = flow.mayAffectPosterior ? await requireBlindPosterior(subject, dataFile) : undefined;
    const given = tried ?? (samplingStandIns(labels, config.seed).next().value as LabelTable);
    if (!tried) await writeWithLabels(dataFile, binding, given);
    // The cut program is safer and quicker, but on CmdStan it would be a second build.
    const isCut = model.engine === "stanli" || flow.mayAffectPosterior || !(await acceptsStandIns(model, dataFile));
    if (!isCut) {
      const silencePrints = flow.mayPrint || !/\bprint\b/.test(code);
      return { given, ...(await fit(model, { dataFile, omit: withheld, silencePrints })) };
    }
    const { blind } = flow;
    await using sampler = engines.open({
      job: { ...job, signal: model.signal },
      program: blind,
      config,
      folders: [folder],
    });
    const omit = withheld.filter((name) => name in blind.transformedParameters || name in blind.generatedQuantities);
    return {
      given,
      ...(await fit(sampler, { dataFile, omit, silencePrints: flow.mayPrint && flow.mayAffectPosterior })),
    };
  }

  let checked: { finding: Finding; drawCount: number } | undefined;
  const observations = await observationsOf(code, binding);
  const plan = { kind: "evaluation", args, program, binding, observations, withheld, startedAt } as const;
  const run = await makeRun(node, job, plan, async (workshop) => {
    const { model, runId, stopClock } = workshop;
    const { given, files: drawFiles, statistics } = await sampleBlind(workshop);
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
      rows: "test",
    });
    if (finding.check.status === "failed") throw densityFailure(finding.check);
    checked = { finding, drawCount };

    job.progress({ stage: "scoring" });
    stopClock();
    await node.hub.ask(unsealQuestion, { jobId: job.id }, model.signal);
    const scored = await sealedPass(node, { model, program, binding, heldOut, drawFiles, ...checked });
    job.signal.throwIfAborted();
    if (!scored) throw sealedFailure();
    await writeFile(node.use(createRunStore).heldOutRowsPath(job.user, runId), scored.rowScores);
    return { statistics: await statistics, score: scored.score, density_check: finding.check };
  });
  if (checked && !("error" in run))
    node.use(createShadowScorer)({ job, args, dataset, run, program, binding, ...checked });
  return run;
}

// Compares a finished run's program on the quick engine and on the reference, at the run's own draws.
//
// Everything is compared on stand-ins for held-out labels, except the score itself. So the verdict says no more about the
// labels than the right score does.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DueCheck, Verdict } from "../../../../src/protocol/engine-checks.ts";
import { RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import { evaluateTask, validateTask } from "../../../../src/protocol/stan.ts";
import { CHECKED_ENGINE, REFERENCE_ENGINE, type StanConfig } from "../../../../src/protocol/stan-config.ts";
import { foldDrawsAsset } from "../../../../src/protocol/validation.ts";
import { writeStanData } from "../binding/stan-data.ts";
import { countDraws } from "../count-draws.ts";
import { type Comparison, compareProbes } from "../engines/compare.ts";
import { dimensionOf } from "../engines/probe.ts";
import type { Model, ProbeRequest, RunJob } from "../engines/types.ts";
import type { LocalRun } from "../runs/run-store.ts";
import { writeStandIns } from "../score/blind-fit.ts";
import { openScoring } from "../score/scoring.ts";
import { sealedPass } from "../score/sealed.ts";
import type { StanServices } from "../stan-services.ts";
import type { Program } from "../syntax/program.ts";
import { foldLabels } from "../validation/fold.ts";
import { splitData } from "../validation/split.ts";

/** The least time limit of a check. It is long, since a check is paused whenever users' work needs the cores. */
const LEAST_SECONDS = 1800;
const SCORE_SLACK = 1e-4;

interface Check {
  stan: StanServices;
  job: RunJob;
  local: LocalRun;
  program: Program;
  reference: Model;
  drawFiles: string[];
  /** Where to write the data, if the run's own file lacks labels. */
  scratchFile: string;
  open(program: Program, engine: StanConfig["engine"]): Model;
}

/** Compares `program` on the quick engine with `check.reference`: in `variables`, or else in those that the run stored. */
async function compare(
  check: Check,
  program: Program,
  request: ProbeRequest,
  variables?: string[],
  drawCount = countDraws(check.local.run.config),
): Promise<Comparison> {
  const { run } = check.local;
  await using model = check.open(program, CHECKED_ENGINE);
  await using checkedProbe = model.probe(request);
  await using referenceProbe = check.reference.probe(request);
  // The reference is asked first, so that the quick engine holds no memory through the build.
  if ((await dimensionOf(referenceProbe)) === undefined) {
    return (await dimensionOf(checkedProbe)) === undefined ? "undecided" : { differs: "whether the data is valid" };
  }
  const stored = program.derived.filter((name) => run.variables.includes(name));
  return await compareProbes([checkedProbe, referenceProbe], program, variables ?? stored, drawCount);
}

/** A fit, or a prediction from another run's draws. */
async function checkUnscored(check: Check): Promise<Comparison> {
  const { local, program, drawFiles, scratchFile } = check;
  const [data, standIns] = [join(local.folder, RUN_ASSETS.data), join(local.folder, RUN_ASSETS.standIns)];
  if (!local.run.assets.includes(RUN_ASSETS.standIns)) {
    return compare(check, program, { dataFile: data, drawFiles, pinned: true });
  }
  const parts = await Promise.all([data, standIns].map(async (path) => JSON.parse(await readFile(path, "utf8"))));
  await writeFile(scratchFile, JSON.stringify(Object.assign({}, ...parts)));
  return compare(check, program, { dataFile: scratchFile, drawFiles, pinned: true });
}

/** A score on held-out rows. Its draws came from the program less what reads the labels, and its score from the whole. */
async function checkScored(check: Check, given: unknown): Promise<Comparison> {
  const { stan, job, local, program, reference, drawFiles, scratchFile: dataFile } = check;
  const args = evaluateTask.args.parse(given);
  const { heldOut, scoring } = await openScoring(stan, job, args);
  const unlabelled = join(local.folder, RUN_ASSETS.data);
  await writeStandIns(reference, scoring, { unlabelled, dataFile, seed: args.config.seed });

  const [{ blind }, files] = [scoring.flow, { dataFile, drawFiles }];
  let sampled = await compare(check, blind, { ...files, pinned: true });
  if (sampled !== "agreed") {
    // The whole program may only have refused the stand-ins. That is rare enough to be worth a second build.
    await using blindReference = check.open(blind, REFERENCE_ENGINE);
    sampled = await compare({ ...check, reference: blindReference }, blind, { ...files, pinned: true });
  }
  if (sampled !== "agreed") return sampled;
  const withheld = await compare(check, program, files, scoring.withheld);
  if (typeof withheld !== "string") return withheld;

  const draws = { drawFiles, drawCount: countDraws(args.config) };
  const scored = await sealedPass(stan.node, { ...scoring, ...draws, model: reference, heldOut, unlabelled });
  reference.signal.throwIfAborted();
  const gap = Math.abs(Number(scored?.score.nlpd) - Number(local.run.score?.nlpd));
  return gap <= SCORE_SLACK * (1 + Math.abs(Number(local.run.score?.nlpd))) ? "agreed" : { differs: "the score" };
}

/** A cross-validation: the fit to all rows, and then `log_lik` on one fold, at the draws that were kept of it. */
async function checkValidated(check: Check, given: unknown): Promise<Comparison> {
  const { stan, job, local, program, scratchFile: dataFile } = check;
  const whole = await checkUnscored(check);
  if (typeof whole !== "string" || !local.run.score) return whole;
  const split = await splitData(stan, job, validateTask.args.parse(given));
  const { scoring, heldOut } = await split.open(split.largest);
  await writeStanData(dataFile, await foldLabels(scoring.binding, heldOut));
  const kept = join(local.folder, foldDrawsAsset(split.largest));
  const drawCount = (await readFile(kept, "utf8")).trim().split("\n").length - 1;
  return compare(check, program, { dataFile, drawFiles: [kept] }, program.derived, drawCount);
}

/** The files that hold the run's parameters. A prediction uses its parent's, unless new groups gave it its own. */
async function drawsBehind({ runs }: StanServices, job: RunJob, { run, folder, sampleFiles }: LocalRun) {
  if (!run.parent_run_id) return sampleFiles;
  const own = run.assets.filter((asset) => asset.startsWith("draws/")).map((asset) => join(folder, asset));
  return own.length > 0 ? own : (await runs.open(job.user, run.parent_run_id, job.signal)).sampleFiles;
}

/** Compares a run on both engines. Throws if this try could reach no verdict. */
export async function checkRun(stan: StanServices, { user, run, kind, args }: DueCheck, job: RunJob): Promise<Verdict> {
  const local = await stan.runs.open(user, run, job.signal);
  const drawFiles = await drawsBehind(stan, job, local);
  const program = await stan.engines.check(user, await local.readCode(), { signal: job.signal });
  const max_runtime_sec = Math.max(LEAST_SECONDS, run.config.max_runtime_sec);
  const open: Check["open"] = (opened, engine) =>
    stan.engines.open({ job, program: opened, config: { ...run.config, engine, max_runtime_sec } });
  await using reference = open(program, REFERENCE_ENGINE);
  await using scratch = await stan.node.folders.scratch();
  const scratchFile = join(scratch.path, RUN_ASSETS.data);
  const check = { stan, job, local, program, reference, drawFiles, scratchFile, open };
  const checker = { [evaluateTask.kind]: checkScored, [validateTask.kind]: checkValidated }[kind] ?? checkUnscored;
  const result = await checker(check, args);
  if (typeof result !== "string") return { state: "disagreed", differs: result.differs };
  return { state: result === "agreed" ? result : "not_checked" };
}

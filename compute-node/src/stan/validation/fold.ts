// One fold: fit without its labels, check, score. Its labels are the user's own rows, so a failure can say why.
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { HeldOut } from "../../datasets/dataset.ts";
import { realLabels } from "../binding/labels.ts";
import type { StanData } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";
import { countDraws } from "../count-draws.ts";
import { createSubject } from "../density/subject.ts";
import type { Finding } from "../density/types.ts";
import type { FitRequest, RunJob } from "../engines/types.ts";
import { proofApplies } from "../flow/proof.ts";
import { writeLabelled, writeUnlabelled } from "../runs/data-files.ts";
import { withFindings } from "../samplers/findings.ts";
import { fitBlind, writeStandIns } from "../score/blind-fit.ts";
import type { Scored } from "../score/reduce.ts";
import { scoreDraws } from "../score/score-draws.ts";
import { finalCheck, requireDensity, type Scoring } from "../score/scoring.ts";
import type { StanServices } from "../stan-services.ts";
import { requireForecast } from "./forecast.ts";

const KEPT_DRAWS = 250;

export interface Attempt {
  config: StanConfig;
  start?: FitRequest["start"];
}

export interface FoldRequest {
  job: RunJob;
  scoring: Scoring;
  heldOut: HeldOut;
  isForecast: boolean;
  attempt: Attempt;
  /** What a numerical check of another fold found, which then need only be audited here. */
  known?: Promise<Finding | undefined>;
  /** Where to leave some of the draws, and the sampler's log if the fold goes wrong. */
  keptDraws: string;
  troubleLog: string;
}

export interface FoldScore extends Pick<Scored, "score" | "rowScores"> {
  converged: boolean | null;
  problem?: string;
  finding: Finding;
  check: DensityCheck;
}

export const foldLabels = (binding: Binding, heldOut: HeldOut): Promise<StanData> =>
  realLabels(binding, heldOut).catch(() => {
    const message = "A held-out response is missing, or breaks the type or bounds that the program declares for it.";
    throw new FermiacError("invalid_data", message, "Declare the _test variable as the training one is declared.");
  });

export async function scoreFold(stan: StanServices, request: FoldRequest): Promise<FoldScore> {
  const { job, scoring, heldOut, attempt } = request;
  const { program, binding, labels, flow } = scoring;
  const { config, start } = attempt;
  await using scratch = await stan.node.folders.scratch();
  const path = (name: string) => join(scratch.path, name);
  const [unlabelled, dataFile, logFile] = [path("unlabelled.json"), path("data.json"), path("logs.txt")];
  const keepLog = async () => appendFile(request.troubleLog, await readFile(logFile).catch(() => ""));
  await Promise.all([writeUnlabelled(unlabelled, binding), mkdir(path("samples"))]);
  await using model = stan.engines.open({ job, program, config, folders: [scratch.path] });

  await writeStandIns(model, scoring, { unlabelled, dataFile, seed: config.seed });
  const withheld = program.derived;
  const files = { dataFile, logFile, outputFolder: path("samples"), start };
  const fit = await fitBlind({ engines: stan.engines, job, model, config }, { ...scoring, withheld }, files).catch(
    (error) => keepLog().then(() => Promise.reject(error)),
  );
  const drawCount = countDraws(config);
  const diagnostics = await stan.statistics.ofFold({
    ...{ user: job.user, files: fit.files, signal: model.signal, parameters: Object.keys(program.parameters) },
    ...{ method: config.method, maxTreedepth: config.max_treedepth },
    ...{ keepEvery: Math.ceil(drawCount / KEPT_DRAWS), keptPath: request.keptDraws },
  });
  const { converged, sampler_diagnostics } = withFindings(diagnostics, fit);
  if (converged === false && !start) await keepLog();

  const data = await foldLabels(binding, heldOut);
  await writeLabelled(dataFile, unlabelled, binding, data);
  await using probe = model.probe({ dataFile, drawFiles: fit.files });
  const given = labels.read(data);
  const known = proofApplies(flow.proof, labels.slots) ? undefined : await request.known;
  const finding = known ? { ...known, accepted: given } : await requireDensity(scoring, { probe, given, drawCount });
  if (request.isForecast) await requireForecast(createSubject(probe, labels, given), finding, drawCount);

  const { score, rowScores } = await scoreDraws(probe, { program, binding, data, finding, drawCount });
  const problem = converged === false ? sampler_diagnostics.flags[0] : undefined;
  return { score, rowScores, converged, problem, finding, check: await finalCheck(scoring, heldOut, finding) };
}

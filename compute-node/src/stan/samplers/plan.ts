// Makes a fit: the one attempt that its config asks for, or under `auto` up to three.
import { appendFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { AttemptRecord, EngineName } from "../../../../src/protocol/stan-config.ts";
import { linkOrCopy } from "../../launchers/sandbox-template.ts";
import type { Launcher } from "../../launchers/step.ts";
import type { EngineRun, Fitter, Host, WithHost } from "../engines/host.ts";
import type { Draws, Fit, FitRequest } from "../engines/types.ts";
import type { StatisticsWorkers } from "../statistics/workers.ts";
import { type Assessment, createAssessor } from "./assess.ts";
import {
  canConverge,
  firstChoice,
  fixedChoice,
  lengthen,
  MOST_ATTEMPTS,
  nextChoice,
  type PastAttempt,
} from "./choices.ts";
import { flagsOfWarnings } from "./findings.ts";
import { createNutpieSampler } from "./nutpie.ts";
import type { Choice } from "./sampler.ts";
import { createStanSampler } from "./stan.ts";

/** Once there are draws, a further attempt may use this share of the time left. The rest is for summaries and scores. */
const SHARE_OF_TIME_LEFT = 0.8;

interface Finished {
  engine: EngineName;
  choice: Choice;
  draws: Draws;
  assessment?: Assessment;
  /** Copies of the files, which later attempts overwrite. */
  copies: string[];
}

/** A fit that starts from another's adaptation is sampled as that one was. */
function resumedChoice({ config }: EngineRun, { start }: FitRequest): Choice | undefined {
  if (!start?.[0] || config.sampler !== "auto") return undefined;
  const { sampler, settings } = start[0].madeBy;
  const { iter_sampling, thin } = config;
  return { sampler, settings: lengthen({ ...settings, iter_sampling, thin }, Math.ceil(settings.thin / thin)) };
}

async function copyFiles(from: string[], to: string[]): Promise<void> {
  await Promise.all(to.map((path) => rm(path, { force: true })));
  await Promise.all(from.map((path, at) => linkOrCopy(path, to[at] as string)));
}

/** A warning, if high density was found far from converged chains and no later chain started there. */
function unexploredModeWarning(finished: Finished[]): string | undefined {
  const seen = finished.findIndex(
    ({ draws, assessment }) => assessment?.outcome === "converged" && draws.distantPoints[0],
  );
  if (seen < 0 || finished.slice(seen + 1).some(({ choice }) => choice.startsAt)) return undefined;
  return (
    "A search from other starting points found high density far from these draws, so there may be several modes. " +
    "Add an ordering or sign constraint, or set config.chains to 8."
  );
}

const flagsOfAttempts = (attempts: AttemptRecord[]): string[] =>
  attempts.at(-1)?.outcome === "out_of_time"
    ? ["A further attempt ran out of time, so these are an earlier one's draws. Raise config.max_runtime_sec."]
    : [];

export function createFitter(launch: Launcher, workers: StatisticsWorkers): Fitter {
  const samplers = { stan: createStanSampler(launch), nutpie: createNutpieSampler(launch) };
  const assess = createAssessor(workers);

  async function sample(run: EngineRun, host: Host, request: FitRequest, choice: Choice, signal = host.signal) {
    const began = performance.now();
    const { sampler, settings } = choice;
    await appendFile(request.logFile, `Sampler: ${sampler} ${JSON.stringify(settings)}\n\n`);
    const result = await samplers[sampler]({ ...choice, run, host, request, signal }).catch((error) => {
      if (error === signal.reason && !host.signal.aborted) return "out_of_time" as const;
      throw error;
    });
    const seconds = Math.round(performance.now() - began) / 1000;
    const outcome = typeof result === "string" ? result : "finished";
    return { result, record: { sampler, settings, seconds, outcome } as AttemptRecord };
  }

  async function fitOnce(run: EngineRun, host: Host, request: FitRequest, choice: Choice): Promise<Fit> {
    const { result, record } = await sample(run, host, request, choice);
    const draws = result as Draws;
    const { algorithm, files, warnings } = draws;
    const isApproximate = algorithm !== "nuts" && algorithm !== "fixed_param";
    // Pathfinder with several paths resamples its draws, and itself warns of a high Pareto k.
    const isUnweighted = algorithm === "laplace" || (algorithm === "pathfinder" && run.config.chains === 1);
    const flags = [
      ...(isApproximate ? flagsOfWarnings(algorithm, warnings) : []),
      ...(isUnweighted ? await assess.ofApproximation(run, files, host.signal) : []),
    ];
    return { ...draws, sampler: choice.sampler, attempts: [record], flags };
  }

  async function fitByPlan(run: EngineRun, withHost: WithHost, request: FitRequest): Promise<Fit> {
    const { node, config } = run;
    await using stack = new AsyncDisposableStack();
    const attempts: AttemptRecord[] = [];
    const history: PastAttempt[] = [];
    const finished: Finished[] = [];

    /** It changes nothing above, so that another engine can make the same attempt if this one fails. */
    async function attempt(host: Host, planned: Choice) {
      // Draws from an engine that has since failed are compared with later ones, but never returned.
      const hasDraws = finished.at(-1)?.engine === host.engine;
      const mustFinish = !hasDraws && attempts.length === MOST_ATTEMPTS - 1;
      const choice = mustFinish ? { ...planned, givesUpIf: [] } : planned;
      const timeLeft = Math.max(0, Math.floor(SHARE_OF_TIME_LEFT * (host.deadline - performance.now())));
      const signal = hasDraws ? AbortSignal.any([host.signal, AbortSignal.timeout(timeLeft)]) : host.signal;
      const { result, record } = await sample(run, host, request, choice, signal);
      if (typeof result === "string") return { result, record };
      const earlier = finished.flatMap(({ copies }) => copies);
      const latest: Finished = { engine: host.engine, choice, draws: result, copies: [] };
      if (canConverge(config)) latest.assessment = await assess.ofChains(run, result.files, earlier, host.signal);
      return { result: latest, record };
    }

    for (let next: Choice | undefined = firstChoice(config); next; ) {
      const choice: Choice = next;
      const { result, record } = await withHost((host) => attempt(host, choice));
      attempts.push(record);
      if (result === "out_of_time") break;
      if (typeof result === "string") {
        history.push({ ...choice, result });
        next = nextChoice(config, history);
        continue;
      }

      finished.push(result);
      if (!result.assessment) break;
      const { files, distantPoints, adaptations } = result.draws;
      const { outcome } = result.assessment;
      record.outcome = outcome === "converged" && distantPoints.length > 0 ? "other_mode_seen" : outcome;
      const endedAt = adaptations.map(({ point }) => point);
      history.push({ ...choice, result: result.assessment, endedAt, distantPoints });
      next = nextChoice(config, history);
      if (!next) break;
      const { path } = stack.use(await node.folders.scratch());
      result.copies = files.map((file) => join(path, basename(file)));
      await copyFiles(files, result.copies);
    }

    // Only nutpie gives up, and Stan's sampler follows it, so some attempt has finished.
    const kept = finished.at(-1) as Finished;
    if (kept.copies.length > 0) await copyFiles(kept.copies, kept.draws.files);
    const disagreement = kept.assessment?.disagreement ?? unexploredModeWarning(finished);
    return {
      ...kept.draws,
      sampler: kept.choice.sampler,
      attempts,
      disagreement,
      flags: flagsOfAttempts(attempts),
    };
  }

  return (run, withHost, request) => {
    const hasParameters = Object.keys(run.program.parameters).length > 0;
    const choice = fixedChoice(run.config, hasParameters) ?? resumedChoice(run, request);
    return choice ? withHost((host) => fitOnce(run, host, request, choice)) : fitByPlan(run, withHost, request);
  };
}

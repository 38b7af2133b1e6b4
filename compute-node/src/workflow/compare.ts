import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { type DensityCheck, RUN_ASSETS, type Run } from "../../../src/protocol/runs.ts";
import type { Comparison, Metric, RankedRun } from "../../../src/protocol/workflow.ts";
import type { Job } from "../service.ts";
import { checkTrainingDensity } from "../stan/loo/density.ts";
import type { StanServices } from "../stan/stan-services.ts";
import { type Contender, rank } from "./ranking.ts";

const NOTE_CHARACTERS = 120;

const significant = (value: number): number => Number(value.toPrecision(6));

function scored({ run_id, score, statistics: { loo }, notes }: Run, metric: Metric) {
  const figures = metric === "nlpd" ? { nlpd: score?.nlpd, se: score?.nlpd_se } : { elpd: loo?.elpd, se: loo?.se };
  return { run_id, ...figures, se: figures.se ?? null, notes: notes?.slice(0, NOTE_CHARACTERS).toWellFormed() };
}

/** Probing takes time, and a run is often compared many times. */
const densityChecks = new LRUCache<string, DensityCheck>({ max: 1000 });

async function densityOnTraining(stan: StanServices, job: Job, run: Run): Promise<DensityCheck> {
  const key = `${job.user}/${run.run_id}`;
  const check =
    densityChecks.get(key) ?? (await checkTrainingDensity(stan, job, await stan.runs.open(job.user, run, job.signal)));
  densityChecks.set(key, check);
  return check;
}

async function reasonToSetApart(stan: StanServices, job: Job, run: Run, metric: Metric): Promise<string | undefined> {
  const { converged, loo } = run.statistics;
  if (converged === null) return `The ${run.config.method} method has no convergence check. Fit it with NUTS.`;
  if (!converged) return "It did not converge: get_run has the flags.";
  const check = run.density_check ?? (await densityOnTraining(stan, job, run));
  if (check.status === "failed") {
    return `It failed the density check. ${check.reason} Look for a missing Jacobian or a dropped constant.`;
  }
  if (check.status === "not_checked") return `Its density could not be checked. ${check.reason}`;
  if (metric === "loo" && loo?.n_high_k) {
    return `Pareto k is high for ${loo.n_high_k} of its rows (at most ${loo.max_k}), so its LOO is unreliable.`;
  }
  return undefined;
}

async function readDoubles(path: string): Promise<Float64Array> {
  return new Float64Array(Uint8Array.from(await readFile(path)).buffer);
}

async function contender(stan: StanServices, job: Job, run: Run, metric: Metric): Promise<Contender & { run: Run }> {
  const store = stan.runs;
  if (metric === "loo") {
    const { folder } = await store.open(job.user, run, job.signal);
    return { run, shares: await readDoubles(join(folder, RUN_ASSETS.looRows)), mcse: run.statistics.loo?.mcse ?? 0 };
  }
  const densities = await readDoubles(store.heldOutRowsPath(job.user, run.run_id)).catch((error) => {
    if (error.code !== "ENOENT") throw error;
    throw new FermiacError(
      "not_comparable",
      `The node no longer has the scores of ${run.run_id}.`,
      "Evaluate it again.",
    );
  });
  const entries = densities.length * run.responses.length;
  return { run, shares: densities.map((density) => -density / entries), mcse: run.score?.nlpd_mcse ?? 0 };
}

function conclusion([best, ...others]: RankedRun[], metric: Metric): string {
  if (!best) return "No run can be ranked: see set_apart.";
  if (others.length === 0) return `Only ${best.run_id} can be ranked: see set_apart.`;
  const lead = `${best.run_id} has the ${metric === "nlpd" ? "lowest held-out NLPD" : "highest LOO ELPD"}`;
  const tied = others.filter(({ verdict }) => verdict === "indistinguishable").map(({ run_id }) => run_id);
  return tied.length === 0
    ? `${lead}, by more than two paired standard errors.`
    : `${lead}, but the data cannot tell it from ${tied.join(", ")}. Prefer the simplest of them.`;
}

export async function compare(stan: StanServices, job: Job, metric: Metric, runs: Run[]): Promise<Comparison> {
  const set_apart: Comparison["set_apart"] = [];
  const contenders: (Contender & { run: Run })[] = [];
  for (const run of runs) {
    const reason = await reasonToSetApart(stan, job, run, metric);
    if (reason) set_apart.push({ ...scored(run, metric), reason });
    else contenders.push(await contender(stan, job, run, metric));
  }
  if (new Set(contenders.map(({ shares }) => shares.length)).size > 1) {
    const counts = contenders.map(({ run, shares }) => `${run.run_id} has ${shares.length}`).join(", ");
    throw new FermiacError(
      "different_data",
      `The runs score different numbers of rows: ${counts}.`,
      "Fit them to the same rows.",
    );
  }
  const ranking = rank(contenders, metric === "nlpd" ? "lower" : "higher").map(([{ run }, standing]) => ({
    ...scored(run, metric),
    diff: significant(standing.diff),
    diff_se: standing.diff_se && significant(standing.diff_se),
    diff_mcse: significant(standing.diff_mcse),
    verdict: standing.verdict,
  }));
  return { metric, message: conclusion(ranking, metric), ranking, set_apart };
}

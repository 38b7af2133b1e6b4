import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { type DensityCheck, RUN_ASSETS, type Run } from "../../../src/protocol/runs.ts";
import { foldTrouble, HELD_OUT_ASSET, heldOutRowsSchema } from "../../../src/protocol/validation.ts";
import type { Comparison, Metric } from "../../../src/protocol/workflow.ts";
import type { Job } from "../service.ts";
import { checkStoredRun } from "../stan/loo/density.ts";
import { doublesOf } from "../stan/numbers.ts";
import type { StanServices } from "../stan/stan-services.ts";
import { conclusion, thresholdFor } from "./conclusion.ts";
import { type RowScores, rank } from "./ranking.ts";

const NOTE_CHARACTERS = 120;

type ComparedRun = RowScores & { run: Run };

const significant = (value: number): number => Number(value.toPrecision(6));

function scored({ run_id, score, statistics: { loo }, notes }: Run, metric: Metric) {
  const figures = metric === "nlpd" ? { nlpd: score?.nlpd, se: score?.nlpd_se } : { elpd: loo?.elpd, se: loo?.se };
  return { run_id, ...figures, se: figures.se ?? null, notes: notes?.slice(0, NOTE_CHARACTERS).toWellFormed() };
}

/** Density checks by user and run. Each takes time, and a run is often compared many times. */
const densityChecks = new LRUCache<string, DensityCheck>({ max: 1000 });

async function densityCheckOf(stan: StanServices, job: Job, run: Run): Promise<DensityCheck> {
  const key = `${job.user}/${run.run_id}`;
  const known = run.density_check ?? densityChecks.get(key);
  const check = known ?? (await checkStoredRun(stan, job, await stan.runs.open(job.user, run, job.signal)));
  densityChecks.set(key, check);
  return check;
}

async function reasonToSetApart(stan: StanServices, job: Job, run: Run, metric: Metric): Promise<string | undefined> {
  const { converged, loo, no_loo } = run.statistics;
  if (metric === "loo" && !loo) return `It has no LOO. ${no_loo ?? ""}`.trim();
  if (converged === null) return `The ${run.config.method} method has no convergence check. Fit it with NUTS.`;
  if (!converged) return "It did not converge: get_run has the flags.";
  const trouble = run.validation && foldTrouble(run.validation);
  if (trouble) return trouble;
  const check = await densityCheckOf(stan, job, run);
  if (check.status === "failed") {
    return `It failed the density check. ${check.reason} Look for a missing Jacobian or a dropped constant.`;
  }
  if (check.status === "not_checked" && !loo?.comparable) return `Its density could not be checked. ${check.reason}`;
  if (metric === "nlpd" || !loo?.n_high_k) return undefined;
  const validation = loo.by_group ? '{"group": COLUMN}' : '{"folds": 10}';
  return (
    `Pareto k is high for ${loo.n_high_k} of its rows (at most ${loo.max_k}), so its LOO is unreliable. ` +
    `Compare the models with fit_and_evaluate and validation ${validation}.`
  );
}

const readDoubles = (path: string): Promise<Float64Array> => readFile(path).then(doublesOf);

async function heldOutRows(
  stan: StanServices,
  job: Job,
  run: Run,
): Promise<{ lpd: ArrayLike<number>; unit?: number[] }> {
  if (run.validation) {
    const { folder } = await stan.runs.open(job.user, run, job.signal);
    return heldOutRowsSchema.parse(JSON.parse(await readFile(join(folder, HELD_OUT_ASSET), "utf8")));
  }
  const lpd = await readDoubles(stan.runs.heldOutRowsPath(job.user, run.run_id)).catch((error) => {
    if (error.code !== "ENOENT") throw error;
    throw new FermiacError(
      "not_comparable",
      `The node no longer has the scores of ${run.run_id}.`,
      "Evaluate it again.",
    );
  });
  return { lpd };
}

async function readRowScores(stan: StanServices, job: Job, run: Run, metric: Metric): Promise<ComparedRun> {
  if (metric === "loo") {
    const { folder } = await stan.runs.open(job.user, run, job.signal);
    return { run, shares: await readDoubles(join(folder, RUN_ASSETS.looRows)), mcse: run.statistics.loo?.mcse ?? 0 };
  }
  const { lpd, unit } = await heldOutRows(stan, job, run);
  const entries = lpd.length * run.responses.length;
  const shares = Float64Array.from(lpd, (density) => -density / entries);
  return { run, shares, unitOf: unit, mcse: run.score?.nlpd_mcse ?? 0 };
}

export async function compare(stan: StanServices, job: Job, metric: Metric, runs: Run[]): Promise<Comparison> {
  const set_apart: Comparison["set_apart"] = [];
  const compared: ComparedRun[] = [];
  for (const run of runs) {
    const reason = await reasonToSetApart(stan, job, run, metric);
    if (reason) set_apart.push({ ...scored(run, metric), reason });
    else compared.push(await readRowScores(stan, job, run, metric));
  }
  const bySize = [...Map.groupBy(compared, ({ shares }) => shares.length).values()];
  const [ranked = [], ...others] = bySize.sort((a, b) => b.length - a.length);
  for (const { run, shares } of others.flat()) {
    const reason = `Its LOO leaves out ${shares.length} rows or groups, and that of the ranked runs ${ranked[0]?.shares.length}.`;
    set_apart.push({ ...scored(run, metric), reason: `${reason} Give log_lik the same entries in every model.` });
  }
  const [first] = ranked;
  if (!first) return { metric, message: "No run can be ranked: see set_apart.", ranking: [], set_apart };

  const threshold = thresholdFor(first.run, metric, first.shares.length);
  const ranking = rank(ranked, metric === "nlpd" ? "lower" : "higher", threshold).map(([{ run }, difference]) => ({
    ...scored(run, metric),
    diff: significant(difference.diff),
    diff_se: difference.diff_se && significant(difference.diff_se),
    diff_mcse: significant(difference.diff_mcse),
    verdict: difference.verdict,
  }));
  return { metric, message: conclusion(ranking, first.run, metric, first.shares.length), ranking, set_apart };
}

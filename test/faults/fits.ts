// Fits for fault tests: each has its own seed, so none joins another.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { eventually } from "../support/product.ts";

export const DATASET = "benchmarks/regression_1d";

const REGRESSION = readFileSync(new URL("../../examples/models/regression.stan", import.meta.url), "utf8");

let nextSeed = 1;

export const newFit = () => {
  const seed = nextSeed++;
  return { stan_code: REGRESSION, dataset: DATASET, config: { seed }, notes: `fit ${seed}` };
};

/** Samples until it is stopped. */
export const ENDLESS = {
  stan_code: "parameters { vector[2000] z; } model { z ~ cauchy(0, 1); }",
  config: { iter_warmup: 100_000, iter_sampling: 10 },
};

const post = async (user, tool, args) =>
  (await user.fetch(`/v1/tools/${tool}`, { method: "POST", body: JSON.stringify(args) })).json();

/** A call over REST. It returns once any job has ended. */
export async function rest(user, tool, args = {}) {
  const result = await post(user, tool, args);
  return result.status === "running" ? resultOf(user, result.job_id) : result;
}

export const resultOf = (user, job_id) => rest(user, "wait_job", { job_id });

export const runningJobs = async (user) =>
  (await rest(user, "list_jobs")).jobs.filter(({ status }) => status === "running");

/** Makes a call whose answer may never come, and returns its job's id. The job must be unable to end by itself. */
export async function begin(user, tool, args) {
  const before = new Set((await runningJobs(user)).map(({ job_id }) => job_id));
  post(user, tool, args).catch(() => {});
  return (await eventually(async () => (await runningJobs(user)).find(({ job_id }) => !before.has(job_id)))).job_id;
}

/** The job has one score, in the history once, and its assets are in R2. */
export async function expectOneResult(user, jobId, fit) {
  const result = await resultOf(user, jobId);
  expect(result).toMatchObject({ status: "ok", nlpd: expect.any(Number) });
  const { entries } = await rest(user, "get_run_history", { dataset: DATASET });
  expect(entries.filter(({ notes }) => notes === fit.notes)).toMatchObject([
    { run_id: result.run_id, nlpd: result.nlpd },
  ]);
  expect((await (await fetch(result.samples_url)).bytes()).length).toBeGreaterThan(100_000);
  return result;
}

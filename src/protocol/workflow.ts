// Comparing runs, and predicting from them.
import { z } from "zod";
import { dataArgumentSchema, datasetRefSchema } from "./datasets.ts";
import { runSchema } from "./runs.ts";
import { dataFileSchema } from "./stan.ts";
import { defineTask } from "./tasks.ts";

export const metricSchema = z.enum(["nlpd", "loo"]);
export type Metric = z.infer<typeof metricSchema>;

const scoredRunSchema = z.object({
  run_id: z.string(),
  /** One of these two, by the metric. */
  nlpd: z.number().optional(),
  elpd: z.number().optional(),
  se: z.number().nullable(),
  notes: z.string().optional(),
});

const rankedRunSchema = scoredRunSchema.extend({
  /** This run's score minus the best run's. */
  diff: z.number(),
  diff_se: z.number().nullable(),
  diff_mcse: z.number(),
  verdict: z.enum(["best", "worse", "indistinguishable"]),
});
export type RankedRun = z.infer<typeof rankedRunSchema>;

export const comparisonSchema = z.object({
  metric: metricSchema,
  message: z.string(),
  ranking: z.array(rankedRunSchema),
  set_apart: z.array(scoredRunSchema.extend({ reason: z.string() })),
});
export type Comparison = z.infer<typeof comparisonSchema>;

export const compareTask = defineTask({
  kind: "workflow.compare",
  args: z.object({ metric: metricSchema, runs: z.array(runSchema) }),
  result: comparisonSchema,
  durable: false,
});

const predictArgsSchema = z.object({
  run: runSchema,
  data: dataArgumentSchema,
  dataFile: dataFileSchema.optional(),
  /** The new rows. */
  dataset: datasetRefSchema.optional(),
  newLevels: z.boolean().optional(),
  code: z.string().optional(),
});
export type PredictArgs = z.infer<typeof predictArgsSchema>;

export const predictTask = defineTask({
  kind: "workflow.predict",
  args: predictArgsSchema,
  result: runSchema,
  durable: true,
});

/** It cannot climb out of its folder. */
const bundlePathSchema = z.string().regex(/^(\w+\/)?\w[\w.-]*$/);

/** What `fermiac download` writes: texts as they are, and the rest from their links. */
export const bundleSchema = z.object({
  texts: z.record(bundlePathSchema, z.string()),
  files: z.array(z.object({ path: bundlePathSchema, url: z.string(), bytes: z.number() })),
});
export type Bundle = z.infer<typeof bundleSchema>;

export const STAN_LINES = {
  logLik: "generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu[n], sigma); }",
  replicate: (variable: string) => `generated quantities { array[N] real ${variable} = normal_rng(mu, sigma); }`,
  predict:
    "data { int<lower=0> N_test; vector[N_test] x_test; } " +
    "generated quantities { array[N_test] real y_pred = normal_rng(alpha + beta * x_test, sigma); }",
};

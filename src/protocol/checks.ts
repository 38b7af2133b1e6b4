// Checking a run's predictions against the data, and its posterior against its priors.
import { z } from "zod";
import { runSchema } from "./runs.ts";
import { statisticSchema } from "./statistics.ts";
import { defineTask } from "./tasks.ts";

export const variableNameSchema = z.string().regex(/^[A-Za-z]\w{0,199}$/, "use the name of a whole Stan variable");

/** `replicated` is the median over replicated data sets, and `p_value` the share of them above the observed value. */
const featureSchema = z.object({
  observed: statisticSchema.optional(),
  replicated: statisticSchema,
  replicated_q5: statisticSchema,
  replicated_q95: statisticSchema,
  p_value: z.number().optional(),
});

const groupSchema = z.object({
  group: z.string(),
  n: z.number(),
  ...featureSchema.shape,
  rmse: featureSchema.optional(),
});

/** The column that was asked for, or else the worst of `n_columns`. `p_value` allows for every look that was taken. */
const bySchema = z.object({
  column: z.string(),
  p_value: z.number(),
  n_columns: z.number(),
  /** What the groups' numbers are: the mean, or the share of a category. */
  quantity: z.string(),
  n_groups: z.number(),
  groups: z.array(groupSchema),
});

export const predictiveCheckSchema = z.object({
  n_values: z.number(),
  n_draws: z.number(),
  misfits: z.array(z.string()),
  statistics: z.record(z.string(), featureSchema),
  coverage: z.record(z.string(), featureSchema).optional(),
  pit: z.object({ share_by_tenth: z.array(z.number()), p_value: z.number() }).optional(),
  by: bySchema.optional(),
  /** The share of each category. */
  categories: z.record(z.string(), featureSchema).optional(),
  /** For each category, its share among the rows that were given about the chance `predicted`. */
  calibration: z
    .record(z.string(), z.array(z.object({ predicted: z.number(), n: z.number(), ...featureSchema.shape })))
    .optional(),
  /** `kaplan_meier` has the share of values above each time. */
  censoring: z
    .object({
      n_censored: z.number(),
      kaplan_meier: z.array(z.object({ time: z.number(), ...featureSchema.shape })),
    })
    .optional(),
});
export type PredictiveCheck = z.infer<typeof predictiveCheckSchema>;

const outcomeSchema = z.object({
  run_id: z.string(),
  /** `inconclusive`: there was nothing to compare with, or the run did not converge. */
  verdict: z.enum(["passed", "failed", "inconclusive"]),
  message: z.string(),
  plot_url: z.string(),
});
export type CheckOutcome = z.infer<typeof outcomeSchema>;

export const predictionsResultSchema = z.object({
  ...outcomeSchema.shape,
  variable: z.string(),
  /** The data that the variable was compared with, if there is any. */
  observed: z.string().nullable(),
  held_out: z.boolean(),
  ...predictiveCheckSchema.shape,
});

/** A PNG in base64, and what the run's report calls the check. */
const keptShape = { plot: z.string(), title: z.string() };

const predictionsArgsSchema = z.object({
  run: runSchema,
  variable: z.string().optional(),
  observed: z.string().optional(),
  by: z.string().optional(),
  held_out: z.boolean().optional(),
});
export type PredictionsArgs = z.infer<typeof predictionsArgsSchema>;

export const checkPredictionsTask = defineTask({
  kind: "workflow.check",
  args: predictionsArgsSchema,
  result: predictionsResultSchema.extend(keptShape),
  durable: false,
});

export const DIAGNOSES = ["prior-data conflict", "strong prior / weak likelihood", "none"] as const;

/** `prior` and `likelihood` say how far the posterior moves when each is raised to a power. */
export const sensitivitySchema = z.object({
  label: z.string().optional(),
  prior: z.number(),
  likelihood: z.number(),
  diagnosis: z.enum(DIAGNOSES),
});

/** A cell's posterior mean with the prior, and with the likelihood, raised to each of `powers`. */
export const scaledMeansSchema = z.object({
  powers: z.array(z.number()),
  means: z.record(z.string(), z.object({ prior: z.array(statisticSchema), likelihood: z.array(statisticSchema) })),
});

export const priorsResultSchema = z.object({
  ...outcomeSchema.shape,
  conflicts: z.array(z.string()),
  weakly_informed: z.array(z.string()),
  /** A sentence on each variable in those two lists, with what to try. */
  findings: z.array(z.string()),
  /** By cell, the most sensitive to the prior first. */
  parameters: z.record(z.string(), sensitivitySchema),
  /** How many cells of each variable are not listed. */
  parameters_omitted: z.record(z.string(), z.number()).optional(),
  scaled: scaledMeansSchema,
  /** The statements that were taken for each part of the model. */
  terms: z.object({ prior: z.array(z.string()), likelihood: z.array(z.string()), not_scaled: z.array(z.string()) }),
});

const priorsArgsSchema = z.object({ run: runSchema, variables: z.array(z.string()).optional() });
export type PriorsArgs = z.infer<typeof priorsArgsSchema>;

export const checkPriorsTask = defineTask({
  kind: "workflow.check_priors",
  args: priorsArgsSchema,
  result: priorsResultSchema.extend(keptShape),
  durable: false,
});

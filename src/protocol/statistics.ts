// What is computed from a run's draws.
import { z } from "zod";

/** JSON has no NaN or infinity, so they travel as text. */
export const statisticSchema = z.union([z.number(), z.enum(["NaN", "Infinity", "-Infinity"])]);
export type Statistic = z.infer<typeof statisticSchema>;

const cellSummarySchema = z.object({
  /** The level or design column that its index stands for. Those of several indices are joined by commas. */
  label: z.string().optional(),
  /** In a prediction, the new row that it is for. */
  inputs: z.record(z.string(), z.unknown()).optional(),
  mean: statisticSchema,
  sd: statisticSchema,
  q5: statisticSchema,
  q50: statisticSchema,
  q95: statisticSchema,
  /** The central interval, when `get_run` was given its mass. */
  lower: statisticSchema.optional(),
  upper: statisticSchema.optional(),
});

export const summarySchema = z.object({
  /** By cell, such as `beta[1]`. */
  param_summary: z.record(z.string(), cellSummarySchema),
  /** How many cells of each variable did not fit. Absent when all did. */
  param_summary_omitted: z.record(z.string(), z.number()).optional(),
});
export type Summary = z.infer<typeof summarySchema>;

const chainDiagnosticsSchema = z.object({
  chain: z.number(),
  n_divergences: z.number(),
  n_max_treedepth: z.number(),
  e_bfmi: statisticSchema,
  step_size: statisticSchema,
  mean_accept_stat: statisticSchema,
});

const cellDiagnosticsSchema = z.object({
  name: z.string(),
  label: z.string().optional(),
  r_hat: statisticSchema,
  ess_bulk: statisticSchema,
  ess_tail: statisticSchema,
});

const samplerDiagnosticsSchema = z.object({
  per_chain: z.array(chainDiagnosticsSchema),
  worst_parameters: z.array(cellDiagnosticsSchema),
  /** Each says what is wrong, where, and what to try next. */
  flags: z.array(z.string()),
});

/** The numbers are null when there is nothing to diagnose: another method than NUTS, or no parameters. */
export const diagnosticsSchema = z.object({
  r_hat_max: statisticSchema.nullable(),
  n_divergences: z.number().nullable(),
  ess_bulk_min: statisticSchema.nullable(),
  ess_tail_min: statisticSchema.nullable(),
  converged: z.boolean().nullable(),
  sampler_diagnostics: samplerDiagnosticsSchema,
});

const looSchema = z.object({
  elpd: z.number(),
  se: z.number(),
  p_loo: z.number(),
  n_high_k: z.number(),
  /** The Monte Carlo error of `elpd`. */
  mcse: z.number(),
  max_k: statisticSchema,
  // Runs of version 0.1 lack the rest.
  /** How many rows or groups were left out, one at a time. */
  n: z.number().optional(),
  /** Rows whose high Pareto k was repaired. They do not count in `n_high_k`. */
  n_moment_matched: z.number().optional(),
  /** False unless `log_lik` is known to be a density of the response. */
  comparable: z.boolean().optional(),
  /** `log_lik` has other entries than one for each row. */
  by_group: z.boolean().optional(),
  /** The column by which the rows are in time order. */
  time_column: z.string().optional(),
});

export const runStatisticsSchema = z.object({
  ...summarySchema.shape,
  ...diagnosticsSchema.shape,
  loo: looSchema.optional(),
  /** Why a program that has `log_lik` has no `loo`. */
  no_loo: z.string().optional(),
});
export type RunStatistics = z.infer<typeof runStatisticsSchema>;

export const heldOutScoreSchema = z.object({
  nlpd: z.number(),
  /** Null for a single row. */
  nlpd_se: z.number().nullable(),
  /** The Monte Carlo error of `nlpd`. */
  nlpd_mcse: z.number(),
});
export type HeldOutScore = z.infer<typeof heldOutScoreSchema>;

/** The run asset from which the report draws its trace and rank plots. */
export const TRACES_ASSET = "traces.json";

export const tracesSchema = z.object({
  version: z.literal(1),
  /** How many draws apart the points of a trace are. */
  step: z.number(),
  /** `draws` and `ranks` (counts in equal bins) have one list for each chain. */
  cells: z.array(
    z.object({
      name: z.string(),
      label: z.string().optional(),
      draws: z.array(z.array(z.number())),
      ranks: z.array(z.array(z.number())),
    }),
  ),
});
export type Traces = z.infer<typeof tracesSchema>;

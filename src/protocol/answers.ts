// Questions put to a run's draws: summaries by name, expressions and effects.
import { z } from "zod";
import { runSchema } from "./runs.ts";
import { runStatisticsSchema, statisticSchema, summarySchema } from "./statistics.ts";
import { defineTask } from "./tasks.ts";

/** The mass between `q5` and `q95`. */
export const DEFAULT_PROB = 0.9;
export const probSchema = z.number().gt(0).lt(1);

const estimateSchema = z.object({
  mean: statisticSchema,
  sd: statisticSchema,
  lower: statisticSchema,
  upper: statisticSchema,
  p_positive: z.number(),
});
export type Estimate = z.infer<typeof estimateSchema>;

/** An expression with several cells has an entry for each, such as `gap[2]`. */
export const expressionsSchema = z.record(z.string(), estimateSchema.extend({ label: z.string().optional() }));
export type Expressions = z.infer<typeof expressionsSchema>;

const summariseArgsSchema = z.object({
  run: runSchema,
  variables: z.array(z.string()),
  expressions: z.record(z.string(), z.string()).optional(),
  prob: probSchema.optional(),
});
export type SummariseArgs = z.infer<typeof summariseArgsSchema>;

export const summariseTask = defineTask({
  kind: "stan.summarise",
  args: summariseArgsSchema,
  result: z.object({
    summary: summarySchema.optional(),
    expressions: expressionsSchema.optional(),
    prob: probSchema.optional(),
    /** For a run that was stored without labels: the parts of its record that gain them. */
    labelled: z
      .object({
        dims: runSchema.shape.dims,
        statistics: runStatisticsSchema.pick({ param_summary: true, sampler_diagnostics: true }),
      })
      .optional(),
  }),
  durable: false,
});

/** The most values of `over` in one result, which with their contrasts fill the size limit. */
export const MOST_EFFECT_ROWS = 50;

export const effectValueSchema = z.union([z.number(), z.string().max(300), z.boolean()]);
export type EffectValue = z.infer<typeof effectValueSchema>;

const effectPlaceSchema = z.object({
  value: effectValueSchema,
  /** The level or the range of the column `by`. */
  by: effectValueSchema.optional(),
  /** Which of a row's cells, when the variable has several, such as the probability of each category. */
  index: z.number().optional(),
  label: z.string().optional(),
});
const contrastSchema = effectPlaceSchema.extend({ versus: effectValueSchema, ...estimateSchema.shape });

export const effectsSchema = z.object({
  run_id: z.string(),
  variable: z.string(),
  over: z.string(),
  by: z.string().optional(),
  prob: z.number(),
  n_rows: z.number(),
  message: z.string(),
  rows: z.array(effectPlaceSchema.extend(estimateSchema.omit({ p_positive: true }).shape)),
  contrasts: z.array(contrastSchema),
  /** How much greater the contrast is in one group than in `by_versus`. */
  by_contrasts: z.array(contrastSchema.extend({ by_versus: effectValueSchema.optional() })).optional(),
  plot_url: z.string(),
});
export type Effects = z.infer<typeof effectsSchema>;

const effectsArgsSchema = z.object({
  run: runSchema,
  variable: z.string(),
  over: z.string(),
  values: z.array(effectValueSchema).optional(),
  by: z.string().optional(),
  prob: probSchema.optional(),
});
export type EffectsArgs = z.infer<typeof effectsArgsSchema>;

export const effectsTask = defineTask({
  kind: "workflow.effects",
  args: effectsArgsSchema,
  /** `plot` is a PNG in base64. */
  result: effectsSchema.extend({ plot: z.string() }),
  durable: false,
});

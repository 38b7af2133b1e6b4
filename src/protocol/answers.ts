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

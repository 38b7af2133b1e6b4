import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const ENGINES = ["cmdstan", "stanli"] as const;
export type EngineName = (typeof ENGINES)[number];
/** Each run on the checked engine is compared with the reference engine, and made again there if they disagree. */
export const [REFERENCE_ENGINE, CHECKED_ENGINE] = ENGINES;

export const SAMPLERS = ["stan", "nutpie"] as const;
export type SamplerName = (typeof SAMPLERS)[number];

/** Stan's defaults. A config leaves these out unless the caller set them, since `auto` then makes no choice of its own. */
export const STAN_TUNING = { iter_warmup: 1000, adapt_delta: 0.8, max_treedepth: 10, metric: "diag_e" } as const;
const LEAST_NUTPIE_WARMUP = 10;

const metricSchema = z.enum(["diag_e", "dense_e", "unit_e"]);
const initialValues = z.record(z.string(), z.unknown());

/** The `config` argument, with CmdStanPy's names. */
export const stanConfigSchema = z
  .strictObject({
    chains: z.int().min(1).max(LIMITS.chains).default(4),
    iter_warmup: z.int().min(0).max(LIMITS.iterations).optional(),
    iter_sampling: z.int().min(1).max(LIMITS.iterations).default(1000),
    seed: z.int().min(0).max(0xffff_ffff).default(42),
    adapt_delta: z.number().gt(0).lt(1).optional(),
    max_treedepth: z.int().min(1).max(30).optional(),
    thin: z.int().min(1).max(LIMITS.iterations).default(1),
    inits: z
      .union([z.number().min(0), initialValues, z.array(initialValues)])
      .optional()
      .describe("A radius, parameter values, or a list of values with one entry a chain"),
    metric: metricSchema.optional(),
    max_runtime_sec: z.number().positive().default(900),
    method: z.enum(["nuts", "optimize", "laplace", "pathfinder"]).default("nuts"),
    engine: z.enum(["auto", ...ENGINES]).default("auto"),
    sampler: z
      .enum(["auto", ...SAMPLERS])
      .default("auto")
      .describe("auto retries until converged, unless you set a tuning option"),
    threads_per_chain: z.int().min(1).optional(),
  })
  .refine(({ inits, chains }) => !Array.isArray(inits) || inits.length === chains, {
    path: ["inits"],
    message: "A list of inits needs one entry for each chain",
  })
  .refine(
    ({ sampler, method, metric, iter_warmup = LEAST_NUTPIE_WARMUP }) =>
      sampler !== "nutpie" || (method === "nuts" && metric !== "unit_e" && iter_warmup >= LEAST_NUTPIE_WARMUP),
    {
      path: ["sampler"],
      message: `nutpie needs the method nuts, a metric other than unit_e, and an iter_warmup of ${LEAST_NUTPIE_WARMUP} or more`,
    },
  );

export type StanConfig = z.output<typeof stanConfigSchema>;

export const DEFAULT_STAN_CONFIG: StanConfig = stanConfigSchema.parse({});

const samplerSettingsSchema = z.object({
  iter_warmup: z.number(),
  iter_sampling: z.number(),
  thin: z.number(),
  adapt_delta: z.number(),
  max_treedepth: z.number(),
  /** Absent when nutpie chose its own. */
  metric: metricSchema.optional(),
});
export type SamplerSettings = z.infer<typeof samplerSettingsSchema>;

export const attemptSchema = z.object({
  sampler: z.enum(SAMPLERS),
  settings: samplerSettingsSchema,
  seconds: z.number(),
  outcome: z.enum([
    ...([
      "converged",
      "diverged",
      "too_short",
      "stuck",
      "several_modes",
      "disagreed",
      "crashed",
      "out_of_time",
    ] as const),
    // Its chains converged, but a search from other starts found high density far from them.
    "other_mode_seen",
    // It made draws, and no other attempt could have followed.
    "finished",
  ]),
});
export type AttemptRecord = z.infer<typeof attemptSchema>;

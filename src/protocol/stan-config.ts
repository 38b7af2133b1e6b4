import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const ENGINES = ["cmdstan", "stanli"] as const;
export type EngineName = (typeof ENGINES)[number];
/** Each run on the second is checked against the first, and made again on it if they disagree. */
export const [REFERENCE_ENGINE, CHECKED_ENGINE] = ENGINES;

const initialValues = z.record(z.string(), z.unknown());

/** The `config` argument, with CmdStanPy's names. */
export const stanConfigSchema = z
  .strictObject({
    chains: z.int().min(1).max(LIMITS.chains).default(4),
    iter_warmup: z.int().min(0).max(LIMITS.iterations).default(1000),
    iter_sampling: z.int().min(1).max(LIMITS.iterations).default(1000),
    seed: z.int().min(0).max(0xffff_ffff).default(42),
    adapt_delta: z.number().gt(0).lt(1).default(0.8),
    max_treedepth: z.int().min(1).max(30).default(10),
    thin: z.int().min(1).max(LIMITS.iterations).default(1),
    inits: z
      .union([z.number().min(0), initialValues, z.array(initialValues)])
      .optional()
      .describe("A radius, parameter values, or a list of values with one entry a chain"),
    metric: z.enum(["diag_e", "dense_e", "unit_e"]).default("diag_e"),
    max_runtime_sec: z.number().positive().default(900),
    method: z.enum(["nuts", "optimize", "laplace", "pathfinder"]).default("nuts"),
    engine: z.enum(["auto", ...ENGINES]).default("auto"),
  })
  .refine(({ inits, chains }) => !Array.isArray(inits) || inits.length === chains, {
    path: ["inits"],
    message: "A list of inits needs one entry for each chain",
  });

export type StanConfig = z.output<typeof stanConfigSchema>;

export const DEFAULT_STAN_CONFIG: StanConfig = stanConfigSchema.parse({});

// A run as the Hub stores it, and the names of its assets in the run folder and under its R2 prefix.
import { z } from "zod";
import { codingSchema, columnsArgumentSchema, dataArgumentSchema, datasetRefSchema } from "./datasets.ts";
import { errorResultSchema } from "./errors.ts";
import { nameSchema, runIdSchema, runPrefix } from "./names.ts";
import { attemptSchema, ENGINES, SAMPLERS, stanConfigSchema } from "./stan-config.ts";
import { heldOutScoreSchema, runStatisticsSchema } from "./statistics.ts";
import { defineQuestion } from "./tasks.ts";
import { validationSchema } from "./validation.ts";

export const RUN_VERSION = 1;

export const RUN_ASSETS = {
  model: "model.stan",
  logs: "logs.txt",
  /** Stan JSON of every variable but those bound to held-out labels. */
  data: "data.json",
  /** A `RunInputs`. */
  inputs: "inputs.json",
  /** In a prediction: Stan JSON of the values that took the place of labels which the caller left out. */
  standIns: "stand-ins.json",
  /** In a prediction: the inputs that the caller gave. */
  newRows: "new-rows.json",
  /** PSIS-LOO for each training row, when the run has `loo`. */
  looRows: "loo.f64",
  /** The folder of Stan CSV files. */
  samples: "samples",
} as const;

/** What it takes to bind the run's program again. It can be too large for a row of the Hub. */
export const runInputsSchema = z.object({
  version: z.literal(RUN_VERSION),
  columns: columnsArgumentSchema.optional(),
  data: dataArgumentSchema.optional(),
  coding: codingSchema,
});
export type RunInputs = z.infer<typeof runInputsSchema>;

export const densityCheckSchema = z.object({
  status: z.enum(["passed", "failed", "not_checked"]),
  /** `proof`: the form of the program settles it. `numerical`: entries were summed or integrated. */
  method: z.enum(["proof", "numerical"]),
  reason: z.string().optional(),
  /** The row at fault, from 1, and what its entry totals. Neither comes from the real labels. */
  row: z.number().optional(),
  total: z.number().optional(),
});
export type DensityCheck = z.infer<typeof densityCheckSchema>;

const runBaseSchema = z.object({
  version: z.literal(RUN_VERSION),
  run_id: runIdSchema,
  kind: z.enum(["sample", "evaluation", "prediction"]),
  /** ISO 8601. */
  created_at: z.string(),
  dataset: datasetRefSchema.nullable(),
  /** The run folder on the node that made it. */
  samples_path: z.string(),
  /** Paths within the run folder, each also in R2. */
  assets: z.array(z.string()),
  /** The R2 keys of those that are stored once for several runs, and not under this run's prefix. */
  shared_assets: z.record(z.string(), z.string()).optional(),
  notes: z.string().optional(),
  rationale: z.string().optional(),
});

export const runSchema = runBaseSchema.extend({
  /** The run whose draws a prediction used. */
  parent_run_id: runIdSchema.optional(),
  config: stanConfigSchema,
  engine: z.enum(ENGINES),
  engine_reason: z.string(),
  compile_cached: z.boolean(),
  /** What made the draws. Runs of version 0.1 lack these two, and so do predictions. */
  sampler: z.enum(SAMPLERS).optional(),
  attempts: z.array(attemptSchema).optional(),
  /** Excludes the pass that scores the held-out rows, whose duration could reveal something of the labels. */
  runtime_sec: z.number(),
  /** Of Fermiac, CmdStan and stanli. */
  versions: z.record(z.string(), z.string()),
  n_train: z.number(),
  n_test: z.number(),
  /** The training rows that `drop_missing` left out. */
  n_dropped: z.number().optional(),
  /** The response columns. */
  responses: z.array(z.string()),
  /** Which column fed which variable. */
  bound_columns: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
  /** The variables that hold the training responses. */
  response_variables: z.array(z.string()),
  /** SHA-256 of their values, which `data` may have overridden. LOO compares only runs that agree on it. */
  response_digest: z.string().optional(),
  /** The first few levels of each coded column. `RunInputs` has them all. */
  levels: z.record(z.string(), z.array(z.string())),
  /** For each variable with labelled cells, the column or matrix that names each index. Release 0.1.0 lacks it. */
  dims: z.record(z.string(), z.array(z.string().nullable())).optional(),
  /** The variables of the `parameters` block. */
  parameters: z.array(z.string()),
  /** Every variable in the draws. */
  variables: z.array(z.string()),
  /** Variables that are computed from the labels, and so were never stored. */
  withheld: z.array(z.string()),
  warnings: z.array(z.string()),
  statistics: runStatisticsSchema,
  /** On the held-out rows for an evaluation. For a sample, on the training rows, if it has `loo`. */
  density_check: densityCheckSchema.optional(),
  score: heldOutScoreSchema.optional(),
  /** For a cross-validation. It has a `score` only if no fold failed. */
  validation: validationSchema.optional(),
});
export type Run = z.infer<typeof runSchema>;

/** A run that ended in an error keeps its program and its log. */
export const failedRunSchema = runBaseSchema.extend({ error: errorResultSchema });
export type FailedRun = z.infer<typeof failedRunSchema>;

/** The error code of a run that has become a failed one, because the engines disagreed on it. */
export const WITHDRAWN = "run_withdrawn";

export const engineCheckSchema = z.enum(["pending", "agreed", "disagreed", "not_needed", "not_checked"]);

/** What the Hub adds when it records a run. */
export interface RunPlace {
  /** The node that made the run, and that alone has its held-out scores by row. */
  node_id: string | null;
  /** For an evaluation: the version of the training and test rows, and its place in the history. */
  data_version?: string;
  iter?: number;
  improved?: boolean;
  /** Absent from a run that failed by itself, or that was made before there were checks. */
  engine_check?: z.infer<typeof engineCheckSchema>;
  replaced_by?: string;
}
export type RunRecord = Run & RunPlace;
export type StoredRun = (Run | FailedRun) & RunPlace;

export const sampleAssets = ({ assets }: Pick<Run, "assets">): string[] =>
  assets.filter((asset) => asset.startsWith(`${RUN_ASSETS.samples}/`));

export const assetKey = (user: string, run: Pick<Run, "run_id" | "shared_assets">, asset: string): string =>
  run.shared_assets?.[asset] ?? runPrefix(user, run.run_id) + asset;

/** The subject signed in a link to a run's zip: its R2 prefix and its shared assets' keys, one on each line. */
export const archiveContents = (user: string, run: Pick<Run, "run_id" | "shared_assets">): string =>
  [runPrefix(user, run.run_id), ...Object.values(run.shared_assets ?? {})].join("\n");

/** `heldBy` is a run that has already stored the object. If it is absent, the node must store it. */
const sharedAssetSchema = z.object({ key: z.string(), heldBy: runIdSchema.optional() });
export type SharedAsset = z.infer<typeof sharedAssetSchema>;

/** Where to keep an asset with this content. The object then lasts at least as long as the run. */
export const shareAssetQuestion = defineQuestion({
  name: "runs.share",
  params: z.object({ user: nameSchema, runId: runIdSchema, asset: z.string(), digest: z.string() }),
  answer: sharedAssetSchema,
});

/** Fails as `get_run` would for an unknown or failed run. */
export const findRunQuestion = defineQuestion({
  name: "runs.find",
  params: z.object({ user: nameSchema, runId: z.string() }),
  answer: runSchema,
});

/** Removes from R2 what was stored for a run that will never be reported. */
export const abandonRunQuestion = defineQuestion({
  name: "runs.abandon",
  params: z.object({ user: nameSchema, runId: runIdSchema }),
  answer: z.null(),
});

/** Tells the Hub where this node keeps run folders. */
export const resultsFolderQuestion = defineQuestion({
  name: "runs.folder",
  params: z.object({ path: z.string() }),
  answer: z.null(),
});

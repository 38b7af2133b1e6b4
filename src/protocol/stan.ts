import { z } from "zod";
import { columnsArgumentSchema, dataArgumentSchema, datasetRefSchema } from "./datasets.ts";
import { nameSchema, runIdSchema } from "./names.ts";
import { failedRunSchema, runSchema } from "./runs.ts";
import { stanConfigSchema } from "./stan-config.ts";
import { defineQuestion, defineTask } from "./tasks.ts";
import { validationArgumentSchema } from "./validation.ts";

export const LOG_LIK_EXAMPLE =
  "generated quantities { vector[N_test] log_lik; for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu_test[i], sigma); }";

export const LOG_LIK_HINT = `Give log_lik one entry for each test row and response: ${LOG_LIK_EXAMPLE}`;

export const LOG_LIK_CONTRACT =
  "For fit_and_evaluate, declare log_lik in generated quantities with one entry for each test row and response: " +
  `${LOG_LIK_EXAMPLE} Each entry must be the full log density of the response on its original scale (keep constants, ` +
  "add Jacobians), and may read earlier test labels but no later ones (none, in a forecast). The model block must not read test labels. " +
  "nlpd = -mean(log(mean over draws of exp(log_lik))); lower is better. For LOO from sample, log_lik covers the training rows.";

export const checkResultSchema = z.object({
  status: z.literal("ok"),
  has_log_lik: z.boolean(),
  log_lik_length_expr: z.string().nullable(),
  warnings: z.array(z.string()),
  /** With a dataset. */
  binds: z.boolean().optional(),
  bound_columns: runSchema.shape.bound_columns.optional(),
  levels: runSchema.shape.levels.optional(),
  n_dropped: z.number().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

export const DATA_FILE_BYTES = 200_000_000;

/** Stan JSON in R2, from `data_from`. */
export const dataFileSchema = z.object({ key: z.string(), sha256: z.string() });
export type DataFile = z.infer<typeof dataFileSchema>;

const modelInputSchema = z.object({
  code: z.string(),
  dataset: datasetRefSchema.optional(),
  columns: columnsArgumentSchema.optional(),
  data: dataArgumentSchema.optional(),
  dataFile: dataFileSchema.optional(),
  response: z.array(z.string()).optional(),
  drop_missing: z.boolean().optional(),
});
export type ModelInput = z.infer<typeof modelInputSchema>;

const checkArgsSchema = modelInputSchema.extend({ testDigest: z.string().optional() });
export type CheckArgs = z.infer<typeof checkArgsSchema>;

export const checkTask = defineTask({
  kind: "stan.check",
  args: checkArgsSchema,
  result: checkResultSchema,
  durable: false,
});

const sampleArgsSchema = modelInputSchema.extend({ config: stanConfigSchema });
export type SampleArgs = z.infer<typeof sampleArgsSchema>;

/** An error that comes before there is a log to keep is the job's own error instead. */
const runOutcomeSchema = z.union([failedRunSchema, runSchema]);

export const sampleTask = defineTask({
  kind: "stan.sample",
  args: sampleArgsSchema,
  result: runOutcomeSchema,
  durable: true,
});

const evaluateArgsSchema = sampleArgsSchema.extend({ dataset: datasetRefSchema, testDigest: z.string() });
export type EvaluateArgs = z.infer<typeof evaluateArgsSchema>;

export const evaluateTask = defineTask({
  kind: "stan.evaluate",
  args: evaluateArgsSchema,
  result: runOutcomeSchema,
  durable: true,
});

const validateArgsSchema = sampleArgsSchema.extend({ dataset: datasetRefSchema, validation: validationArgumentSchema });
export type ValidateArgs = z.infer<typeof validateArgsSchema>;

export const validateTask = defineTask({
  kind: "stan.validate",
  args: validateArgsSchema,
  result: runOutcomeSchema,
  durable: true,
});

/** Asked before the labels are read. From then on the evaluation counts, however it ends. */
export const unsealQuestion = defineQuestion({
  name: "stan.unseal",
  params: z.object({ jobId: z.string() }),
  answer: z.null(),
});

/** Removes a node's copy of a deleted run. */
export const forgetRunTask = defineTask({
  kind: "stan.forget",
  args: z.object({ runId: runIdSchema }),
  result: z.object({ status: z.literal("ok") }),
  durable: false,
});

/** The latest deletions, for a node that was away. */
export const deletedRunsQuestion = defineQuestion({
  name: "stan.deleted",
  params: z.null(),
  answer: z.array(z.object({ user: nameSchema, id: runIdSchema })),
});

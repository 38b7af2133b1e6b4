import { z } from "zod";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import {
  closeEvaluation,
  countEvaluations,
  type HistoryKey,
  markUnsealed,
  openEvaluation,
} from "../../hub/tables/evaluations.ts";
import { findJob, type JobRecord, loadPayload } from "../../hub/tables/jobs.ts";
import { datasetNameSchema } from "../../protocol/datasets.ts";
import { cancelledError, type ErrorResult, FermiacError } from "../../protocol/errors.ts";
import { cutText } from "../../protocol/limits.ts";
import type { Outcome } from "../../protocol/messages.ts";
import { errorReply, type Reply } from "../../protocol/replies.ts";
import { densityCheckSchema, type FailedRun, type Run } from "../../protocol/runs.ts";
import { evaluateTask, LOG_LIK_EXAMPLE, unsealQuestion, validateTask } from "../../protocol/stan.ts";
import { describeValidation, validationArgumentSchema } from "../../protocol/validation.ts";
import { resolveDataset, resolveStaged } from "../datasets/resolve.ts";
import { ADDS, answer, defineTool } from "../tool.ts";
import { configArgument, joinKeyOf, modelArguments } from "./arguments.ts";
import { dataFromArguments, fetchDataFrom } from "./data-from.ts";
import { runReplacedBy } from "./engine-checks.ts";
import { runResultSchema } from "./present.ts";
import { recordRun } from "./runs.ts";

const noteSchema = z.string().max(4000).default("");
const memoSchema = z.object({
  dataset: z.string(),
  data_version: z.string(),
  rows_version: z.string().optional(),
  notes: z.string(),
  rationale: z.string(),
});
type Memo = z.infer<typeof memoSchema>;
const KEPT_MESSAGE_CHARACTERS = 300;
const KEPT_PROGRAM_CHARACTERS = 8000;

/**
 * Throws past `max_evaluations`. Running evaluations count too, so that calls made at once cannot pass the cap
 * together.
 */
function checkEvaluationLimit(sql: SqlStorage, key: HistoryKey, most: number | null): void {
  const { spent, open } = countEvaluations(sql, key);
  if (most === null || spent + open < most) return;
  throw new FermiacError(
    "evaluation_limit",
    `${key[1]} allows each user ${most} evaluations (max_evaluations): you have used ${spent}, and ${open} are running.`,
    "get_run_history has your scores. Cross-validation (pass validation) and sample are not limited.",
  );
}

export const fitAndEvaluate = defineTool({
  name: "fit_and_evaluate",
  title: "Fit and score a Stan model",
  description:
    "Fits a Stan model to a dataset and scores it on held-out rows: nlpd, lower is better. A staged dataset has sealed " +
    "test rows; any other is cross-validated, with the same program. " +
    "First call get_data_summary (use its stan_data_block) and get_run_history. Only log_lik may read test labels, " +
    `with one entry for each test row and response: ${LOG_LIK_EXAMPLE} Each entry must be a full log density on the ` +
    "response's own scale, with constants and Jacobians; this is checked. Only converged runs count as improved. " +
    "Evaluations may be capped, and a gain can be noise: confirm it with compare_runs.",
  input: z.strictObject({
    ...modelArguments,
    ...dataFromArguments,
    dataset: datasetNameSchema,
    validation: validationArgumentSchema
      .optional()
      .describe(
        'Random {"folds":10} (default), whole groups {"group":col}, forecasts {"time":col,"horizon":12,"folds":3}, or {"fold_col":col}',
      ),
    config: configArgument,
    notes: noteSchema.describe("What this model is"),
    rationale: noteSchema.describe("Why you tried it"),
  }),
  output: runResultSchema,
  annotations: ADDS,
  async run(given, call) {
    const { hub, user, submit } = call;
    const { stan_code: code, dataset: name, validation, notes, rationale, ...rest } = await fetchDataFrom(call, given);
    const staged = validation ? undefined : resolveStaged(hub, user, name);
    if (!staged) {
      const ref = resolveDataset(hub, user, name);
      const args = { code, dataset: ref, validation: validation ?? {}, ...rest };
      const memo: Memo = { dataset: name, data_version: ref.version, rows_version: ref.version, notes, rationale };
      return submit(validateTask, args, { memo, joinKey: joinKeyOf(validateTask.kind, args, memo) });
    }
    const { ref, nodes, testDigest, dataVersion, maxEvaluations } = staged;
    const key: HistoryKey = [user, ref.name];
    const args = { code, dataset: ref, testDigest, ...rest };
    const memo: Memo = { dataset: ref.name, data_version: dataVersion, notes, rationale };
    return submit(evaluateTask, args, {
      among: nodes,
      serves: "scores",
      memo,
      joinKey: joinKeyOf(evaluateTask.kind, args, memo),
      onAccept(jobId) {
        checkEvaluationLimit(hub.sql, key, maxEvaluations);
        openEvaluation(hub.sql, key, jobId);
      },
    });
  },
});

export const unseal = answer(unsealQuestion, ({ jobId }, { sql }) => {
  if (!markUnsealed(sql, jobId) && !runReplacedBy(findJob(sql, jobId))) throw cancelledError();
  return null;
});

function failure({ code, message, density_check }: ErrorResult) {
  return {
    status: "error" as const,
    nlpd: null,
    converged: null,
    density_check: densityCheckSchema.safeParse(density_check).data?.status,
    error: { code, message: message.slice(0, KEPT_MESSAGE_CHARACTERS).toWellFormed() },
  };
}

function success({ score, validation, density_check, runtime_sec, responses, n_train, statistics }: Run) {
  const { converged, r_hat_max, n_divergences } = statistics;
  return {
    status: "ok" as const,
    nlpd: score?.nlpd ?? null,
    nlpd_se: score?.nlpd_se,
    validation: validation && `${describeValidation(validation)} (${responses.join(", ")}; ${n_train} rows)`,
    converged: converged && (validation?.folds.every((fold) => fold.converged) ?? true),
    density_check: density_check?.status,
    r_hat_max,
    n_divergences,
    runtime_sec,
  };
}

/** Every call enters the history, however it ends. */
function recordEvaluation(outcome: Outcome<Run | FailedRun>, job: JobRecord, hub: HubServices): Reply {
  const { dataset, notes, rationale, ...versions } = memoSchema.parse(job.memo);
  const common = { notes, rationale, ...versions, created_at: new Date().toISOString() };
  const key: HistoryKey = [job.user, dataset];
  if (!outcome.ok) {
    const keep = (text: string) => cutText(text, KEPT_PROGRAM_CHARACTERS, "\n… (cut)");
    const { code } = loadPayload<{ code: string }>(hub.sql, job.id);
    const refused = { program: keep(code), log: keep(`${outcome.error.message}\n${outcome.error.hint}`) };
    closeEvaluation(hub.sql, key, job.id, { run_id: null, ...failure(outcome.error), refused, ...common });
    return errorReply(outcome.error);
  }
  const run = outcome.value;
  const data_version = ("error" in run ? undefined : run.validation?.folds_id) ?? versions.data_version;
  const ending = { run_id: run.run_id, ...("error" in run ? failure(run.error) : success(run)), ...common };
  const { iter, improved } = closeEvaluation(hub.sql, key, job.id, { ...ending, data_version });
  return recordRun(hub, job, { ...run, notes, rationale }, { data_version, iter, improved });
}

export const evaluateEnd = onJobEnd(evaluateTask, recordEvaluation);
export const validateEnd = onJobEnd(validateTask, recordEvaluation);

import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import {
  closeEvaluation,
  countEvaluations,
  type HistoryKey,
  markUnsealed,
  openEvaluation,
} from "../../hub/tables/evaluations.ts";
import { findJob } from "../../hub/tables/jobs.ts";
import { datasetNameSchema } from "../../protocol/datasets.ts";
import { cancelledError, type ErrorResult, FermiacError } from "../../protocol/errors.ts";
import { errorReply } from "../../protocol/replies.ts";
import { densityCheckSchema, type Run } from "../../protocol/runs.ts";
import { evaluateTask, LOG_LIK_EXAMPLE, unsealQuestion } from "../../protocol/stan.ts";
import { resolveStaged } from "../datasets/resolve.ts";
import { ADDS, answer, defineTool } from "../tool.ts";
import { configArgument, joinKeyOf, modelArguments } from "./arguments.ts";
import { runReplacedBy } from "./engine-checks.ts";
import { runResultSchema } from "./present.ts";
import { recordRun } from "./runs.ts";

const noteSchema = z.string().max(4000).default("");
const memoSchema = z.object({
  dataset: z.string(),
  data_version: z.string(),
  notes: z.string(),
  rationale: z.string(),
});
const KEPT_MESSAGE_CHARACTERS = 300;

/** Evaluations still running hold a place, so that calls made at once cannot pass the cap together. */
function requireRoom(sql: SqlStorage, key: HistoryKey, most: number | null): void {
  const { spent, open } = countEvaluations(sql, key);
  if (most === null || spent + open < most) return;
  throw new FermiacError(
    "evaluation_limit",
    `${key[1]} allows each user ${most} evaluations (max_evaluations): you have used ${spent}, and ${open} are running.`,
    "get_run_history has your scores. sample and its LOO are not limited.",
  );
}

export const fitAndEvaluate = defineTool({
  name: "fit_and_evaluate",
  title: "Fit and score a Stan model",
  description:
    "Fits a Stan model to a staged dataset and scores it on sealed test rows: nlpd, lower is better. " +
    "First call get_data_summary (use its stan_data_block) and get_run_history. Only log_lik may read test labels, " +
    `with one entry for each test row and response: ${LOG_LIK_EXAMPLE} Each entry must be a full log density on the ` +
    "response's own scale, with constants and Jacobians; this is checked. Only converged runs count as improved. " +
    "Evaluations may be capped, and a gain can be noise: confirm it with compare_runs.",
  input: z.strictObject({
    ...modelArguments,
    dataset: datasetNameSchema,
    config: configArgument,
    notes: noteSchema.describe("What this model is"),
    rationale: noteSchema.describe("Why you tried it"),
  }),
  output: runResultSchema,
  annotations: ADDS,
  run({ stan_code: code, dataset: name, notes, rationale, ...rest }, { hub, user, submit }) {
    const { ref, nodes, testDigest, dataVersion, maxEvaluations } = resolveStaged(hub, user, name);
    const key: HistoryKey = [user, ref.name];
    const args = { code, dataset: ref, testDigest, ...rest };
    const memo: z.infer<typeof memoSchema> = { dataset: ref.name, data_version: dataVersion, notes, rationale };
    return submit(evaluateTask, args, {
      among: nodes,
      serves: "scores",
      memo,
      joinKey: joinKeyOf(evaluateTask.kind, args, memo),
      onAccept(jobId) {
        requireRoom(hub.sql, key, maxEvaluations);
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

function success({ score, density_check, runtime_sec, statistics: { converged, r_hat_max, n_divergences } }: Run) {
  return {
    status: "ok" as const,
    nlpd: score?.nlpd ?? null,
    nlpd_se: score?.nlpd_se,
    converged,
    density_check: density_check?.status,
    r_hat_max,
    n_divergences,
    runtime_sec,
  };
}

export const evaluateEnd = onJobEnd(evaluateTask, (outcome, job, hub) => {
  const { dataset, data_version, ...notes } = memoSchema.parse(job.memo);
  const common = { ...notes, data_version, created_at: new Date().toISOString() };
  const key: HistoryKey = [job.user, dataset];
  if (!outcome.ok) {
    closeEvaluation(hub.sql, key, job.id, { run_id: null, ...failure(outcome.error), ...common });
    return errorReply(outcome.error);
  }
  const run = outcome.value;
  const ending = { run_id: run.run_id, ...("error" in run ? failure(run.error) : success(run)), ...common };
  const { iter, improved } = closeEvaluation(hub.sql, key, job.id, ending);
  return recordRun(hub, job, { ...run, ...notes }, { data_version, iter, improved });
});

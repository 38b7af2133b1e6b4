// What the Hub does about engine checks: it hands them out, withdraws a run that fails one, has that run made again on
// CmdStan, and tells its user.
import { z } from "zod";
import type { HubServices } from "../../hub/services.ts";
import {
  argumentsKey,
  checksBeingReplaced,
  type EngineCheck,
  endCheck,
  findCheck,
  markReplacing,
  queueCheck,
  type RunKey,
  saveNotice,
  takeCheck,
  takeNotices,
} from "../../hub/tables/engine-checks.ts";
import { withdrawEvaluation } from "../../hub/tables/evaluations.ts";
import { findJob, type JobRecord, loadPayload } from "../../hub/tables/jobs.ts";
import { loadRun, patchRun, predictionsFrom } from "../../hub/tables/runs.ts";
import { nextCheckQuestion, verdictQuestion } from "../../protocol/engine-checks.ts";
import { FermiacError } from "../../protocol/errors.ts";
import type { Reply } from "../../protocol/replies.ts";
import { type FailedRun, type Run, type StoredRun, WITHDRAWN } from "../../protocol/runs.ts";
import { CHECKED_ENGINE, REFERENCE_ENGINE, type StanConfig } from "../../protocol/stan-config.ts";
import { answer } from "../tool.ts";

const MOST_TRIES = 4;
const NOTICES_IN_A_RESULT = 3;

/** The run that this job makes again, if it does. */
export const runReplacedBy = (job: JobRecord | undefined): string | undefined =>
  typeof job?.memo.replaces === "string" ? job.memo.replaces : undefined;

/** Turns a run into a failed one, which no tool or page takes numbers from. It keeps its files. */
function withdraw(sql: SqlStorage, [user, runId]: RunKey, message: string, hint: string): void {
  const error = new FermiacError(WITHDRAWN, message, hint).toResult();
  patchRun(sql, user, runId, { error, statistics: null, score: null, validation: null, improved: null });
}

function withdrawPrediction(sql: SqlStorage, key: RunKey, parentId: string): void {
  withdraw(
    sql,
    key,
    `Its draws came from run ${parentId}, which was withdrawn.`,
    "Predict from that run's replacement.",
  );
  patchRun(sql, ...key, { engine_check: "disagreed" });
  endCheck(sql, key);
}

/** Says what took a withdrawn run's place. Until then its `engine_check` stays `pending`. */
function concludeWithdrawal(sql: SqlStorage, key: RunKey, replacement?: StoredRun): void {
  const run = loadRun(sql, ...key);
  if (!run || !("error" in run)) return;
  const hint = !replacement
    ? `It could not be made again. Repeat its call with config.engine "${REFERENCE_ENGINE}".`
    : "error" in replacement
      ? `On CmdStan it failed, as run ${replacement.run_id}.`
      : `Use run ${replacement.run_id}, which is the same call on CmdStan.`;
  patchRun(sql, ...key, { error: { hint }, engine_check: "disagreed", replaced_by: replacement?.run_id });
  saveNotice(sql, key, `Run ${run.run_id} is withdrawn. ${run.error.message} ${hint}`);
  endCheck(sql, key);
}

/**
 * Follows up a run that `job` has just stored: it completes the withdrawal that the run replaces, and queues the run's
 * own check.
 */
export function followUpRun({ sql }: HubServices, job: JobRecord, run: StoredRun): void {
  const replaced = runReplacedBy(job);
  if (replaced) concludeWithdrawal(sql, [job.user, replaced], run);
  if ("error" in run) return;
  const parent = run.parent_run_id === undefined ? undefined : loadRun(sql, job.user, run.parent_run_id);
  if (parent && "error" in parent) withdrawPrediction(sql, [job.user, run.run_id], parent.run_id);
  else if (run.engine_check === "pending") queueCheck(sql, job, run.run_id);
}

export const firstCheckState = (run: Run | FailedRun): StoredRun["engine_check"] =>
  "error" in run ? undefined : run.engine === CHECKED_ENGINE ? "pending" : "not_needed";

/** Submits the job that made the run once more. It is no new evaluation, so it holds no place under a cap. */
function rerunOnReference(hub: HubServices, { job, run_id }: EngineCheck): string {
  type Configured = { config: StanConfig };
  const args = loadPayload<Configured | { run: Configured }>(hub.sql, argumentsKey(run_id));
  ("config" in args ? args : args.run).config.engine = REFERENCE_ENGINE;
  const memo = { ...job.memo, replaces: run_id };
  const { user, tool, origin, needs, usesRuns } = job;
  const task = { kind: job.kind, durable: true, args: z.unknown(), result: z.unknown() };
  return hub.jobs.submit({ user, tool, origin }, task, args, { ...needs, memo, usesRuns, waitForNode: true });
}

function withdrawAndRerun(hub: HubServices, check: EngineCheck, differs: string): void {
  const { sql } = hub;
  const key: RunKey = [check.user, check.run_id];
  const { dataset, iter } = loadRun(sql, ...key) ?? {};
  const message = `A check against the compiled program found that ${CHECKED_ENGINE} got ${differs} wrong, so discard its numbers.`;
  const hint = "It is being made again on CmdStan, at no cost in evaluations. get_run will name the new run.";
  withdraw(sql, key, message, hint);
  if (dataset && iter) withdrawEvaluation(sql, [check.user, dataset.name], iter, { code: WITHDRAWN, message });
  for (const runId of predictionsFrom(sql, ...key)) withdrawPrediction(sql, [check.user, runId], check.run_id);
  saveNotice(sql, key, `Run ${check.run_id} is withdrawn. ${message} ${hint}`);
  try {
    markReplacing(sql, key, rerunOnReference(hub, check));
  } catch (error) {
    if (!(error instanceof FermiacError)) throw error;
    concludeWithdrawal(sql, key);
  }
}

function conclude(sql: SqlStorage, key: RunKey, state: "agreed" | "not_checked"): void {
  patchRun(sql, ...key, { engine_check: state });
  endCheck(sql, key);
}

export const nextCheck = answer(nextCheckQuestion, (_, { sql }, nodeId) => {
  for (let check = takeCheck(sql, nodeId); check; check = takeCheck(sql, nodeId)) {
    const { user, run_id, job, tries } = check;
    const run = loadRun(sql, user, run_id);
    if (run && !("error" in run) && tries <= MOST_TRIES) {
      return { user, run, kind: job.kind, args: loadPayload(sql, argumentsKey(run_id)) };
    }
    conclude(sql, [user, run_id], "not_checked");
  }
  return null;
});

export const takeVerdict = answer(verdictQuestion, ({ user, runId, verdict }, hub) => {
  const check = findCheck(hub.sql, [user, runId]);
  if (!check || check.replacing_job_id) return null;
  hub.transaction(() =>
    verdict.state === "disagreed"
      ? withdrawAndRerun(hub, check, verdict.differs)
      : conclude(hub.sql, [user, runId], verdict.state),
  );
  return null;
});

/**
 * Adds the user's undelivered notices to a reply. A withdrawn run's own result already says so, and leaves its notice
 * for the next.
 */
export function withNotices({ sql }: HubServices, user: string, reply: Reply): Reply {
  for (const { run_id, replacing_job_id } of checksBeingReplaced(sql, user)) {
    // The job ended with no run, as after a cancel.
    if (findJob(sql, replacing_job_id ?? "")?.endedAt !== null) concludeWithdrawal(sql, [user, run_id]);
  }
  const notices = takeNotices(sql, user, NOTICES_IN_A_RESULT, String(reply.result.run_id));
  return notices.length > 0 ? { ...reply, result: { ...reply.result, notices } } : reply;
}

// Runs as the Hub's tools see them.
import type { NodeNeeds } from "../../hub/nodes.ts";
import type { HubServices } from "../../hub/services.ts";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import { loadRun, removeRun, saveRun } from "../../hub/tables/runs.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runPrefix } from "../../protocol/names.ts";
import type { Reply } from "../../protocol/replies.ts";
import {
  abandonRunQuestion,
  type FailedRun,
  type Run,
  type RunPlace,
  type RunRecord,
  type StoredRun,
} from "../../protocol/runs.ts";
import { forgetRunTask } from "../../protocol/stan.ts";
import { deleteObjects } from "../../storage/objects.ts";
import { answer } from "../tool.ts";
import { presentRun, type Viewer } from "./present.ts";

const FORGET_WAIT_MS = 5000;

export function findStoredRun({ sql }: HubServices, user: string, runId: string): StoredRun {
  const run = loadRun(sql, user, runId);
  if (run) return run;
  throw new FermiacError(
    "unknown_run",
    `You have no run ${JSON.stringify(runId.slice(0, 64))}.`,
    "Use a run_id from sample, fit_and_evaluate, get_run_history or search.",
  );
}

/** A run that has draws. */
export function findRun(hub: HubServices, user: string, runId: string): RunRecord {
  const run = findStoredRun(hub, user, runId);
  if (!("error" in run)) return run;
  throw new FermiacError("run_failed", `Run ${runId} failed, so it has no draws: ${run.error.message}`, run.error.hint);
}

/** For a job-end hook: stores the run that the job made, and answers with it. */
export function recordRun(
  hub: HubServices,
  job: JobRecord,
  run: Run | FailedRun,
  place: Partial<RunPlace> = {},
): Reply {
  const stored = { ...run, node_id: job.nodeId, ...place };
  saveRun(hub.sql, job.user, stored);
  return presentRun({ user: job.user, origin: job.origin, hub }, stored);
}

export const describeRun = (viewer: Viewer, runId: string): Reply =>
  presentRun(viewer, findStoredRun(viewer.hub, viewer.user, runId));

/** Its evaluation stays in the history. The row goes last, so that a delete which fails halfway can be repeated. */
export async function deleteRun({ user, origin, hub }: Viewer, runId: string): Promise<StoredRun> {
  const run = findStoredRun(hub, user, runId);
  await deleteObjects(hub.bucket, runPrefix(user, runId));
  removeRun(hub.sql, user, runId);
  const caller = { user, origin, tool: "delete_data" };
  const jobs = hub.nodes.online().map(({ id }) => hub.jobs.submit(caller, forgetRunTask, { runId }, { among: [id] }));
  await Promise.all(jobs.map((jobId) => hub.jobs.wait(user, jobId, FORGET_WAIT_MS)));
  return run;
}

/** Prefers the node that made the run, which need not fetch its draws. */
export function nearRun({ nodes }: HubServices, { node_id }: RunPlace): NodeNeeds {
  const home = { among: node_id === null ? [] : [node_id] };
  return nodes.online(home).length > 0 ? home : {};
}

export const abandonRun = answer(abandonRunQuestion, async ({ user, runId }, { sql, bucket }) => {
  if (!loadRun(sql, user, runId)) await deleteObjects(bucket, runPrefix(user, runId));
  return null;
});

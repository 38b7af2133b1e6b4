// Runs as the Hub's tools see them.
import type { HubServices, Placement } from "../../hub/services.ts";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import { hasRun, loadRun, saveRun } from "../../hub/tables/runs.ts";
import { FermiacError } from "../../protocol/errors.ts";
import type { Reply } from "../../protocol/replies.ts";
import {
  abandonRunQuestion,
  type FailedRun,
  type Run,
  type RunPlace,
  type RunRecord,
  type StoredRun,
  WITHDRAWN,
} from "../../protocol/runs.ts";
import { deleteAssets } from "../datasets/sweep.ts";
import { answer } from "../tool.ts";
import { firstCheckState, followUpRun } from "./engine-checks.ts";
import { presentRun, type Viewer } from "./present.ts";

export const unknownRun = (runId: string): FermiacError =>
  new FermiacError(
    "unknown_run",
    `You have no run ${JSON.stringify(runId.slice(0, 64))}.`,
    "Use a run_id from sample, fit_and_evaluate, get_run_history or search.",
  );

export function findStoredRun({ sql }: HubServices, user: string, runId: string): StoredRun {
  const run = loadRun(sql, user, runId);
  if (run) return run;
  throw unknownRun(runId);
}

/** A run that has draws. */
export function findRun(hub: HubServices, user: string, runId: string): RunRecord {
  const run = findStoredRun(hub, user, runId);
  if (!("error" in run)) return run;
  const { code, message, hint } = run.error;
  if (code === WITHDRAWN) throw new FermiacError(code, `Run ${runId} is withdrawn. ${message}`, hint);
  throw new FermiacError("run_failed", `Run ${runId} failed, so it has no draws: ${message}`, hint);
}

/** For a job-end hook: stores the run that the job made, and answers with it. */
export function recordRun(
  hub: HubServices,
  job: JobRecord,
  run: Run | FailedRun,
  place: Partial<RunPlace> = {},
): Reply {
  const stored = { ...run, node_id: job.nodeId, engine_check: firstCheckState(run), ...place };
  saveRun(hub.sql, job.user, stored);
  followUpRun(hub, job, stored);
  return presentRun({ user: job.user, origin: job.origin, hub }, stored);
}

export const describeRun = (viewer: Viewer, runId: string): Reply =>
  presentRun(viewer, findStoredRun(viewer.hub, viewer.user, runId));

/**
 * The placement of a job that reads a run: on the node that made it if that is online, since it need not fetch the
 * draws.
 */
export function preferNodeOf({ nodes }: HubServices, { node_id, run_id }: StoredRun): Placement {
  const home = { among: node_id === null ? [] : [node_id] };
  return { ...(nodes.online(home).length > 0 && home), usesRuns: [run_id] };
}

export const abandonRun = answer(abandonRunQuestion, async ({ user, runId }, hub) => {
  if (!hasRun(hub.sql, user, runId)) await deleteAssets(hub, user, runId);
  return null;
});

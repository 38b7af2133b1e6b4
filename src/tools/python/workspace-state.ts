// Keeps track of which workspaces still have their variables and objects, and tells users of those that lost them.
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import { addHandle, endHandles, restoreHandles } from "../../hub/tables/handles.ts";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import {
  findWorkspace,
  liveWorkspacesOn,
  removeWorkspace,
  saveWorkspace,
  type WorkspaceRow,
} from "../../hub/tables/workspaces.ts";
import { OBJECT_ID } from "../../protocol/objects.ts";
import {
  kernelEndedQuestion,
  kernelsBeginQuestion,
  makesState,
  type WorkspaceResult,
  workspaceTask,
} from "../../protocol/python.ts";
import { errorReply, type Result } from "../../protocol/replies.ts";
import { answer } from "../tool.ts";
import { memoSchema } from "./workspaces.ts";

/** A write costs more than a quick call, so the time of last use is stored no more often than this. */
const STORE_USE_EVERY_MS = 600_000;

const stateLost = (cause: string) => ({
  state_lost: true,
  state_lost_reason:
    `${cause} Its variables and objects are gone; its files remain. ` +
    "reset_environment with replay: true runs the cells that succeeded again.",
});

/** Ends the workspace's handles, and returns its row with no variables, for the caller to save. */
export function endVariables(sql: SqlStorage, row: WorkspaceRow, cause: "reset" | "lost"): WorkspaceRow {
  if (row.handles > 0) endHandles(sql, row.user, row.name, cause);
  return { ...row, live: 0, kernel: null, lost: null, handles: 0 };
}

export function releaseHandles({ sql }: HubServices, user: string, workspace: string, ids: string[]): void {
  const row = findWorkspace(sql, user, workspace);
  if (row) saveWorkspace(sql, { ...row, handles: row.handles - endHandles(sql, user, workspace, "released", ids) });
}

function addReturnedHandle(sql: SqlStorage, row: WorkspaceRow, op: string, result: Result): WorkspaceRow {
  const { object_id: id, object_type } = result;
  if (op !== "call" || typeof id !== "string" || !OBJECT_ID.test(id)) return row;
  const isNew = addHandle(sql, row.user, { id, workspace: row.name, type: String(object_type).slice(0, 100) });
  return isNew ? { ...row, handles: row.handles + 1 } : row;
}

/** Updates the handles after a request. Returns the new row, and the cause of any loss to announce with the result. */
function applyResult(
  sql: SqlStorage,
  before: WorkspaceRow,
  { op, resets }: { op: string; resets: boolean },
  { kernel, lost, result, restored }: WorkspaceResult,
): { row: WorkspaceRow; loss?: string } {
  let row = before;
  if (resets) row = endVariables(sql, row, "reset");
  else if (row.kernel && (row.kernel !== kernel || lost))
    row = { ...endVariables(sql, row, "lost"), lost: lost ?? "The kernel ended between calls." };
  if (!makesState(op)) return { row };
  const loss = lost ?? row.lost ?? undefined;
  if (lost) return { row: endVariables(sql, row, "lost"), loss };
  if (restored) row = { ...row, handles: row.handles + restoreHandles(sql, row.user, row.name, restored) };
  return { row: addReturnedHandle(sql, { ...row, live: 1, kernel, lost: null }, op, result), loss };
}

const needsSaving = (before: WorkspaceRow, after: WorkspaceRow): boolean =>
  (["live", "kernel", "lost", "handles"] as const).some((field) => before[field] !== after[field]) ||
  Date.now() - (before.used_at ?? 0) > STORE_USE_EVERY_MS;

/** Whether a call made during a deletion is already creating the workspace anew. */
const hasLaterCall = ({ jobs }: HubServices, { user, id, memo, createdAt }: JobRecord): boolean =>
  jobs
    .list(user, 0)
    .some(
      (job) =>
        job.id !== id && job.createdAt >= createdAt && job.memo.workspace === memo.workspace && makesState(job.memo.op),
    );

export const workspaceJobEnd = onJobEnd(workspaceTask, (outcome, job, hub) => {
  const { sql } = hub;
  const memo = memoSchema.parse(job.memo);
  const stored = findWorkspace(sql, job.user, memo.workspace);
  // The workspace may have been moved since.
  const before = stored?.node_id === job.nodeId ? stored : undefined;
  if (!outcome.ok) {
    const { code } = outcome.error;
    const isLost = code === "node_stopped" || (code === "node_lost" && !before?.kernel);
    if (before?.live && !before.kernel) saveWorkspace(sql, { ...before, live: 0 });
    return errorReply({ ...outcome.error, ...(isLost && stateLost("The node stopped.")) });
  }
  const { result, images } = outcome.value;
  const { row, loss } = before ? applyResult(sql, before, memo, outcome.value) : {};
  if (row && memo.op === "delete" && !hasLaterCall(hub, job)) removeWorkspace(sql, row);
  else if (before && row && needsSaving(before, row)) saveWorkspace(sql, { ...row, used_at: Date.now() });
  return {
    result: { ...result, ...memo.creation, ...(loss && stateLost(loss)) },
    isError: result.status === "error",
    images,
  };
});

/** The next call in each of these workspaces will give `reason`. */
function markLost({ sql, transaction }: HubServices, rows: WorkspaceRow[], reason: string): null {
  transaction(() => {
    for (const row of rows) saveWorkspace(sql, { ...endVariables(sql, row, "lost"), lost: reason });
  });
  return null;
}

export const kernelAnswers = [
  answer(kernelEndedQuestion, ({ user, workspace, kernel, reason }, hub) => {
    const row = findWorkspace(hub.sql, user, workspace);
    return markLost(hub, row?.kernel === kernel ? [row] : [], reason);
  }),
  answer(kernelsBeginQuestion, ({ prefix }, hub, nodeId) => {
    const earlier = liveWorkspacesOn(hub.sql, nodeId).filter(({ kernel }) => kernel && !kernel.startsWith(prefix));
    return markLost(hub, earlier, "The node restarted.");
  }),
];

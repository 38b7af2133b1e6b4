// Keeps the record of which variables and objects still exist, and tells users of those that do not.
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import { addHandle, endHandles, type Fate } from "../../hub/tables/handles.ts";
import { findWorkspace, liveWorkspacesOn, saveWorkspace, type WorkspaceRow } from "../../hub/tables/workspaces.ts";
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

const RESTARTED = "The node restarted.";

/** The row once its variables and objects are gone. `lost` is what its user has yet to be told. */
export function emptied(sql: SqlStorage, row: WorkspaceRow, fate: Fate, lost: string | null = null): WorkspaceRow {
  if (row.handles > 0) endHandles(sql, row.user, row.name, fate);
  return { ...row, live: 0, kernel: null, lost, handles: 0 };
}

export function releaseHandles({ sql }: HubServices, user: string, workspace: string, ids: string[]): void {
  const row = findWorkspace(sql, user, workspace);
  if (row) saveWorkspace(sql, { ...row, handles: row.handles - endHandles(sql, user, workspace, "released", ids) });
}

function withHandles(sql: SqlStorage, row: WorkspaceRow, op: string, result: Result): WorkspaceRow {
  const { object_id: id, object_type } = result;
  if (op !== "call" || typeof id !== "string" || !OBJECT_ID.test(id)) return row;
  const isNew = addHandle(sql, row.user, { id, workspace: row.name, type: String(object_type).slice(0, 100) });
  return isNew ? { ...row, handles: row.handles + 1 } : row;
}

/** The row after a request, and the loss to announce with its result. */
function settle(
  sql: SqlStorage,
  before: WorkspaceRow,
  { op, resets }: { op: string; resets: boolean },
  { kernel, lost, result }: WorkspaceResult,
): { row: WorkspaceRow; loss?: string } {
  let row = before;
  if (resets) row = emptied(sql, row, "reset");
  else if (row.kernel && (row.kernel !== kernel || lost))
    row = emptied(sql, row, "lost", lost ?? "The kernel ended between calls.");
  if (!makesState(op)) return { row };
  const loss = lost ?? row.lost ?? undefined;
  if (lost) return { row: emptied(sql, row, "lost"), loss };
  return { row: withHandles(sql, { ...row, live: 1, kernel, lost: null }, op, result), loss };
}

const isSame = (a: WorkspaceRow, b: WorkspaceRow): boolean =>
  a.live === b.live && a.kernel === b.kernel && a.lost === b.lost && a.handles === b.handles;

export const workspaceJobEnd = onJobEnd(workspaceTask, (outcome, job, { sql }) => {
  const memo = memoSchema.parse(job.memo);
  const stored = findWorkspace(sql, job.user, memo.workspace);
  // The workspace may have been moved since.
  const before = stored?.node_id === job.nodeId ? stored : undefined;
  if (!outcome.ok) {
    const isLost = outcome.error.code === "node_stopped" || (outcome.error.code === "node_lost" && !before?.kernel);
    if (before?.live && !before.kernel) saveWorkspace(sql, { ...before, live: 0 });
    return errorReply({ ...outcome.error, ...(isLost && { state_lost: true }) });
  }
  const { result, images } = outcome.value;
  const { row, loss } = before ? settle(sql, before, memo, outcome.value) : {};
  if (before && row && !isSame(before, row)) saveWorkspace(sql, row);
  const announcement = loss && {
    state_lost: true,
    state_lost_reason: `${loss} Its variables and objects are gone; its files remain.`,
  };
  return { result: { ...result, ...announcement }, isError: result.status === "error", images };
});

function lose({ sql, transaction }: HubServices, rows: WorkspaceRow[], reason: string): null {
  transaction(() => {
    for (const row of rows) saveWorkspace(sql, emptied(sql, row, "lost", reason));
  });
  return null;
}

export const kernelAnswers = [
  answer(kernelEndedQuestion, ({ user, workspace, kernel, reason }, hub) => {
    const row = findWorkspace(hub.sql, user, workspace);
    return lose(hub, row?.kernel === kernel ? [row] : [], reason);
  }),
  answer(kernelsBeginQuestion, ({ prefix }, hub, nodeId) => {
    const earlier = liveWorkspacesOn(hub.sql, nodeId).filter(({ kernel }) => kernel && !kernel.startsWith(prefix));
    return lose(hub, earlier, RESTARTED);
  }),
];

// Finds the node that holds a workspace, and sends requests to it.
import { z } from "zod";
import {
  findWorkspace,
  liveWorkspaces,
  saveWorkspace,
  type WorkspaceRow,
  workspacesOf,
} from "../../hub/tables/workspaces.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { nameSchema } from "../../protocol/names.ts";
import { DEFAULT_WORKSPACE, isReset, makesState, type WorkspaceArgs, workspaceTask } from "../../protocol/python.ts";
import type { Reply } from "../../protocol/replies.ts";
import { didYouMean } from "../../protocol/suggest.ts";
import type { Call } from "../tool.ts";

export const workspaceArgument = nameSchema.default(DEFAULT_WORKSPACE);

export const creationSchema = z.object({
  workspace_created: z.literal(true).optional(),
  workspace_note: z.string().optional().describe("Names the new workspace, and one that may have been meant"),
});
type Creation = z.infer<typeof creationSchema>;

/** What the end of a job needs to know of its request. */
export const memoSchema = z.object({
  workspace: z.string(),
  op: z.string(),
  resets: z.boolean(),
  creation: creationSchema.optional(),
});

export const RUNS_CODE = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

function suggestWorkspace(sql: SqlStorage, user: string, name: string): string {
  const names = workspacesOf(sql, user).map((row) => row.name);
  return didYouMean(name, names) || (names.length > 0 ? ` The last used was ${names[0]}.` : "");
}

/** Stores a new workspace, and returns what the result says of that. */
export function createWorkspace(
  sql: SqlStorage,
  place: Pick<WorkspaceRow, "user" | "name" | "node_id">,
  live = 0,
): Creation {
  const workspace_note = `This call created the workspace ${place.name}.${suggestWorkspace(sql, place.user, place.name)}`;
  saveWorkspace(sql, { ...place, live, kernel: null, lost: null, handles: 0, used_at: Date.now() });
  return { workspace_created: true, workspace_note };
}

export function requireWorkspace({ hub, user }: Call, name: string): WorkspaceRow {
  const row = findWorkspace(hub.sql, user, name);
  if (row) return row;
  const message = `You have no workspace ${name}.${suggestWorkspace(hub.sql, user, name)}`;
  throw new FermiacError("workspace_not_found", message, "list_files, with no arguments, shows your workspaces.");
}

/** The placement of a job that needs a workspace's files. One that does not exist yet may begin on any node. */
export const onNodeOf = (row: WorkspaceRow | undefined) => ({ serves: "python" as const, among: row && [row.node_id] });

function checkWorkspaceLimit({ hub, user }: Call): void {
  const online = new Set(hub.nodes.online().map(({ id }) => id));
  const live = liveWorkspaces(hub.sql, user).filter(({ node_id }) => online.has(node_id));
  if (live.length < LIMITS.workspacesPerUser) return;
  throw new FermiacError(
    "too_many_workspaces",
    `You have reached the limit of ${LIMITS.workspacesPerUser} live workspaces: ${live.map(({ name }) => name).join(", ")}.`,
    "Use one of them, or free one with reset_environment. Its files stay.",
  );
}

/** `among` names the only nodes that can serve the request. */
export function submitToWorkspace(call: Call, args: WorkspaceArgs, among?: string[]): Promise<Reply> {
  const { hub, user } = call;
  const { workspace: name, request } = args;
  const stored = findWorkspace(hub.sql, user, name);
  if (stored && among && !among.includes(stored.node_id)) {
    const message = `The workspace ${name} is on a node that does not serve this tool.`;
    throw new FermiacError("wrong_node", message, "Pass a new name as workspace.");
  }
  const needs = { serves: "python" as const, among: stored ? [stored.node_id] : among };
  const resets = isReset(request.op) || args.resetFirst === true;
  const memo: z.infer<typeof memoSchema> = { workspace: name, op: request.op, resets };
  if (makesState(request.op) && !stored?.live) {
    const node_id = hub.jobs.chooseNode(needs);
    checkWorkspaceLimit(call);
    if (stored) saveWorkspace(hub.sql, { ...stored, live: 1 });
    else memo.creation = createWorkspace(hub.sql, { user, name, node_id }, 1);
    needs.among = [node_id];
  }
  return call.submit(workspaceTask, args, { ...needs, memo, stopsOnClose: makesState(request.op) });
}

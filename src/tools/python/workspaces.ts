// Sends a request to the node that holds its workspace.
import { z } from "zod";
import { findWorkspace, liveWorkspaces, saveWorkspace } from "../../hub/tables/workspaces.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { nameSchema } from "../../protocol/names.ts";
import { DEFAULT_WORKSPACE, makesState, type WorkspaceArgs, workspaceTask } from "../../protocol/python.ts";
import type { Reply } from "../../protocol/replies.ts";
import type { Call } from "../tool.ts";

export const workspaceArgument = nameSchema.default(DEFAULT_WORKSPACE);

/** What the end of a job needs to know of its request. */
export const memoSchema = z.object({ workspace: z.string(), op: z.string(), resets: z.boolean() });

export const RUNS_CODE = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

function checkRoom({ hub, user }: Call): void {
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
  if (makesState(request.op) && !stored?.live) {
    const node_id = hub.jobs.chooseNode(needs);
    checkRoom(call);
    saveWorkspace(hub.sql, { user, name, node_id, kernel: null, lost: null, handles: 0, ...stored, live: 1 });
    needs.among = [node_id];
  }
  const memo = { workspace: name, op: request.op, resets: request.op === "reset" || args.resetFirst === true };
  return call.submit(workspaceTask, args, { ...needs, memo });
}

import { z } from "zod";
import { findWorkspace, saveWorkspace } from "../../hub/tables/workspaces.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { deleteLinkedFiles } from "../../storage/objects.ts";
import { DESTROYS, defineTool, ok } from "../tool.ts";
import { endVariables } from "./workspace-state.ts";
import { onNodeOf, requireWorkspace, submitToWorkspace, workspaceArgument } from "./workspaces.ts";

export const resetEnvironment = defineTool({
  name: "reset_environment",
  title: "Reset a workspace",
  description: "Clears a workspace's variables and objects, and stops its running and queued calls. Its files stay.",
  input: z.strictObject({
    workspace: workspaceArgument,
    replay: z.boolean().default(false).describe("Then run its cells that succeeded again"),
    delete: z.boolean().default(false).describe("Remove it, with its files and cells"),
    move: z.boolean().default(false).describe("If its node is offline, start it on another, without its files"),
  }),
  output: z.object({
    message: z.string(),
    replayed: z.number().optional().describe("How many cells ran again"),
  }),
  annotations: DESTROYS,
  freesDisk: true,
  async run({ workspace, replay, delete: deletes, move }, call) {
    if ([replay, deletes, move].filter(Boolean).length > 1) {
      const message = "reset_environment takes at most one of replay, delete and move.";
      throw new FermiacError("invalid_arguments", message, "Make one call for each.");
    }
    const { sql, nodes, jobs } = call.hub;
    const op = replay ? "replay" : deletes ? "delete" : "reset";
    const row = op === "reset" ? findWorkspace(sql, call.user, workspace) : requireWorkspace(call, workspace);
    if (!move || !row || nodes.online(onNodeOf(row)).length > 0) {
      const reply = await submitToWorkspace(call, { workspace, request: { op } });
      if (deletes && !reply.isError) await deleteLinkedFiles(call.hub.bucket, call.user, { workspace });
      return reply;
    }
    const node_id = jobs.chooseNode({ serves: "python" });
    saveWorkspace(sql, { ...endVariables(sql, row, "reset"), node_id });
    return ok({ message: `The workspace ${workspace} is on another node now. Its files stay on the old one.` });
  },
});

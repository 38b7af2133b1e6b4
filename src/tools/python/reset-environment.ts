import { z } from "zod";
import { findWorkspace, saveWorkspace } from "../../hub/tables/workspaces.ts";
import { DESTROYS, defineTool, ok } from "../tool.ts";
import { emptied } from "./fates.ts";
import { submitToWorkspace, workspaceArgument } from "./workspaces.ts";

export const resetEnvironment = defineTool({
  name: "reset_environment",
  title: "Reset a workspace",
  description: "Clears a workspace's variables and objects, and stops any code running in it. Its files stay.",
  input: z.strictObject({
    workspace: workspaceArgument,
    move: z.boolean().default(false).describe("If its node is offline, start it on another, without its files"),
  }),
  output: z.object({ message: z.string() }),
  annotations: DESTROYS,
  run({ workspace, move }, call) {
    const { sql, nodes, jobs } = call.hub;
    const row = findWorkspace(sql, call.user, workspace);
    if (!move || !row || nodes.online({ serves: "python", among: [row.node_id] }).length > 0) {
      return submitToWorkspace(call, { workspace, request: { op: "reset" } });
    }
    const node_id = jobs.chooseNode({ serves: "python" });
    saveWorkspace(sql, { ...emptied(sql, row, "reset"), node_id });
    return ok({ message: `The workspace ${workspace} is on another node now. Its files stay on the old one.` });
  },
});

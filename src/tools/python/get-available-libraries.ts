import { z } from "zod";
import { findWorkspace } from "../../hub/tables/workspaces.ts";
import { aliasesResultSchema, aliasesTask } from "../../protocol/python.ts";
import { defineTool, READS } from "../tool.ts";
import { workspaceArgument } from "./workspaces.ts";

export const getAvailableLibraries = defineTool({
  name: "get_available_libraries",
  title: "List the auto-import aliases",
  description: "Lists the names that execute_python imports by itself, with their versions.",
  input: z.strictObject({ workspace: workspaceArgument }),
  output: aliasesResultSchema,
  annotations: READS,
  run({ workspace }, call) {
    const row = findWorkspace(call.hub.sql, call.user, workspace);
    return call.submit(aliasesTask, null, { serves: "python", among: row && [row.node_id] });
  },
});

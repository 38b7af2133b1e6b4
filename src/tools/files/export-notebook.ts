import { z } from "zod";
import { exportNotebookTask, notebookResultSchema } from "../../protocol/python.ts";
import { onNodeOf, requireWorkspace, workspaceArgument } from "../python/workspaces.ts";
import { defineTool, READS } from "../tool.ts";

export const exportNotebook = defineTool({
  name: "export_notebook",
  title: "Export a notebook",
  description: "Links to a Jupyter notebook of a workspace's cells and their outputs.",
  input: z.strictObject({ workspace: workspaceArgument }),
  output: notebookResultSchema,
  annotations: READS,
  run: ({ workspace }, call) =>
    call.submit(exportNotebookTask, { workspace }, onNodeOf(requireWorkspace(call, workspace))),
});

import { z } from "zod";
import { sourceCodeSchema } from "../../protocol/names.ts";
import { defineTool, READS } from "../tool.ts";
import { submitToWorkspace, workspaceArgument } from "./workspaces.ts";

export const analyzeImports = defineTool({
  name: "analyze_imports",
  title: "Analyze imports",
  description: "Says which imports execute_python would add to the code, without running it.",
  input: z.strictObject({ code: sourceCodeSchema, workspace: workspaceArgument }),
  output: z.object({
    missing_libraries: z.array(z.string()).describe("The aliases that would be imported"),
    existing_imports: z.array(z.string()).describe("The names that the code imports itself"),
    would_modify: z.boolean(),
    modified_code: z.string(),
  }),
  annotations: READS,
  run: ({ code, workspace }, call) => submitToWorkspace(call, { workspace, request: { op: "analyze", code } }),
});

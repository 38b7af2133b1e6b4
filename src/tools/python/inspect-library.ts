import { z } from "zod";
import { defineTool, READS } from "../tool.ts";
import { dottedName } from "./objects.ts";
import { submitToWorkspace, workspaceArgument } from "./workspaces.ts";

export const inspectLibrary = defineTool({
  name: "inspect_library",
  title: "Search a Python library",
  description:
    "Lists a library's best functions, or searches its functions and methods by words. An exact name as the query " +
    "gives its full docs. Use what you find with call_function or call_object_method.",
  input: z.strictObject({
    library: dottedName,
    query: z.string().trim().max(200).optional(),
    workspace: workspaceArgument,
  }),
  output: z.object({
    library: z.string(),
    total: z.number(),
    functions: z.array(z.object({ name: z.string(), signature: z.string(), summary: z.string(), score: z.number() })),
    docs: z.string().optional().describe("Of the first function, when the query was its name"),
  }),
  annotations: READS,
  run: ({ library, query, workspace }, call) =>
    submitToWorkspace(call, { workspace, request: { op: "inspect", library, query } }),
});

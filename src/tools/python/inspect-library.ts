import { z } from "zod";
import { nameSchema } from "../../protocol/names.ts";
import { OBJECT_ID } from "../../protocol/objects.ts";
import { defineTool, READS } from "../tool.ts";
import { dottedName, workspaceOfObjects } from "./objects.ts";
import { submitToWorkspace } from "./workspaces.ts";

export const inspectLibrary = defineTool({
  name: "inspect_library",
  title: "Search a Python library",
  description:
    "Lists a library's best functions, or an object_id's methods, or searches them by words. An exact name as the " +
    "query gives its full docs. Use what you find with call_function or call_object_method.",
  input: z.strictObject({
    library: dottedName,
    query: z.string().trim().max(200).optional(),
    workspace: nameSchema.optional(),
  }),
  output: z.object({
    library: z.string(),
    total: z.number(),
    functions: z.array(z.object({ name: z.string(), signature: z.string(), summary: z.string(), score: z.number() })),
    docs: z.string().optional().describe("Of the first function, when the query was its name"),
    available_methods: z.array(z.string()).optional().describe("Of an object"),
  }),
  annotations: READS,
  run({ library, query, workspace: given }, call) {
    const workspace = workspaceOfObjects(call, OBJECT_ID.test(library) ? [library] : [], given);
    return submitToWorkspace(call, { workspace, request: { op: "inspect", library, query } });
  },
});

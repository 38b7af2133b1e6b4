import { z } from "zod";
import { defineTool } from "../tool.ts";
import { callArguments, callInWorkspace, callOutput, dottedName, objectIdArgument } from "./objects.ts";
import { RUNS_CODE } from "./workspaces.ts";

export const callObjectMethod = defineTool({
  name: "call_object_method",
  title: "Call an object's method",
  description:
    "Calls a method of a kept object, or reads an attribute. The name may be dotted (plot.bar); __getitem__ indexes.",
  input: z.strictObject({ object_id: objectIdArgument, method: dottedName, ...callArguments }),
  output: callOutput,
  annotations: RUNS_CODE,
  run: ({ object_id: objectId, method: name, ...rest }, call) => callInWorkspace(call, { name, objectId, ...rest }),
});

import { z } from "zod";
import { defineTool } from "../tool.ts";
import { callArguments, callInWorkspace, callOutput, dottedName } from "./objects.ts";
import { RUNS_CODE } from "./workspaces.ts";

export const callFunction = defineTool({
  name: "call_function",
  title: "Call a Python function",
  description:
    "Calls any importable function or class by its dotted name, such as pandas.read_csv. A plain value returns as " +
    "data. Anything else is kept and returns an object_id, which stands for it anywhere in later arguments.",
  input: z.strictObject({ function: dottedName, ...callArguments }),
  output: callOutput,
  annotations: RUNS_CODE,
  run: ({ function: name, ...rest }, call) => callInWorkspace(call, { name, ...rest }),
});

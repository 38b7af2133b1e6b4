import { z } from "zod";
import { LIMITS } from "../../protocol/limits.ts";
import { sourceCodeSchema } from "../../protocol/names.ts";
import { type Call, defineOperation, defineTool } from "../tool.ts";
import { creationSchema, RUNS_CODE, submitToWorkspace, workspaceArgument } from "./workspaces.ts";

const input = z.strictObject({
  code: sourceCodeSchema,
  auto_import: z.boolean().default(true),
  reset_env: z.boolean().default(false).describe("Clear the variables first"),
  timeout_sec: z.number().positive().max(LIMITS.runtimeSeconds).default(300),
  workspace: workspaceArgument.describe("Each name has its own variables and files"),
});

function execute(args: z.infer<typeof input>, call: Call, { stream }: { stream?: true } = {}) {
  return submitToWorkspace(call, {
    workspace: args.workspace,
    request: { op: "execute", code: args.code, autoImport: args.auto_import },
    resetFirst: args.reset_env,
    timeoutSeconds: args.timeout_sec,
    stream,
  });
}

export const executePython = defineTool({
  name: "execute_python",
  title: "Run Python",
  description:
    "Runs Python as a notebook cell; variables and files last between calls. Returns the output, the last " +
    "expression, figures, and links to files written. These import themselves: np, pd, plt, scipy, sp, sympy, " +
    "torch, nn, F, jax, jnp, cp, cvx, numba, az, sklearn, sm, smf, sns, px, go. Also there: load_dataset(name), save_dataset(name, df), " +
    "load_run(run_id) for ArviZ data, and each object_id as a variable.",
  input,
  output: z.object({
    status: z.enum(["ok", "error"]),
    stdout: z.string(),
    stderr: z.string(),
    status_code: z.literal([0, 1]),
    execution_status: z.enum(["success", "error", "timeout"]),
    auto_imports_added: z.array(z.string()),
    modified_code: z.string().optional(),
    result: z.string().nullable().describe("The repr of the last expression"),
    figures: z.array(z.string()).describe("Links"),
    files: z.array(z.string()).describe("Links to what the call wrote"),
    displays: z.array(z.string()).optional().describe("Links to rich values that were shown, as HTML or SVG"),
    cut: z.array(z.string()).optional().describe("What was left out, and where to find it"),
    state_lost: z.literal(true).optional(),
    state_lost_reason: z.string().optional(),
    ...creationSchema.shape,
  }),
  annotations: RUNS_CODE,
  run: execute,
});

export const streamPython = defineOperation({
  name: "execute_python",
  input,
  run: (args, call) => execute(args, call, { stream: true }),
});

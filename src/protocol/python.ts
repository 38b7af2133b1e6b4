import { z } from "zod";
import { nameSchema } from "./names.ts";
import { defineQuestion, defineTask } from "./tasks.ts";

export const DEFAULT_WORKSPACE = "default";

export const callSchema = z.object({
  name: z.string(),
  objectId: z.string().nullable(),
  args: z.array(z.unknown()),
  kwargs: z.record(z.string(), z.unknown()),
  /** In a replay, the id that its result had. */
  resultId: z.string().optional(),
});

const requestSchema = z.discriminatedUnion("op", [
  z.object({ op: z.literal("execute"), code: z.string(), autoImport: z.boolean() }),
  z.object({ op: z.literal("analyze"), code: z.string() }),
  callSchema.extend({ op: z.literal("call") }),
  z.object({ op: z.literal("inspect"), library: z.string(), query: z.string().optional() }),
  z.object({ op: z.literal("release"), objectIds: z.array(z.string()) }),
  /** Stores a dict, or a JSON file, as Stan data. */
  z.object({ op: z.literal("stan_data"), name: z.string() }),
  z.object({ op: z.literal("reset") }),
  /** A reset, after which the recorded cells run again. */
  z.object({ op: z.literal("replay") }),
  /** A reset that takes the files and the record too. */
  z.object({ op: z.literal("delete") }),
]);
export type PythonRequest = z.infer<typeof requestSchema>;

/** Only these can leave variables behind, and so make a workspace live. */
export const makesState = (op: unknown): boolean => op === "execute" || op === "call" || op === "replay";

/** These clear the variables, and cancel the calls that are running or waiting. */
export const isReset = (op: unknown): boolean => op === "reset" || op === "replay" || op === "delete";

const workspaceArgsSchema = z.object({
  workspace: nameSchema,
  request: requestSchema,
  resetFirst: z.boolean().optional(),
  timeoutSeconds: z.number().optional(),
  /** Sends output as events while the code runs. */
  stream: z.boolean().optional(),
});
export type WorkspaceArgs = z.infer<typeof workspaceArgsSchema>;

const workspaceResultSchema = z.object({
  result: z.record(z.string(), z.unknown()),
  images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
  /** The id of the kernel state that served the request. It is new after every start and every reset of a kernel. */
  kernel: z.string().nullable(),
  /** Set if the kernel ended during the request, to the reason. */
  lost: z.string().optional(),
  /** The objects that a replay made again. */
  restored: z.array(z.string()).optional(),
});
export type WorkspaceResult = z.infer<typeof workspaceResultSchema>;

export const workspaceTask = defineTask({
  kind: "workspace",
  args: workspaceArgsSchema,
  result: workspaceResultSchema,
  durable: false,
});

export const notebookResultSchema = z.object({
  status: z.literal("ok"),
  url: z.string().describe("A link to the .ipynb file"),
  cells: z.number(),
  note: z.string().optional().describe("What the record no longer holds"),
});

export const exportNotebookTask = defineTask({
  kind: "export_notebook",
  args: z.object({ workspace: nameSchema }),
  result: notebookResultSchema,
  durable: false,
});

export const aliasTableSchema = z.record(
  z.string(),
  z.object({ import_statement: z.string(), available: z.boolean(), version: z.string().nullable() }),
);

export const aliasesResultSchema = z.object({
  status: z.literal("ok"),
  libraries: aliasTableSchema,
  total_mappings: z.number(),
  available_count: z.number(),
});

export const aliasesTask = defineTask({ kind: "aliases", args: z.null(), result: aliasesResultSchema, durable: false });

/** A kernel ended between calls. */
export const kernelEndedQuestion = defineQuestion({
  name: "kernel_ended",
  params: z.object({ user: nameSchema, workspace: nameSchema, kernel: z.string(), reason: z.string() }),
  answer: z.null(),
});

/** Sent when a node starts. The Hub marks as ended each of its kernels whose id lacks this process's `prefix`. */
export const kernelsBeginQuestion = defineQuestion({
  name: "kernels_begin",
  params: z.object({ prefix: z.string() }),
  answer: z.null(),
});

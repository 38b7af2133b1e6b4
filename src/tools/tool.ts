import type { z } from "zod";
import type { HubServices, JobEndHook, Placement } from "../hub/services.ts";
import type { Table } from "../hub/tables/migrate.ts";
import type { Reply, Result, ToolListing } from "../protocol/replies.ts";
import type { Question, Task } from "../protocol/tasks.ts";

/** One call, as its tool sees it. Tools run inside the Hub. */
export interface Call {
  user: string;
  /** The Worker's origin as this user reaches it, for links. */
  origin: string;
  hub: HubServices;
  /** Gives a task to a node, and answers with the job's reply, or with its id if the caller's wait runs out. */
  submit<Args>(task: Task<Args>, args: Args, placement?: Placement): Promise<Reply>;
  /** The same for a job that exists. */
  follow(jobId: string): Promise<Reply>;
  /** Every tool that this user can call. */
  toolNames(): string[];
}

export interface Tool<Args = unknown> {
  name: string;
  title: string;
  description: string;
  /** A `z.strictObject`, so that an unknown argument is an error. */
  input: z.ZodType<Args>;
  /** For OpenAPI and the reference. It is not advertised over MCP. */
  output: z.ZodType;
  annotations: ToolListing["annotations"];
  meta?: Record<string, unknown>;
  /** It deletes something, so it is given reserved room on a full disk. */
  freesDisk?: boolean;
  run(args: Args, call: Call): Reply | Promise<Reply>;
}

export const defineTool = <Args>(tool: Tool<Args>): Tool => tool;

/** Like a tool, but called only by the Worker's own routes. */
export type Operation<Args = unknown> = Pick<Tool<Args>, "name" | "input" | "freesDisk" | "run">;

export const defineOperation = <Args>(operation: Operation<Args>): Operation => operation;

export const ok = (fields: Result): Reply => ({ result: { status: "ok", ...fields } });

export const READS = { readOnlyHint: true, destructiveHint: false, openWorldHint: false };
export const ADDS = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
export const DESTROYS = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

export interface Answerer {
  name: string;
  answer(params: unknown, hub: HubServices, nodeId: string): unknown;
}

export function answer<Params, Answer>(
  question: Question<Params, Answer>,
  respond: (params: Params, hub: HubServices, nodeId: string) => Answer | Promise<Answer>,
): Answerer {
  return { name: question.name, answer: (params, hub, nodeId) => respond(question.params.parse(params), hub, nodeId) };
}

/** One area of the product, as the Hub loads it. */
export interface Toolset {
  tools: Tool[];
  tables?: Table[];
  operations?: Operation[];
  /** A task with no hook answers with its result as it is. */
  jobEnds?: JobEndHook[];
  answers?: Answerer[];
  /** Tools that come and go with the nodes, such as a library's functions. */
  exposed?(
    hub: HubServices,
    builtInNames: ReadonlySet<string>,
  ): { listing: ToolListing; shortName?: string; operation: Operation }[];
}

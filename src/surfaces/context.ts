import type { Context } from "hono";
import { type App, originOf } from "../auth/request.ts";
import type { Env } from "../env.ts";
import { readEvents } from "../hub/event-stream.ts";
import type { Listener } from "../hub/services.ts";
import { logDefect } from "../log.ts";
import { errorResultSchema, FermiacError } from "../protocol/errors.ts";
import { errorReply, type Reply, type Result, type ToolListing } from "../protocol/replies.ts";
import { diskFull, isDiskFull } from "../storage/disk.ts";
import { builtInListings } from "../tools/listing.ts";
import { operations, tools } from "../tools/table.ts";
import { withoutStan } from "../tools/without-stan.ts";
import { hubCallError } from "./platform-errors.ts";

export { type App, originOf };

export const hubOf = (env: Env) => env.HUB.getByName("hub");

export interface CallOptions extends Listener {
  /** How long to wait for a job before answering with its id. */
  waitMs?: number;
  /** Names this call, so that a cancel sent separately can find it. */
  callId?: string;
  /** Aborted when the client closes the request, if that is its way to cancel. */
  closed?: AbortSignal;
  /** For a route that a signed link opens, where no guard has set the user. */
  user?: string;
}

/** Tells the Hub when the client closes this request. Returns the request's id, which the call must carry. */
function reportClosing(c: Context<App>, closed: AbortSignal): string {
  const requestId = crypto.randomUUID();
  closed.addEventListener("abort", () => c.executionCtx.waitUntil(hubOf(c.env).requestClosed(requestId)));
  return requestId;
}

async function callHub(
  c: Context<App>,
  scope: "tool" | "operation",
  name: string,
  args: unknown,
  options: CallOptions,
) {
  const { user = c.get("user"), waitMs, callId, closed, onProgress, onEvent } = options;
  const requestId = closed && reportClosing(c, closed);
  const request = { scope, name, args, user, origin: originOf(c), waitMs, callId, requestId };
  const events = onEvent && readEvents(onEvent);
  // Even waking the Hub writes, so on a full disk a delete needs reserved room before it gets there.
  if ((operations.get(name) ?? tools.get(name))?.freesDisk) await isDiskFull(c.env);
  try {
    const reply: Reply = JSON.parse(await hubOf(c.env).invoke(request, onProgress, events?.writable));
    await events?.ended;
    // A failed write resets the Hub, which drops its nodes.
    const isUnexplained = reply.isError && ["internal_error", "no_node"].includes(String(reply.result.code));
    return isUnexplained && (await isDiskFull(c.env)) ? errorReply(diskFull().toResult()) : reply;
  } catch (error) {
    logDefect(error);
    if (await isDiskFull(c.env)) return errorReply(diskFull().toResult());
    return errorReply(hubCallError(error).toResult());
  }
}

export const callTool = (c: Context<App>, name: string, args: unknown, options: CallOptions = {}): Promise<Reply> =>
  callHub(c, "tool", name, args, options);

/** Calls an operation, or a tool whose result is then not cut to the size limit. */
export const callOperation = (
  c: Context<App>,
  name: string,
  args: unknown,
  options: CallOptions = {},
): Promise<Reply> => callHub(c, "operation", name, args, options);

/** An operation's result, with its error thrown. */
export async function ask<Answer = Result>(
  c: Context<App>,
  name: string,
  args: unknown = {},
  options: CallOptions = {},
): Promise<Answer> {
  const { result, isError } = await callOperation(c, name, args, options);
  if (isError) throw FermiacError.from(errorResultSchema.parse(result));
  return result as Answer;
}

export async function listTools(c: Context<App>): Promise<ToolListing[]> {
  const { added, hidden } = JSON.parse(await hubOf(c.env).toolChanges());
  const builtIn = builtInListings().filter(({ name }) => !hidden.includes(name));
  return [...(hidden.length > 0 ? builtIn.map(withoutStan) : builtIn), ...added];
}

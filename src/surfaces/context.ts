import type { Context } from "hono";
import type { Env } from "../env.ts";
import type { Listener } from "../hub/services.ts";
import { logDefect } from "../log.ts";
import { FermiacError } from "../protocol/errors.ts";
import { errorReply, type Reply, type ToolListing } from "../protocol/replies.ts";
import { diskFull, isDiskFull } from "../storage/disk.ts";
import { builtInListings } from "../tools/listing.ts";

/** `user` and `keyId` are set by the guards of `auth/guards.ts`. */
export interface App {
  Bindings: Env;
  Variables: { user: string; keyId: string };
}

export const hubOf = (env: Env) => env.HUB.getByName("hub");

/** A tunnel in front of a local Worker ends TLS itself, and says so in this header. */
export function originOf(c: Context<App>): string {
  const { origin, host } = new URL(c.req.url);
  return c.req.header("x-forwarded-proto") === "https" ? `https://${host}` : origin;
}

export interface CallOptions extends Listener {
  /** How long to wait for a job before answering with its id. */
  waitMs?: number;
  /** Names this call, so that a cancel sent separately can find it. */
  callId?: string;
  /** For a route that a signed link opens, where no guard has set the user. */
  user?: string;
}

async function callHub(
  c: Context<App>,
  scope: "tool" | "operation",
  name: string,
  args: unknown,
  options: CallOptions,
) {
  const { user = c.get("user"), waitMs, callId, onProgress, onEvent } = options;
  const request = { scope, name, args, user, origin: originOf(c), waitMs, callId };
  try {
    const reply: Reply = JSON.parse(await hubOf(c.env).invoke(request, onProgress, onEvent));
    const isUnexplained = reply.isError && reply.result.code === "internal_error";
    return isUnexplained && (await isDiskFull(c.env)) ? errorReply(diskFull().toResult()) : reply;
  } catch (error) {
    logDefect(error);
    if (await isDiskFull(c.env)) return errorReply(diskFull().toResult());
    const hint = "The work may have started: look for it with list_jobs before you repeat the call.";
    return errorReply(new FermiacError("interrupted", "The server restarted during this call.", hint).toResult());
  }
}

export const callTool = (c: Context<App>, name: string, args: unknown, options: CallOptions = {}): Promise<Reply> =>
  callHub(c, "tool", name, args, options);

/** Unlike a tool's, an operation's result is not cut to the size limit. */
export const callOperation = (
  c: Context<App>,
  name: string,
  args: unknown,
  options: CallOptions = {},
): Promise<Reply> => callHub(c, "operation", name, args, options);

export async function listTools(c: Context<App>): Promise<ToolListing[]> {
  return [...builtInListings(), ...JSON.parse(await hubOf(c.env).exposedTools())];
}

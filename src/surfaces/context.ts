import type { Context } from "hono";
import type { Env } from "../env.ts";
import type { Listener } from "../hub/services.ts";
import type { Reply } from "../protocol/replies.ts";

/** `user` and `keyId` are set by the guards of `auth/guards.ts`. */
export interface App {
  Bindings: Env;
  Variables: { user: string; keyId: string };
}

export const hubOf = (env: Env) => env.HUB.getByName("hub");

export const originOf = (c: Context<App>): string => new URL(c.req.url).origin;

export interface CallOptions extends Listener {
  /** How long to wait for a job before answering with its id. */
  waitMs?: number;
  /** Names this call, so that a cancel sent separately can find it. */
  callId?: string;
  /** For a route that a signed link opens, where no guard has set the user. */
  user?: string;
}

async function callHub(c: Context<App>, scope: "tool" | "operation", name: string, args: unknown, options: CallOptions) {
  const { user = c.get("user"), waitMs, callId, onProgress, onEvent } = options;
  const request = { scope, name, args, user, origin: originOf(c), waitMs, callId };
  const reply: Reply = JSON.parse(await hubOf(c.env).invoke(request, onProgress, onEvent));
  return reply;
}

export const callTool = (c: Context<App>, name: string, args: unknown, options: CallOptions = {}): Promise<Reply> =>
  callHub(c, "tool", name, args, options);

/** Unlike a tool's, an operation's result is not cut to the size limit. */
export const callOperation = (c: Context<App>, name: string, args: unknown, options: CallOptions = {}): Promise<Reply> =>
  callHub(c, "operation", name, args, options);

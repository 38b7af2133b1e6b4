// What the guards read from a request, and what they leave on it.
import type { Context } from "hono";
import type { Env } from "../env.ts";

/** `user` and `keyId` are set by a guard. */
export interface App {
  Bindings: Env;
  Variables: { user: string; keyId: string };
}

/** A tunnel in front of a local Worker ends TLS itself, and says so in this header. */
export function originOf(c: Context): string {
  const { origin, host } = new URL(c.req.url);
  return c.req.header("x-forwarded-proto") === "https" ? `https://${host}` : origin;
}

export const addressOf = (c: Context): string =>
  c.req.header("cf-connecting-ip") ?? c.req.header("x-forwarded-for")?.split(",").at(-1) ?? "local";

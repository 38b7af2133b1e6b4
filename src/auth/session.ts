// Browser sessions for the home and operator pages. The cookie is valid only on those pages, and they accept no bearer
// key or OAuth token.
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { FermiacError } from "../protocol/errors.ts";
import { authOf } from "./identify.ts";
import { hashSecret } from "./keys.ts";
import { type App, addressOf, originOf } from "./request.ts";

const SESSION_SECONDS = 12 * 3600;

export interface Session {
  user: string;
  isOperator: boolean;
  /** Every form that changes something carries it, and no other site can read it. */
  formToken: string;
}

/** A browser sends a host's cookies to all its ports, so each local instance needs a name of its own. */
function cookieOf(c: Context<App>) {
  const { protocol, port } = new URL(originOf(c));
  return {
    name: `fermiac-session${port && `-${port}`}`,
    prefix: protocol === "https:" ? ("host" as const) : undefined,
  };
}

function tokenOf(c: Context<App>): string | undefined {
  const { name, prefix } = cookieOf(c);
  return getCookie(c, name, prefix);
}

export async function findSession(c: Context<App>): Promise<Session | undefined> {
  const token = tokenOf(c);
  const key = token && (await authOf(c.env).findSession(token));
  if (!key) return undefined;
  return { user: key.user, isOperator: key.kind === "admin", formToken: hashSecret(`form:${token}`) };
}

export async function signIn(c: Context<App>, secret: string): Promise<void> {
  const token = await authOf(c.env).startSession(secret, addressOf(c), SESSION_SECONDS);
  if (!token) {
    const hint = "Copy the whole key, which usually starts with fmc_. It may also have been revoked.";
    throw new FermiacError("unauthorized", "That is not a valid key.", hint);
  }
  const earlier = tokenOf(c);
  if (earlier) await authOf(c.env).endSession(earlier);
  const { name, prefix } = cookieOf(c);
  setCookie(c, name, token, { prefix, httpOnly: true, sameSite: "Lax", maxAge: SESSION_SECONDS });
}

export async function signOut(c: Context<App>): Promise<void> {
  await authOf(c.env).endSession(tokenOf(c) ?? "");
  const { name, prefix } = cookieOf(c);
  deleteCookie(c, name, { prefix });
}

const crossSite = () =>
  new FermiacError(
    "forbidden",
    "This form did not come from this page, or is out of date.",
    "Go back, reload the page and try again.",
  );

/** Browsers name the origin of every page that sends a change. SameSite alone would let in this host's other ports. */
export function requireOwnPage(c: Context<App>): void {
  const page = c.req.header("origin");
  if (page !== undefined && page !== originOf(c)) throw crossSite();
}

export function requireFormToken(session: Session, given: string | undefined): void {
  if (hashSecret(given ?? "") !== hashSecret(session.formToken)) throw crossSite();
}

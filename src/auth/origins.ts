// Which names may lead to this server, and which web pages may call it.
import type { Context, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { FermiacError } from "../protocol/errors.ts";
import { type App, originOf } from "./request.ts";

const LOOPBACK_ORIGIN = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;
const CHAT_ORIGINS = ["https://chatgpt.com", "https://claude.ai"];

/** DNS rebinding needs a public name. These are addresses, and names that only a private network can give out. */
const PRIVATE_ORIGIN = /^http:\/\/([\d.]+|\[.+\]|[^.]+|.+\.(localhost|local|internal|home\.arpa))(:\d+)?$/;

/** OAuth 2.1 allows plain HTTP only on loopback. */
export const offersOAuth = (origin: string): boolean => origin.startsWith("https:") || LOOPBACK_ORIGIN.test(origin);

const isTrustedPage = (page: string, ownOrigin: string): boolean =>
  page === ownOrigin || LOOPBACK_ORIGIN.test(page) || CHAT_ORIGINS.includes(page);

/**
 * Guards against DNS rebinding by refusing a public host name over plain HTTP. Over TLS the certificate proves the
 * name.
 */
export function checkHost(c: Context<App>, ownOrigin: string): void {
  if (ownOrigin.startsWith("https:") || PRIVATE_ORIGIN.test(ownOrigin) || c.env.ANY_HOST) return;
  throw new FermiacError(
    "forbidden",
    `This server does not answer to the host ${new URL(ownOrigin).host} over plain HTTP.`,
    "Use HTTPS or the server's address. A proxy that ends TLS must send `X-Forwarded-Proto: https`.",
  );
}

export function checkOrigin(c: Context<App>, ownOrigin: string): void {
  const page = c.req.header("origin");
  if (page === undefined || isTrustedPage(page, ownOrigin)) return;
  throw new FermiacError(
    "forbidden",
    `Pages of the origin ${page.slice(0, 200)} may not call this server.`,
    "Call it from a program, which sends no Origin header.",
  );
}

const answerBrowser = cors({
  origin: (page) => page,
  exposeHeaders: ["mcp-session-id", "www-authenticate"],
  maxAge: 3600,
});

/** Lets a trusted page, such as an MCP inspector on localhost, read answers. It still needs a key. */
export const allowTrustedOrigins: MiddlewareHandler<App> = (c, next) => {
  const page = c.req.header("origin");
  return page !== undefined && isTrustedPage(page, originOf(c)) ? answerBrowser(c, next) : next();
};

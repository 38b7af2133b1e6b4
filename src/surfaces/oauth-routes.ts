// OAuth discovery, and the way in to the endpoints that the Auth object serves.
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { authOf, forgetIdentities } from "../auth/identify.ts";
import { OAUTH_PATHS, RESOURCE_PATHS } from "../auth/oauth/endpoints.ts";
import { offersOAuth } from "../auth/origins.ts";
import { FermiacError } from "../protocol/errors.ts";
import { formatBytes } from "../protocol/limits.ts";
import { type App, originOf } from "./context.ts";

const BODY_BYTES = 16 * 1024;

const smallBody = bodyLimit({
  maxSize: BODY_BYTES,
  onError() {
    const message = `The request is over the limit of ${formatBytes(BODY_BYTES)}.`;
    throw new FermiacError("too_large", message, "Send less metadata.");
  },
});

function issuerOf(c: Context<App>): string {
  const origin = originOf(c);
  if (offersOAuth(origin)) return origin;
  throw new FermiacError(
    "forbidden",
    "OAuth needs HTTPS, or a loopback address.",
    "Use a key, or reach the server through a TLS tunnel that sends `X-Forwarded-Proto: https`.",
  );
}

/** The body is read here, so that a slow sender never holds up the Auth object. */
async function forward(c: Context<App>): Promise<Response> {
  const { method, headers } = c.req.raw;
  const url = issuerOf(c) + c.req.path + new URL(c.req.url).search;
  const body = method === "POST" ? await c.req.arrayBuffer() : undefined;
  const response = await authOf(c.env).fetch(url, { method, headers, body, redirect: "manual" });
  // A revocation or a replayed code may have ended a token.
  if (c.req.path === OAUTH_PATHS.token) forgetIdentities();
  return new Response(response.body, response);
}

export const oauthRoutes = new Hono<App>();

for (const path of RESOURCE_PATHS) {
  oauthRoutes.on(["GET", "OPTIONS"], OAUTH_PATHS.resourceMetadata + path, cors(), (c) => {
    const issuer = issuerOf(c);
    return c.json({
      resource: issuer + path,
      resource_name: "Fermiac",
      authorization_servers: [issuer],
      bearer_methods_supported: ["header"],
    });
  });
}

oauthRoutes
  .on(["GET", "OPTIONS"], OAUTH_PATHS.serverMetadata, forward)
  .on(["GET", "POST"], OAUTH_PATHS.authorize, smallBody, forward)
  .on(["POST", "OPTIONS"], [OAUTH_PATHS.token, OAUTH_PATHS.register], smallBody, forward);

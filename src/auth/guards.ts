import { createMiddleware } from "hono/factory";
import { FermiacError } from "../protocol/errors.ts";
import { identify } from "./identify.ts";
import type { Identity } from "./keys.ts";
import { resourceMetadataUrl } from "./oauth/endpoints.ts";
import { checkHost, checkOrigin, offersOAuth } from "./origins.ts";
import { type App, originOf } from "./request.ts";

function refusal(kind: Identity["kind"], secret: string | undefined, identity: Identity | undefined): string {
  if (!secret) return `This needs a ${kind} key, and none was sent.`;
  if (identity?.kind === kind) return `The token was issued for ${identity.token?.origin}, and works only there.`;
  return kind === "user"
    ? "This is not a valid user key or token: it is wrong, expired or revoked."
    : `The key is not a valid ${kind} key.`;
}

function requireKey(kind: Identity["kind"], hint: string) {
  return createMiddleware<App>(async (c, next) => {
    const origin = originOf(c);
    checkHost(c, origin);
    checkOrigin(c, origin);
    const secret = c.req.header("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
    const identity = secret ? await identify(c.env, secret) : undefined;
    if (identity?.kind !== kind || (identity.token && identity.token.origin !== origin)) {
      const challenge = ['Bearer realm="fermiac"'];
      if (secret) challenge.push('error="invalid_token"');
      if (kind === "user" && offersOAuth(origin))
        challenge.push(`resource_metadata="${resourceMetadataUrl(origin, c.req.path)}"`);
      c.header("WWW-Authenticate", challenge.join(", "));
      throw new FermiacError("unauthorized", refusal(kind, secret, identity), hint);
    }
    c.set("user", identity.user);
    c.set("keyId", identity.id);
    await next();
  });
}

export const requireUser = requireKey(
  "user",
  "Send `Authorization: Bearer KEY`. `fermiac key create USER` makes a key.",
);
export const requireNode = requireKey("node", "`fermiac key create NAME --node` makes a node key.");
export const requireAdmin = requireKey(
  "admin",
  "The admin key is in the state folder, or is the Worker's ADMIN_KEY secret.",
);

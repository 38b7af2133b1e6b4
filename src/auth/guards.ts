import { createMiddleware } from "hono/factory";
import { FermiacError } from "../protocol/errors.ts";
import type { App } from "../surfaces/context.ts";
import { type Identity, identify } from "./identify.ts";

function requireKey(kind: Identity["kind"], hint: string) {
  return createMiddleware<App>(async (c, next) => {
    const secret = c.req.header("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
    const identity = secret ? await identify(c.env, secret) : undefined;
    if (identity?.kind !== kind) {
      c.header("WWW-Authenticate", "Bearer");
      const message = secret ? `The key is not a valid ${kind} key.` : `This needs a ${kind} key, and none was sent.`;
      throw new FermiacError("unauthorized", message, hint);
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

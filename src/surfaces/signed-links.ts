import type { Context } from "hono";
import { authOf } from "../auth/identify.ts";
import { FermiacError } from "../protocol/errors.ts";
import { userOfKey } from "../protocol/names.ts";
import { createLinks, type OpenedLink } from "../storage/links.ts";
import type { App } from "./context.ts";

/** The subject of these links is an R2 key. That of any other begins with its user's name. */
const STORAGE_LINKS = ["file", "archive"];

/**
 * Opens the link whose token is in the request's path. Whoever held a key could make links with it, so revoking one of a
 * user's keys ends every link that the user had until then.
 */
export async function openSignedLink(c: Context<App>, purpose: string): Promise<OpenedLink> {
  const link = createLinks(c.env.LINK_SECRET).open(purpose, c.req.param("token") ?? "");
  const owner = STORAGE_LINKS.includes(purpose) ? userOfKey(link.subject) : link.subject.split("/", 1)[0];
  const user = link.holder ?? owner;
  const revokedAt = user && (await authOf(c.env).lastRevocation(user));
  if (!revokedAt || link.madeAt > Date.parse(revokedAt)) return link;
  throw new FermiacError(
    "link_expired",
    "This link ended when a key of the user who made it was revoked.",
    "Ask for a fresh one; get_run renews a run's links, and search a report's.",
  );
}

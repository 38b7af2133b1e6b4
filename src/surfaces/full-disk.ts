import type { MiddlewareHandler } from "hono";
import { diskFull, isDiskFull } from "../storage/disk.ts";
import type { App } from "./context.ts";
import { httpError } from "./replies.ts";

/** Free space is checked in advance only for a body over this size. */
const SMALL_BYTES = 256 * 1024;

/** Refuses a large body that would not fit, and names a full disk as the cause of a failure. */
export const explainFullDisk: MiddlewareHandler<App> = async (c, next) => {
  const bytes = Number(c.req.header("content-length") ?? 0);
  if (bytes > SMALL_BYTES && (await isDiskFull(c.env, bytes))) throw diskFull();
  await next();
  if (c.res.status === 500 && (await isDiskFull(c.env))) c.res = httpError(diskFull(), c);
};

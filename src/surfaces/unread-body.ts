import type { MiddlewareHandler } from "hono";
import type { App } from "./context.ts";

/** How long a refusal waits for the next chunk of the body, and for all of it. */
const PAUSE_MS = 2000;
const LONGEST_MS = 10_000;

/**
 * Reads and drops the body of a refused request. Otherwise the connection is reset while the client is still sending,
 * and it sees a broken pipe in place of the 413, or of the 401 that would have made it refresh its token.
 */
export const drainRefusedBody: MiddlewareHandler<App> = async (c, next) => {
  await next();
  const { body } = c.req.raw;
  if (c.res.status < 400 || !body || body.locked) return;
  const reader = body.getReader();
  const deadline = Date.now() + LONGEST_MS;
  for (let isDone = false; !isDone && Date.now() < deadline; ) {
    const { promise, resolve } = Promise.withResolvers<{ done: boolean }>();
    const giveUp = () => resolve({ done: true });
    const pause = setTimeout(giveUp, PAUSE_MS);
    reader.read().then(resolve, giveUp);
    isDone = (await promise).done;
    clearTimeout(pause);
  }
};

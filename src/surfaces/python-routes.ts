// Scripts call these and can wait, so none answers with a job id while its node is there.
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { requireUser } from "../auth/guards.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { JobEvent } from "../protocol/messages.ts";
import { type App, callOperation, callTool } from "./context.ts";
import { httpReply, readJson } from "./replies.ts";

const waitMs = 2 * LIMITS.runtimeSeconds * 1000;
/** Proxies and clients drop a stream that stays silent. */
const KEEP_ALIVE_MS = 15_000;

const toolRoute = (tool: string) => async (c: Context<App>) =>
  httpReply(c, await callTool(c, tool, await readJson(c), { waitMs }));

async function executeAsStream(c: Context<App>): Promise<Response> {
  const early: JobEvent[] = [];
  const started = Promise.withResolvers<void>();
  let deliver = (event: JobEvent) => {
    early.push(event);
    started.resolve();
  };
  const ended = callOperation(c, "execute_python", await readJson(c), { waitMs, onEvent: (event) => deliver(event) });
  // What is refused before it starts gets a status of its own, not a stream.
  const refusal = await Promise.race([started.promise, ended]);
  if (refusal && !("execution_status" in refusal.result)) return httpReply(c, refusal);
  return streamSSE(c, async (stream) => {
    let written = Promise.resolve();
    deliver = ({ name, data }) => {
      written = written.then(() => stream.writeSSE({ event: name, data: JSON.stringify({ type: name, ...data }) }));
    };
    early.forEach(deliver);
    const keepAlive = setInterval(() => void stream.write(":\n\n"), KEEP_ALIVE_MS);
    const { result } = await ended;
    deliver({ name: "complete", data: result });
    clearInterval(keepAlive);
    await written;
  });
}

export const pythonRoutes = new Hono<App>()
  .post("/execute", requireUser, toolRoute("execute_python"))
  .post("/execute/stream", requireUser, executeAsStream)
  .post("/analyze", requireUser, toolRoute("analyze_imports"))
  .post("/reset", requireUser, toolRoute("reset_environment"))
  .get("/libraries", requireUser, async (c) => {
    const reply = await callTool(c, "get_available_libraries", { ...c.req.query() }, { waitMs });
    const { libraries, ...rest } = reply.result;
    return httpReply(c, { ...reply, result: { ...rest, common_imports: libraries } });
  });

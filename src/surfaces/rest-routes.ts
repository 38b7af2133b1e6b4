import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { requireUser } from "../auth/guards.ts";
import { type App, callTool, hubOf, listTools, originOf } from "./context.ts";
import { openApiDocument } from "./openapi.ts";
import { httpReply, readJson } from "./replies.ts";

export const restRoutes = new Hono<App>()
  .get("/health", async (c) => {
    const nodes = await hubOf(c.env).countNodes();
    return c.json({ status: nodes > 0 ? "healthy" : "degraded", nodes });
  })
  .get("/openapi.json", requireUser, async (c) => c.json(openApiDocument(originOf(c), await listTools(c))))
  .post("/v1/tools/:name", requireUser, async (c) => {
    const [name, args] = [c.req.param("name"), await readJson(c)];
    if (c.req.header("accept") !== "text/event-stream") return httpReply(c, await callTool(c, name, args));
    return streamSSE(c, async (stream) => {
      const send = (event: string, data: unknown) => stream.writeSSE({ event, data: JSON.stringify(data) });
      const { result } = await callTool(c, name, args, { onProgress: (progress) => void send("progress", progress) });
      await send("result", result);
    });
  });

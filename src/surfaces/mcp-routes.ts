import { createMcpHandler } from "agents/mcp/server";
import { Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { App } from "./context.ts";
import { createMcpServer } from "./mcp-server.ts";
import { readJson } from "./replies.ts";

/** A JSON-RPC message wraps the arguments in two more levels. */
const ENVELOPE_DEPTH = 2;

export const mcpRoutes = new Hono<App>().all("/mcp", requireUser, async (c) => {
  const parsedBody = c.req.method === "POST" ? await readJson(c, LIMITS.argumentBytes, ENVELOPE_DEPTH) : undefined;
  return createMcpHandler(() => createMcpServer(c)).fetch(c.req.raw, { parsedBody });
});

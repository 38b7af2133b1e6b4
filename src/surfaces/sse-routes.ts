// The HTTP+SSE transport of MCP 2024-11-05.
import { isSpecType } from "@modelcontextprotocol/server";
import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { FermiacError } from "../protocol/errors.ts";
import { type App, originOf } from "./context.ts";
import { jsonRpcError, readMessage } from "./mcp-server.ts";
import { MESSAGES_PATH } from "./sse-streams.ts";

const STREAM_PATHS = ["/mcp/sse", "/sse"];

/** A session id is looked for only among its own user's streams. */
const streamsOf = (c: Context<App>) => c.env.SSE.getByName(c.get("user"));

export const sseRoutes = new Hono<App>()
  .onError(jsonRpcError)
  .on("GET", STREAM_PATHS, requireUser, (c) => streamsOf(c).fetch(`${originOf(c)}/${c.get("user")}`))
  // A client that tries Streamable HTTP first falls back to SSE on this answer.
  .on("POST", STREAM_PATHS, requireUser, (c) => c.body(null, 405, { allow: "GET" }))
  .post(MESSAGES_PATH, requireUser, async (c) => {
    const message = await readMessage(c);
    if (!isSpecType.JSONRPCMessage(message))
      throw new FermiacError("invalid_request", "The body is not a JSON-RPC message.", "Send one message a request.");
    if (!(await streamsOf(c).deliver(c.req.query("sessionId") ?? "", JSON.stringify(message)))) {
      const hint = "Connect to /mcp/sse again. Your variables and jobs are kept.";
      throw new FermiacError("session_not_found", "This event stream is closed.", hint);
    }
    return c.body("Accepted", 202);
  });

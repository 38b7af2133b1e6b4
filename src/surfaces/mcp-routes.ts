// Streamable HTTP: MCP 2026-07-28 and the 2025 revisions.
import {
  isJsonContentType,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { createMcpHandler } from "agents/mcp/server";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { requireUser } from "../auth/guards.ts";
import { type App, callTool } from "./context.ts";
import { withHeartbeat } from "./heartbeat.ts";
import { offersStan } from "./mcp-extras.ts";
import {
  callIdOf,
  cancelsByClosing,
  createMcpServer,
  jsonRpcError,
  passOnCancellation,
  protocolErrorOf,
  readMessage,
  toToolResult,
  wantsStrictSchemas,
} from "./mcp-server.ts";

const SESSION_HEADER = "mcp-session-id";

const absent = z.never().optional();
const plainCallSchema = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: z.union([z.string(), z.int()]),
  method: z.literal("tools/call"),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()).default({}),
    _meta: z.object({ progressToken: absent, [PROTOCOL_VERSION_META_KEY]: absent }).optional(),
  }),
});

/** The SDK answers it in JSON, and writes nothing until then. */
const callWithoutProgressSchema = z.object({
  method: z.literal("tools/call"),
  params: z.object({ _meta: z.object({ progressToken: absent }) }),
});

/**
 * A faultless 2025 tool call that asks for no progress. It needs no server and no event stream, which together cost as
 * much as the rest of a quick call. Everything else is left to the SDK.
 */
function asPlainCall(c: Context<App>, message: unknown) {
  const isPlain =
    !wantsStrictSchemas(c) &&
    SUPPORTED_PROTOCOL_VERSIONS.includes(c.req.header("mcp-protocol-version") ?? "") &&
    isJsonContentType(c.req.header("content-type")) &&
    c.req.header("accept")?.includes("application/json");
  return isPlain ? plainCallSchema.safeParse(message).data : undefined;
}

async function answerWithSdk(c: Context<App>, session: string, parsedBody: unknown): Promise<Response> {
  // The guard has checked the origin.
  const options = { route: new URL(c.req.url).pathname, allowedOriginHostnames: "*", corsOptions: false } as const;
  const method = (parsedBody as { method?: unknown } | null)?.method;
  // Only these two are answered with the instructions, so no other request waits for the Hub to say which.
  const hasStan = method === "initialize" || method === "server/discover" ? await offersStan(c) : true;
  const handler = createMcpHandler(() => createMcpServer(c, session, hasStan), options);
  const response = await handler.fetch(c.req.raw, { parsedBody });
  // The id only tells one user's clients apart. It is stored nowhere, so it never expires and may be left out.
  if (method === "initialize") response.headers.set(SESSION_HEADER, crypto.randomUUID());
  return response;
}

export const mcpRoutes = new Hono<App>()
  .onError(jsonRpcError)
  .post("/mcp", requireUser, async (c) => {
    const message = await readMessage(c);
    const session = c.req.header(SESSION_HEADER) ?? c.get("keyId");
    if (await passOnCancellation(c, session, message)) return c.body(null, 202);
    if (cancelsByClosing(c) && callWithoutProgressSchema.safeParse(message).success)
      return withHeartbeat(answerWithSdk(c, session, message));
    const call = asPlainCall(c, message);
    if (!call) return answerWithSdk(c, session, message);
    const reply = await callTool(c, call.params.name, call.params.arguments, { callId: callIdOf(session, call.id) });
    const error = protocolErrorOf(reply);
    return c.json({ jsonrpc: "2.0", id: call.id, ...(error ? { error } : { result: toToolResult(reply) }) });
  })
  .all("/mcp", requireUser, (c) => c.body(null, 405, { allow: "POST" }));

// Streamable HTTP: MCP 2026-07-28 and the 2025 revisions.
import { isLegacyRequest, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { createMcpHandler } from "agents/mcp/server";
import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import type { App } from "./context.ts";
import { createMcpServer, passOnCancellation, readMessage } from "./mcp-server.ts";

const SESSION_HEADER = "mcp-session-id";

/** What is read of a message before the SDK has checked it. */
type Unchecked = { method?: unknown; params?: { _meta?: { progressToken?: unknown } } } | null;

/** The SDK's handler answers every 2025 request with an event stream, which is slower, and is needed only for progress. */
async function answerInJson(c: Context<App>, session: string, parsedBody: unknown): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await createMcpServer(c, session).connect(transport);
  return transport.handleRequest(c.req.raw, { parsedBody });
}

function answerInAnyForm(c: Context<App>, session: string, parsedBody: unknown): Promise<Response> {
  // The guard has checked the origin.
  const options = { route: new URL(c.req.url).pathname, allowedOriginHostnames: "*", corsOptions: false } as const;
  return createMcpHandler(() => createMcpServer(c, session), options).fetch(c.req.raw, { parsedBody });
}

export const mcpRoutes = new Hono<App>()
  .post("/mcp", requireUser, async (c) => {
    const message = (await readMessage(c)) as Unchecked;
    const session = c.req.header(SESSION_HEADER) ?? c.get("keyId");
    if (await passOnCancellation(c, session, message)) return c.body(null, 202);
    const needsNoStream = typeof message?.method === "string" && message.params?._meta?.progressToken === undefined;
    const answer = needsNoStream && (await isLegacyRequest(c.req.raw, message)) ? answerInJson : answerInAnyForm;
    const response = await answer(c, session, message);
    // The id only tells one user's clients apart. It is stored nowhere, so it never expires and may be left out.
    if (message?.method === "initialize") response.headers.set(SESSION_HEADER, crypto.randomUUID());
    return response;
  })
  .all("/mcp", requireUser, (c) => c.body(null, 405, { allow: "POST" }));

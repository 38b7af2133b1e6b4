import { type CallToolResult, type ListToolsResult, Server, type ServerContext } from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { LIMITS } from "../protocol/limits.ts";
import type { Progress } from "../protocol/messages.ts";
import { PRODUCT } from "../protocol/product.ts";
import type { Reply } from "../protocol/replies.ts";
import { INSTRUCTIONS } from "../tools/instructions.ts";
import { type App, callTool, hubOf, listTools } from "./context.ts";
import { addExtras, extraCapabilities } from "./mcp-extras.ts";
import { readJson } from "./replies.ts";

/** A JSON-RPC message wraps the arguments in two more levels. */
const ENVELOPE_DEPTH = 2;

export const readMessage = (c: Context<App>): Promise<unknown> => readJson(c, LIMITS.argumentBytes, ENVELOPE_DEPTH);

function toToolResult({ result, isError, images = [] }: Reply): CallToolResult {
  return {
    content: [
      { type: "text", text: JSON.stringify(result) },
      ...images.map((image) => ({ type: "image" as const, ...image })),
    ],
    structuredContent: result,
    isError: isError === true,
  };
}

function progressSender({ mcpReq }: ServerContext): ((progress: Progress) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let sent = 0;
  return ({ stage, message, fraction }) => {
    // MCP wants every notification to be further along than the last.
    sent = Math.max(sent + 0.001, (fraction ?? 0) * 99);
    const params = {
      progressToken,
      progress: Number(sent.toFixed(3)),
      total: Math.max(100, sent),
      message: message ?? stage,
    };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}

/** Each client counts its requests from the same start, so `session` tells one user's clients apart. */
const callIdOf = (session: string, requestId: unknown): string => JSON.stringify([session, requestId]);

/** If `message` cancels a request, stops the job that the request started, wherever that request is being served. */
export async function passOnCancellation(c: Context<App>, session: string, message: unknown): Promise<boolean> {
  const { method, params } = (message ?? {}) as { method?: unknown; params?: { requestId?: unknown } };
  if (method !== "notifications/cancelled") return false;
  await hubOf(c.env).cancelCall(c.get("user"), callIdOf(session, params?.requestId));
  return true;
}

/** The server holds nothing: all state is the user's, in the Hub. */
export function createMcpServer(c: Context<App>, session: string): Server {
  const server = new Server(PRODUCT, { capabilities: { tools: {}, ...extraCapabilities }, instructions: INSTRUCTIONS });
  server.setRequestHandler("tools/list", async () => ({ tools: (await listTools(c)) as ListToolsResult["tools"] }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const options = { callId: callIdOf(session, context.mcpReq.id), onProgress: progressSender(context) };
    return toToolResult(await callTool(c, params.name, params.arguments ?? {}, options));
  });
  addExtras(server, c);
  return server;
}

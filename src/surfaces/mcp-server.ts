import {
  type CallToolResult,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { FermiacError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Progress } from "../protocol/messages.ts";
import { PRODUCT } from "../protocol/product.ts";
import type { Reply } from "../protocol/replies.ts";
import { checkDepth } from "../tools/arguments.ts";
import { instructions } from "../tools/instructions.ts";
import { fromStrict, strictSchema } from "../tools/schemas/strict.ts";
import { type App, callTool, hubOf, listTools } from "./context.ts";
import { addExtras, extraCapabilities } from "./mcp-extras.ts";
import { httpError, readJson } from "./replies.ts";

/** A JSON-RPC message wraps the arguments in two more levels. */
const ENVELOPE_DEPTH = 2;
const QUIET_MS = 2000;

export const readMessage = (c: Context<App>): Promise<unknown> => readJson(c, LIMITS.argumentBytes, ENVELOPE_DEPTH);

/** The error handler of routes that take JSON-RPC, which has an answer of its own for a body that is not JSON. */
export function jsonRpcError(thrown: Error, c: Context<App>): Response {
  if (!(thrown instanceof FermiacError && thrown.code === "invalid_json")) return httpError(thrown, c);
  const error = { code: ProtocolErrorCode.ParseError, message: thrown.message, data: thrown.toResult() };
  return c.json({ jsonrpc: "2.0", id: null, error }, 400);
}

/** To MCP an unknown tool is an error of the protocol. Every other failure is a result, which the model gets to read. */
export function protocolErrorOf({ result, isError }: Reply) {
  if (!isError || result.code !== "unknown_tool") return undefined;
  return { code: ProtocolErrorCode.InvalidParams, message: `${result.message} ${result.hint}`, data: result };
}

export function toToolResult({ result, isError, images = [] }: Reply): CallToolResult {
  return {
    content: [
      { type: "text", text: JSON.stringify(result) },
      ...images.map((image) => ({ type: "image" as const, ...image })),
    ],
    structuredContent: result,
    isError: isError === true,
  };
}

/** Passes a job's progress on, and repeats the latest while the job is quiet, so that a client sees that it is alive. */
function progressSender({ mcpReq }: ServerContext): (Disposable & { send(progress: Progress): void }) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let sent = 0;
  let repeat = setTimeout(() => send({ stage: "running" }), QUIET_MS);
  function send(progress: Progress): void {
    // MCP wants every notification to be further along than the last.
    sent = Math.max(sent + 0.001, (progress.fraction ?? 0) * 99);
    const params = {
      progressToken,
      progress: Number(sent.toFixed(3)),
      total: Math.max(100, sent),
      message: progress.message ?? progress.stage,
    };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    clearTimeout(repeat);
    repeat = setTimeout(() => send(progress), QUIET_MS);
  }
  return { send, [Symbol.dispose]: () => clearTimeout(repeat) };
}

/** Closing the request is how a 2026-07-28 client cancels. For an earlier one it is only a lost connection. */
export const cancelsByClosing = (c: Context<App>): boolean =>
  (c.req.header("mcp-protocol-version") ?? "") >= "2026-07-28";

/** Each client counts its requests from the same start, so `session` tells one user's clients apart. */
export const callIdOf = (session: string, requestId: unknown): string => JSON.stringify([session, requestId]);

/** If `message` cancels a request, stops the job that the request started, wherever that request is being served. */
export async function passOnCancellation(c: Context<App>, session: string, message: unknown): Promise<boolean> {
  const { method, params } = (message ?? {}) as { method?: unknown; params?: { requestId?: unknown } };
  if (method !== "notifications/cancelled") return false;
  await hubOf(c.env).cancelCall(c.get("user"), callIdOf(session, params?.requestId));
  return true;
}

/** A client whose model decodes under a schema connects to `/mcp?schemas=strict`. */
export const wantsStrictSchemas = (c: Context<App>): boolean => c.req.query("schemas") === "strict";

async function listedTools(c: Context<App>) {
  const tools = await listTools(c);
  return wantsStrictSchemas(c)
    ? tools.map((tool) => ({ ...tool, inputSchema: strictSchema(tool.inputSchema) }))
    : tools;
}

async function argumentsOf(c: Context<App>, name: string, given: unknown): Promise<unknown> {
  const tool = wantsStrictSchemas(c) && (await listTools(c)).find((each) => each.name === name);
  if (!tool) return given;
  const args = fromStrict(given, tool.inputSchema);
  checkDepth(args);
  return args;
}

/** The server holds nothing: all state is the user's, in the Hub. */
export function createMcpServer(c: Context<App>, session: string, hasStan: boolean): Server {
  const server = new Server(PRODUCT, {
    capabilities: { tools: {}, ...extraCapabilities },
    instructions: instructions(hasStan),
  });
  server.setRequestHandler("tools/list", async () => ({ tools: (await listedTools(c)) as ListToolsResult["tools"] }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    using progress = progressSender(context);
    const closed = cancelsByClosing(c) ? c.req.raw.signal : undefined;
    const options = { callId: callIdOf(session, context.mcpReq.id), onProgress: progress?.send, closed };
    const reply = await callTool(c, params.name, await argumentsOf(c, params.name, params.arguments ?? {}), options);
    const error = protocolErrorOf(reply);
    if (error) throw new ProtocolError(error.code, error.message, error.data);
    return toToolResult(reply);
  });
  addExtras(server, c);
  return server;
}

import { DurableObject } from "cloudflare:workers";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { type Context, Hono } from "hono";
import type { Env } from "../env.ts";
import type { App } from "./context.ts";
import { offersStan } from "./mcp-extras.ts";
import { createMcpServer, passOnCancellation } from "./mcp-server.ts";

export const MESSAGES_PATH = "/mcp/messages";

/** Keeps proxies from closing a quiet stream, and finds out when its client has gone. */
const KEEP_ALIVE_MS = 15_000;
/** Past this many, a new stream closes the one that has been quiet longest. */
const MOST_STREAMS = 64;
/** A client that has stopped reading is dropped before its answers fill the memory. */
const MOST_UNREAD_BYTES = 16 * 1024 * 1024;

const encoder = new TextEncoder();

interface Stream {
  c: Context<App>;
  transport: Transport;
}

/**
 * One user's legacy SSE streams. A message is posted in one request and answered on another, long after the first has
 * ended, and only a Durable Object can join the two.
 */
export class SseStreams extends DurableObject<Env> {
  /** In the order of their last use. */
  readonly #streams = new Map<string, Stream>();
  readonly #app = new Hono<App>().get("/:user", (c) => {
    c.set("user", c.req.param("user"));
    return this.#open(c);
  });

  /** Opens a stream. The URL is the public origin and the user whom the Worker has let in. */
  override async fetch(request: Request): Promise<Response> {
    return this.#app.fetch(request, this.env);
  }

  /** Passes a client's message to its stream. Returns false if that stream is not open. */
  async deliver(session: string, json: string): Promise<boolean> {
    const stream = this.#streams.get(session);
    if (!stream) return false;
    this.#streams.delete(session);
    this.#streams.set(session, stream);
    const message: JSONRPCMessage = JSON.parse(json);
    stream.transport.onmessage?.(message);
    await passOnCancellation(stream.c, session, message);
    return true;
  }

  async #open(c: Context<App>): Promise<Response> {
    if (this.#streams.size >= MOST_STREAMS) await this.#streams.values().next().value?.transport.close();
    const session = crypto.randomUUID();
    const { readable, writable } = new IdentityTransformStream({ highWaterMark: MOST_UNREAD_BYTES });
    const writer = writable.getWriter();
    const write = (text: string) => {
      if ((writer.desiredSize ?? 0) <= 0) void transport.close();
      else writer.write(encoder.encode(text)).catch(transport.close);
    };
    const keepAlive = setInterval(() => write(": keepalive\n\n"), KEEP_ALIVE_MS);
    const transport: Transport = {
      start: async () => write(`event: endpoint\ndata: ${MESSAGES_PATH}?sessionId=${session}\n\n`),
      send: async (message) => write(`event: message\ndata: ${JSON.stringify(message)}\n\n`),
      close: async () => {
        if (!this.#streams.delete(session)) return;
        clearInterval(keepAlive);
        writer.close().catch(() => {});
        transport.onclose?.();
      },
    };
    this.#streams.set(session, { c, transport });
    await createMcpServer(c, session, await offersStan(c)).connect(transport);
    return new Response(readable, {
      headers: {
        "content-type": "text/event-stream",
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no",
      },
    });
  }
}

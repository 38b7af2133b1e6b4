// MCP over stdio: a relay to the same Worker that HTTP clients reach.

import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { CALL_WAIT_MS } from "../../src/protocol/limits.ts";
import { findOrStart } from "../connect.ts";
import { aborted } from "../signals.ts";
import { addLibraries } from "./add-libraries.ts";
import type { InstanceOptions } from "./instance.ts";
import { findInstance } from "./state.ts";

const INTERNAL_ERROR = -32603;
const LAST_ANSWERS_MS = CALL_WAIT_MS + 5000;

export async function serveStdio(options: InstanceOptions, signal: AbortSignal): Promise<void> {
  // The transport would close at the end of its input, and drop the answers to requests that were piped in.
  const input = new PassThrough();
  const stdio = new StdioServerTransport(input);
  const unanswered = new Set<unknown>();
  const finished = Promise.withResolvers<void>();
  let protocolVersion: string | undefined;

  function answer(message: JSONRPCMessage): void {
    if (isJSONRPCResultResponse(message) && typeof message.result.protocolVersion === "string") {
      protocolVersion = message.result.protocolVersion;
    }
    if ("id" in message) unanswered.delete(message.id);
    void stdio.send(message).catch(() => {});
  }

  async function attach() {
    const instance = await findOrStart(options, signal);
    if (!instance.own) {
      await addLibraries(options, signal);
      // A client may stay for days, so the instance does not wait for it: the relay starts another if need be.
      await instance[Symbol.asyncDispose]();
    }
    const key = instance.own ? instance.ownerKey : (options.token ?? instance.ownerKey);
    // The session id tells this client's cancels from those of the user's other clients.
    const headers = { authorization: `Bearer ${key}`, "mcp-session-id": crypto.randomUUID() };
    const http = new StreamableHTTPClientTransport(new URL("/mcp", instance.url), { requestInit: { headers } });
    http.onmessage = answer;
    await http.start();
    instance.own?.ended.catch(finished.reject);
    return { instance, http };
  }

  let attached = attach();
  await attached;

  async function relay(message: JSONRPCMessage): Promise<void> {
    // The instance may belong to another `serve`, whose client has since quit.
    attached = attached.then((link) =>
      link.instance.own || findInstance(options.stateDir)?.stamp === link.instance.stamp ? link : attach(),
    );
    const { http } = await attached;
    if (protocolVersion) http.setProtocolVersion(protocolVersion);
    await http.send(message);
  }

  stdio.onmessage = (message) => {
    if (isJSONRPCRequest(message)) unanswered.add(message.id);
    relay(message).catch((error: Error) => {
      if (isJSONRPCRequest(message) && unanswered.has(message.id)) {
        answer({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: error.message } });
      }
    });
  };
  stdio.onclose = finished.resolve;
  await stdio.start();
  process.stdin.on("end", async () => {
    const deadline = Date.now() + LAST_ANSWERS_MS;
    do await sleep(20);
    while (unanswered.size > 0 && Date.now() < deadline);
    process.stdout.write("", () => finished.resolve());
  });
  process.stdin.pipe(input, { end: false });
  try {
    await Promise.race([finished.promise, aborted(signal)]);
  } finally {
    await (await attached).instance.own?.stop();
  }
}

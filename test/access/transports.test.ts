import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as FirstSse } from "@modelcontextprotocol/sdk/client/sse.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../cli/bootstrap/paths.js";
import { eventually, fermiacArguments, startProduct } from "../support/product.ts";

const MODERN = { versionNegotiation: { mode: "auto" } };

let product = null;
beforeAll(async () => {
  product = await startProduct();
});
afterAll(() => product?.stop());

const signedIn = () => ({ requestInit: { headers: { authorization: `Bearer ${product.key}` } } });
const http = () => new StreamableHTTPClientTransport(new URL("/mcp", product.url), signedIn());
const stdio = () =>
  new StdioClientTransport({
    command: process.execPath,
    args: [...fermiacArguments, "serve", "--state-dir", product.stateDir],
    env: process.env,
  });

const WAYS = {
  "2026-07-28": [http, MODERN],
  "2025 Streamable HTTP": [http],
  "legacy SSE": [() => new SSEClientTransport(new URL("/mcp/sse", product.url), signedIn())],
  "2025 stdio": [stdio],
  "2026-07-28 stdio": [stdio, MODERN],
};

async function connect(way) {
  const [transport, options] = WAYS[way];
  const client = new Client({ name: "test", version: "1" }, options);
  onTestFinished(() => client.close());
  await client.connect(transport());
  return client;
}

const python = (client, code, workspace, options) =>
  client.callTool({ name: "execute_python", arguments: { code, workspace } }, options);
const jobs = async () => (await product.call("list_jobs")).jobs;
const runningJobs = (count) =>
  eventually(async () => {
    const running = (await jobs()).filter(({ status }) => status === "running");
    return running.length === count && running;
  });

/** Starts a call that never ends by itself, and returns once it is running. */
async function startWaiting(client, workspace, options, othersRunning = 0) {
  python(client, "import time; time.sleep(1000)", workspace, options).catch(() => {});
  await runningJobs(othersRunning + 1);
}

describe.each(Object.keys(WAYS))("%s", (way) => {
  test("serves the one tool table, with progress", async () => {
    const client = await connect(way);
    expect(client.getNegotiatedProtocolVersion().slice(0, 4)).toBe(way.startsWith("2026") ? "2026" : "2025");
    expect((await client.listTools()).tools).toEqual((await (await product.mcp()).listTools()).tools);
    await startWaiting(client, "default");
    const progress = [];
    const second = python(client, "6 * 7", "default", { onprogress: (each) => progress.push(each) });
    await eventually(() => progress.some(({ message }) => /Waiting for an earlier call/.test(message)));
    await product.call("cancel_job", { job_id: (await runningJobs(2))[1].job_id });
    expect((await second).structuredContent.result).toBe("42");
  });

  test("cancels a call", async () => {
    const client = await connect(way);
    const stop = new AbortController();
    await startWaiting(client, "default", { signal: stop.signal });
    const [{ job_id }] = await runningJobs(1);
    stop.abort();
    await runningJobs(0);
    expect((await jobs()).find((job) => job.job_id === job_id).status).toBe("cancelled");
  });
});

test.each(["2025 Streamable HTTP", "legacy SSE"])("a dropped %s connection loses nothing", async (way) => {
  const client = await connect(way);
  const newestJob = async () => (await jobs())[0]?.job_id;
  const before = await newestJob();
  python(client, "import time; time.sleep(0.7); 'kept'", "default", { onprogress() {} }).catch(() => {});
  const job_id = await eventually(async () => (await newestJob()) !== before && newestJob());
  await client.transport.close();
  expect(await product.call("wait_job", { job_id })).toMatchObject({ result: "'kept'" });
});

test("of two clients whose requests have the same id, only the one that cancels is cancelled", async () => {
  const [stops, clients] = [[new AbortController(), new AbortController()], []];
  for (const [index, { signal }] of stops.entries()) {
    clients.push(await connect("2025 Streamable HTTP"));
    await startWaiting(clients[index], index ? "other" : "default", { signal }, index);
  }
  const [later] = await runningJobs(2);
  stops[0].abort();
  expect(await runningJobs(1)).toMatchObject([{ job_id: later.job_id }]);
  stops[1].abort();
  await runningJobs(0);
});

test("a quiet call still reports progress", async () => {
  const [progress, stop] = [[], new AbortController()];
  await startWaiting(await product.mcp(), "default", {
    onprogress: (each) => progress.push(each),
    signal: stop.signal,
  });
  await eventually(() => progress.filter(({ message }) => message === "running").length > 1);
  stop.abort();
  await runningJobs(0);
});

test("the 1.x client works at /sse, and its stream is closed to everyone else", async () => {
  const client = new FirstClient({ name: "test", version: "1" });
  const transport = new FirstSse(new URL("/sse", product.url), signedIn());
  await client.connect(transport);
  onTestFinished(() => client.close());
  expect((await python(client, "1 + 1")).structuredContent.result).toBe("2");
  const { pathname, search } = transport._endpoint;
  const post = async (user, body) => (await user.fetch(pathname + search, { method: "POST", body })).status;
  const ping = JSON.stringify({ jsonrpc: "2.0", id: 99, method: "ping" });
  expect([await post(await product.addUser("eve"), ping), await post(product, "[1]")]).toEqual([404, 400]);
});

test.each([
  ["not JSON", 400],
  ["null", 400],
  ["[]", 400],
  ['{"method": "tools/list"}', 400],
  ['{"jsonrpc": "2.0", "method": "notifications/cancelled"}', 202],
])("a bad message gets a quick answer (%#)", async (body, status) => {
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  expect((await product.fetch("/mcp", { method: "POST", headers, body })).status).toBe(status);
});

test("a refusal reaches a client that is still sending, and does not wait for one that has stopped", async () => {
  const body = "x".repeat(5e6);
  for (let round = 0; round < 10; round++) {
    expect((await product.fetch("/mcp", { method: "POST", body })).status).toBe(413);
    expect((await fetch(`${product.url}/mcp`, { method: "POST", body })).status).toBe(401);
  }
  const stalled = request(`${product.url}/mcp`, { method: "POST", headers: { "content-length": 1e10 } });
  onTestFinished(() => void stalled.destroy());
  stalled.on("error", () => {}).flushHeaders();
  expect((await once(stalled, "response"))[0].statusCode).toBe(401);
});

test("the built-in tool list is under 32 KB, with ChatGPT's annotations on every tool", async () => {
  const { tools } = await (await product.mcp()).listTools();
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThan(32_000);
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["search", "fetch", "fit_and_evaluate"]));
  const hint = expect.any(Boolean);
  for (const { annotations } of tools)
    expect(annotations).toMatchObject({ readOnlyHint: hint, destructiveHint: hint, openWorldHint: hint });
});

test("passes the MCP conformance suite", async () => {
  const served = await startProduct({ args: [join(import.meta.dirname, "conformance_tools.py")] });
  onTestFinished(served.stop);
  // The suite cannot send a key, so a proxy adds one and changes nothing else.
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${served.key}` };
    const forwarded = request(served.url + incoming.url, { method: incoming.method, headers }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    );
    incoming.pipe(forwarded);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  const { stdout } = await promisify(execFile)(process.execPath, [
    join(packageRoot, "node_modules/.bin/conformance"),
    ...["server", "--suite", "all", "--url", `http://127.0.0.1:${proxy.address().port}/mcp`],
    ...["--expected-failures", join(import.meta.dirname, "conformance-failures.yml")],
  ]).catch((error) => expect.unreachable(error.stdout));
  expect(stdout).toMatch(/✓ dns-rebinding-protection/);
});

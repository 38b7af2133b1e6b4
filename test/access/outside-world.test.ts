// What Cloudflare, its zones and MCP clients do that a local run never shows.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { pino } from "pino";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createConnectorWalk } from "../../cli/doctor/connector.ts";
import { reportConnector } from "../../cli/doctor/report.ts";
import { createHubClient, nodeHeaders } from "../../compute-node/src/link/hub-client.ts";
import { createSocket } from "../../compute-node/src/link/socket.ts";
import { connectAs } from "../support/product.ts";
import { SECRETS, startLoneWorker } from "./lone-worker.ts";
import { CALLBACK, createApp } from "./oauth-app.ts";

const CLAUDE_ID = "https://claude.ai/oauth/mcp-oauth-client-metadata";
const documents = {};
const headers = nodeHeaders(SECRETS.NODE_KEY, "0123456789abcdef");
const never = new AbortController().signal;
let [worker, owner] = [];

beforeAll(async () => {
  worker = await startLoneWorker({ documents });
  owner = connectAs(worker.url, SECRETS.OWNER_KEY);
});
afterEach(() => worker.setFaults({ r2: {}, hub: null, hubCalls: 0, subrequests: 1000 }));
afterAll(() => worker?.stop());

/** A zone in front of the Worker. Like Browser Integrity Check, it always blocks a request with no User-Agent. */
async function startZone(isBlocked = (_) => false, added = {}) {
  const server = createServer((incoming, outgoing) => {
    if (!incoming.headers["user-agent"] || isBlocked(incoming)) {
      return outgoing.writeHead(403, { server: "cloudflare" }).end("Your request was blocked.");
    }
    const options = { method: incoming.method, headers: { ...incoming.headers, ...added } };
    const pass = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(worker.url + incoming.url, options, pass));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describe("R2", () => {
  const upload = (name) => owner.call("upload_dataset", { name, csv: "x,y\n1,2\n3,4\n" });
  const asNode = (path, init) => fetch(`${worker.url}/node/${path}`, { headers, method: "POST", ...init });
  const key = (name) => `key=users/owner/runs/0123456789ab/${name}`;

  test("the Hub's write outlasts passing errors, and is not repeated after any other", async () => {
    await worker.setFaults({ r2: { put: [10001, 10043, 10058] } });
    expect((await upload("kept")).status).toBe("pending");
    expect((await worker.setFaults({})).r2.put).toEqual([]);
    await worker.setFaults({ r2: { put: [10012, 10001] } });
    expect((await upload("refused")).code).toBe("internal_error");
    expect((await worker.setFaults({})).r2.put).toEqual([10001]);
  });

  test("a form of several parts is stored whole, though each step fails once", async () => {
    await worker.setFaults({ r2: { createMultipartUpload: [10043], uploadPart: [10001], complete: [10001] } });
    const text = `x,y\n${"1,2\n".repeat(1_500_000)}`;
    const body = new FormData();
    body.set("train", new Blob([text]), "large.csv");
    const response = await owner.fetch("/dataset/large", { method: "POST", body });
    expect(await response.json()).toMatchObject({ status: "pending" });
    expect(Object.values((await worker.setFaults({})).r2).flat()).toEqual([]);
    expect((await (await worker.bucket()).list()).objects.map(({ size }) => size)).toContain(text.length);
  });

  test("a node sends its stream again, through a zone that wants a User-Agent", async () => {
    await worker.setFaults({ r2: { put: [10001] } });
    const client = createHubClient(await startZone(), headers, never);
    const link = await client.putBytes(key("log").slice(4), Buffer.from("whole"));
    expect(await (await fetch(worker.url + link)).text()).toBe("whole");
  });

  test("the limit on subrequests is named", async () => {
    await worker.setFaults({ subrequests: 0 });
    expect(await (await asNode(`parts?${key("draws")}`)).json()).toMatchObject({ code: "plan_limit" });
  });
});

describe("the Hub's Durable Object", () => {
  test.each([
    [{ message: "Durable Object is overloaded. Too many requests queued.", overloaded: true }, "overloaded"],
    [{ message: "Durable Object reset because its code was updated.", retryable: true }, "interrupted"],
    [{ message: "Exceeded allowed volume of requests in Durable Objects free tier." }, "plan_limit"],
    [{ message: "A defect", remote: true }, "internal_error"],
  ])("%o is not retried, and is told apart", async (hub, code) => {
    await owner.mcp();
    await worker.setFaults({ hub });
    expect((await owner.call("list_jobs")).code).toBe(code);
    expect((await worker.setFaults({})).hubCalls).toBe(1);
  });

  test.each(["/v1/tools/list_jobs", "/node/ask/anything"])("%s says how long to wait out an overload", async (path) => {
    await worker.setFaults({ hub: { overloaded: true } });
    const response = await owner.fetch(path, { method: "POST", headers: path.startsWith("/node") ? headers : {} });
    expect([response.status, response.headers.get("retry-after")]).toEqual([503, "60"]);
  });
});

describe("a zone that blocks", () => {
  async function doctor(url, key = SECRETS.OWNER_KEY) {
    const lines = [];
    const log = vi.spyOn(console, "log").mockImplementation((line) => lines.push(line));
    await reportConnector(url, key);
    log.mockRestore();
    process.exitCode = undefined;
    return lines;
  }

  test("a node says so, and does not try for ever", async () => {
    const url = await startZone(() => true);
    const events = { greet: async () => ({}), receive() {} };
    const dialling = createSocket(url, headers, pino({ enabled: false })).stayConnected(events, never);
    await expect(dialling).rejects.toMatchObject({ code: "blocked" });
    const writing = createHubClient(url, headers, never).putBytes("key", Buffer.from("x"));
    await expect(writing).rejects.toMatchObject({ code: "blocked" });
  });

  test("doctor takes every step of a connector", async () => {
    const steps = ["firewall", "discovery", "registration", "sign-in page", "sign-in", "tool call"];
    expect((await doctor(await startZone())).map((line) => line.slice(0, 20).trim())).toEqual(
      steps.map((step) => `ok    ${step}`),
    );
  });

  test.each([
    [({ headers }) => headers["user-agent"] === "Claude-User", {}, /^FAIL +firewall.*Claude-User.*Block AI bots/s],
    [({ url }) => url.startsWith("/.well-known"), {}, /^FAIL +discovery.*403/s],
    [undefined, { host: "localhost:1" }, /^FAIL +discovery.*Host header/s],
    [({ url }) => url === "/oauth/register", {}, /^FAIL +registration/],
    [undefined, { cookie: "" }, /^FAIL +sign-in .*cookies/s],
    [({ url }) => url === "/oauth/token", {}, /^FAIL +sign-in .*oauth\/token/s],
  ])("doctor names the step that fails (%#)", async (isBlocked, added, last) => {
    expect((await doctor(await startZone(isBlocked, added))).at(-1)).toMatch(last);
  });
});

test("a client stays signed in while its metadata document is refused, until it is withdrawn", async () => {
  const walk = createConnectorWalk(worker.url);
  await walk.discovery();
  documents[CLAUDE_ID] = 403;
  await expect(walk.claudeDocument()).rejects.toThrow("automatic client registration");

  const redirect_uris = [CALLBACK, "https://claude.ai/api/mcp/auth_callback"];
  documents[CLAUDE_ID] = { client_id: CLAUDE_ID, client_name: "Claude", redirect_uris };
  const app = await createApp(worker.url, { clientId: CLAUDE_ID });
  const { refresh_token } = await app.signIn(SECRETS.OWNER_KEY);
  documents[CLAUDE_ID] = 410;
  expect((await app.refresh(refresh_token)).error).toBe("invalid_client");

  documents[CLAUDE_ID] = { client_id: CLAUDE_ID, client_name: "Claude", redirect_uris };
  await walk.claudeDocument();
  documents[CLAUDE_ID] = 403;
  await worker.advance(30 * 24 * 3600);
  expect(await app.refresh(refresh_token)).toHaveProperty("access_token");
  expect(await app.signIn(SECRETS.OWNER_KEY)).toHaveProperty("access_token");
});

describe("JSON-RPC", () => {
  test.each([[{}], [{ onprogress() {} }]])("an unknown tool is -32602 (%#)", async (options) => {
    await expect(owner.call("list_job", {}, options)).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("Did you mean list_jobs?"),
    });
  });

  test.each(["/mcp", "/mcp/messages"])("bad JSON at %s is -32700", async (path) => {
    const response = await owner.fetch(path, { method: "POST", body: "{" });
    expect([response.status, await response.json()]).toMatchObject([400, { id: null, error: { code: -32700 } }]);
  });
});

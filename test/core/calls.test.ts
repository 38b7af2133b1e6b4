// The rules that every tool shares, through each interface.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Fermiac } from "../../cli/client/index.ts";
import { tools } from "../../src/tools/table.ts";
import { connectAs, eventually, fermiacArguments, startProduct } from "../support/product.ts";

let product = null;
beforeAll(async () => {
  product = await startProduct({ env: { ...process.env, STAN_MCP_TOKEN: "chosen-by-the-operator" } });
});
afterAll(() => product?.stop());

const post = (tool, body) => product.fetch(`/v1/tools/${tool}`, { method: "POST", body, duplex: "half" });

test("MCP 2025, MCP 2026, REST, the CLI and the typed client answer alike", async () => {
  const expected = await product.call("get_capabilities");
  expect(tools.get("get_capabilities").output.parse(expected).nodes).toMatchObject([{ python: true, scores: true }]);
  const modern = connectAs(product.url, product.key, { versionNegotiation: { mode: "auto" } });
  expect(await modern.call("get_capabilities")).toEqual(expected);
  expect(await (await post("get_capabilities")).json()).toEqual(expected);
  expect(JSON.parse((await product.cli(["call", "get_capabilities"])).stdout)).toEqual(expected);
  expect(await new Fermiac({ url: product.url, token: product.key }).call("get_capabilities")).toEqual(expected);
});

test("the operator's token is the owner's key, and is not printed", () => {
  expect(product.key).toBe("chosen-by-the-operator");
  expect(product.output()).not.toContain(product.key);
});

test("OpenAPI describes every tool", async () => {
  const { paths } = await (await product.fetch("/openapi.json")).json();
  for (const name of tools.keys()) expect(paths[`/v1/tools/${name}`].post.operationId).toBe(name);
  expect(paths["/execute"].post.requestBody.content["application/json"].schema.required).toEqual(["code"]);
});

test.each([
  ["an unknown tool", "list_job", "{}", 404, "Did you mean list_jobs?"],
  ["broken JSON", "list_jobs", "{", 400, "not JSON"],
  ["an unknown argument", "wait_job", '{"jobid": "x"}', 400, "Did you mean job_id?"],
  ["an unknown job", "wait_job", '{"job_id": "x"}', 404, "no job x"],
  ["too much nesting", "list_jobs", "[".repeat(100_000) + "]".repeat(100_000), 400, "64 levels"],
  ["too much code", "execute_python", JSON.stringify({ code: "é".repeat(600_000) }), 400, "1 MB"],
  ["too large a body", "list_jobs", JSON.stringify({ x: "x".repeat(5e6) }), 413, "4 MB"],
  ["too large a body of unknown length", "list_jobs", new Blob([" ".repeat(5e6)]).stream(), 413, "4 MB"],
])("%s is refused with its cause", async (_, tool, body, status, message) => {
  const response = await post(tool, body);
  expect(await response.json()).toEqual({
    status: "error",
    code: expect.any(String),
    message: expect.stringContaining(message),
    hint: expect.any(String),
  });
  expect(response.status).toBe(status);
});

test("a failed call is exit 1 with the error as JSON, and an exception in the typed client", async () => {
  const { code, stdout } = await product.cli(["call", "wait_job", "-"], { input: '{"job_id": "x"}' });
  expect([code, JSON.parse(stdout).code]).toEqual([1, "unknown_job"]);
  const client = new Fermiac({ url: product.url, token: "wrong" });
  await expect(client.call("list_jobs")).rejects.toMatchObject({ code: "unauthorized" });
});

test("requests piped into `serve` are answered before it ends", async () => {
  const params = { name: "execute_python", arguments: { code: "import time; time.sleep(0.3); 6 * 7" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const { code, stdout } = await product.cli(["serve"], { input });
  expect([code, JSON.parse(stdout).result.structuredContent.result]).toEqual([0, "42"]);
});

describe.each([
  ["2025", {}],
  ["2026", { versionNegotiation: { mode: "auto" } }],
])("stdio, MCP %s", (_, options) => {
  test("joins the running instance, shares its variables, and can cancel", async () => {
    const client = new Client({ name: "test", version: "1" }, options);
    const args = [...fermiacArguments, "serve", "--state-dir", product.stateDir];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([...tools.keys()]);
    await product.call("execute_python", { code: "n_sites = 7" });
    const execute = (code, callOptions) =>
      client.callTool({ name: "execute_python", arguments: { code } }, callOptions);
    expect((await execute("n_sites")).structuredContent.result).toBe("7");

    const abort = new AbortController();
    const endless = execute("while True: pass", { signal: abort.signal });
    const latest = async () => (await product.call("list_jobs")).jobs[0]?.status;
    await eventually(async () => (await latest()) === "running");
    abort.abort();
    await expect(endless).rejects.toThrow();
    await eventually(async () => (await latest()) === "cancelled");
    await client.close();
  });
});

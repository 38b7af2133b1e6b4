import { afterAll, beforeAll, expect, test } from "vitest";
import { connectAs, startProduct } from "../support/product.ts";

let product = null;
beforeAll(async () => {
  product = await startProduct();
});
afterAll(() => product?.stop());

test("MCP 2025, MCP 2026, REST and the CLI answer alike", async () => {
  const modern = connectAs(product.url, product.key, { versionNegotiation: { mode: "auto" } });
  const expected = await product.call("get_capabilities");
  expect(expected).toMatchObject({ status: "ok", server: "fermiac", nodes: [{ python: true, scores: true }] });
  expect(await modern.call("get_capabilities")).toEqual(expected);
  expect(await (await product.fetch("/v1/tools/get_capabilities", { method: "POST" })).json()).toEqual(expected);
  expect(JSON.parse((await product.cli(["call", "get_capabilities"])).stdout)).toEqual(expected);
});

test("keys", async () => {
  const made = await product.cli(["key", "create", "second"]);
  expect(made.stdout).toMatch(/^fmc_\w+\n$/);
  expect((await product.cli(["key", "revoke", "nope"])).stderr).toContain("no key with the id nope");
});

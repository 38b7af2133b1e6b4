import { Client, SSEClientTransport } from "@modelcontextprotocol/client";
import { createApp } from "../access/oauth-app.ts";
import { connectAs, startProduct } from "../support/product.ts";
import { race } from "./harness.ts";

const CALL = { name: "execute_python", arguments: { code: "1 + 1" } };

export default async (bench) => {
  const product = await startProduct();
  try {
    const { key } = await product.addUser("bench");
    const app = await createApp(product.url);
    const tokenFor = async () => (await app.signIn(key)).access_token;
    const sse = new Client({ name: "bench", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await sse.connect(new SSEClientTransport(new URL("/sse", product.url), { requestInit }));
    const clients = {
      key: await connectAs(product.url, key).mcp(),
      token: await connectAs(product.url, await tokenFor()).mcp(),
      modern: await connectAs(product.url, key, { versionNegotiation: { mode: "auto" } }).mcp(),
      sse,
    };
    const calls = Object.entries(clients).map(([name, client]) => [name, () => client.callTool(CALL)]);
    const warm = await race(Object.fromEntries(calls), { rounds: 1000, warmUp: 200 });
    await sse.close();
    const sides = ({ token, key }) => `${token.toFixed(2)} ms against ${key.toFixed(2)} ms`;
    bench.report("What an OAuth token adds to a warm Python call", warm.token - warm.key, "ms", {
      atMost: 0.5,
      detail: sides(warm),
    });

    // A chat's calls are seconds apart, so it is never the cache that knows its token.
    const rounds = 200;
    const unseen = { key: [], token: [] };
    for (let made = 0; made < rounds; made++) {
      unseen.key.push(await product.createKey("bench"));
      unseen.token.push(await tokenFor());
    }
    const callWith = (secrets) => async (round) =>
      (
        await connectAs(product.url, secrets[round]).fetch("/execute", { method: "POST", body: '{"code": "1"}' })
      ).text();
    const cold = await race({ key: callWith(unseen.key), token: callWith(unseen.token) }, { rounds });
    bench.report("The same, when neither key nor token is cached", cold.token - cold.key, "ms", {
      atMost: 0.5,
      detail: sides(cold),
    });

    bench.report("A warm Python call: 2025 Streamable HTTP", warm.key, "ms");
    bench.report("A warm Python call: MCP 2026-07-28", warm.modern, "ms");
    bench.report("A warm Python call: legacy SSE", warm.sse, "ms");
  } finally {
    await product.stop();
  }
};

// The Worker on workerd with no node, a clock that tests can move, and a stand-in for the internet.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare, Response } from "miniflare";
import { ensureWorkerBuild } from "../../cli/local/worker-build.ts";
import { connectAs } from "../support/product.ts";

export const SECRETS = {
  ADMIN_KEY: "admin-key-of-this-test-only",
  OWNER_KEY: "owner-key-of-this-test-only",
  NODE_KEY: "node-key-of-this-test-only",
  LINK_SECRET: "link-secret-of-this-test-only",
};

// The Durable Objects share the Worker's isolate, and so its clock.
const WITH_CLOCK = `
import worker from "./index.js";
export * from "./index.js";
const realNow = Date.now;
let ahead = 0;
Date.now = () => realNow() + ahead;
export const Clock = { fetch: async (request) => new Response(String((ahead += Number(await request.text())))) };
export default worker;
`;

/** `documents` maps URLs to the JSON that the Worker finds there. */
export async function startLoneWorker({ documents = {}, bindings = {} } = {}) {
  const folder = await ensureWorkerBuild();
  const modules = readdirSync(folder)
    .filter((name) => !name.endsWith(".map"))
    .map((name) => ({ type: name.endsWith(".js") ? "ESModule" : "Text", path: join(folder, name) }));
  const optionsWith = (changes, port = 0) =>
    convertV4MiniflareOptions({
      ...JSON.parse(readFileSync(join(folder, "options.json"), "utf8")),
      name: "fermiac",
      modulesRoot: folder,
      modules: [{ type: "ESModule", path: join(folder, "clock.js"), contents: WITH_CLOCK }, ...modules],
      bindings: { ...SECRETS, ...bindings, ...changes },
      cf: false,
      telemetry: { enabled: false },
      outboundService: ({ url }) =>
        url in documents ? Response.json(documents[url]) : new Response(null, { status: 404 }),
      unsafeDirectSockets: [
        { host: "127.0.0.1", port },
        { host: "127.0.0.1", port: 0, entrypoint: "Clock" },
      ],
    });
  const miniflare = new Miniflare(optionsWith({}));
  const { origin: url, port } = await miniflare.unsafeGetDirectURL("fermiac");
  const admin = connectAs(url, SECRETS.ADMIN_KEY);
  return {
    url,
    bucket: () => miniflare.getR2Bucket("BUCKET"),
    createKey: async (user, kind = "user") =>
      (await admin.fetch("/admin/keys", { method: "POST", body: JSON.stringify({ user, kind }) })).json(),
    revokeKey: (id) => admin.fetch(`/admin/keys/${id}`, { method: "DELETE" }),
    async advance(seconds) {
      await fetch(await miniflare.unsafeGetDirectURL("fermiac", "Clock"), {
        method: "POST",
        body: `${seconds * 1000}`,
      });
    },
    /** Keeps the storage, and sets the clock right again. */
    redeploy: (changes) => miniflare.setOptions(optionsWith(changes, Number(port))),
    stop: () => miniflare.dispose(),
  };
}

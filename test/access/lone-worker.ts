// The Worker on workerd with no node, a clock and faults that tests can set, and a stand-in for the internet.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Response } from "miniflare";
import { startWorker } from "../../cli/local/worker.ts";
import { ensureWorkerBuild } from "../../cli/local/worker-build.ts";
import { connectAs, temporaryFolder } from "../support/product.ts";
import { WITH_FAULTS } from "./platform-faults.ts";

export const SECRETS = {
  ADMIN_KEY: "admin-key-of-this-test-only",
  OWNER_KEY: "owner-key-of-this-test-only",
  NODE_KEY: "node-key-of-this-test-only",
  LINK_SECRET: "link-secret-of-this-test-only",
};

/** `documents` maps URLs to the JSON that the Worker finds there, or to a status. */
export async function startLoneWorker({ documents = {} } = {}) {
  const [folder, stateDir, host] = [await ensureWorkerBuild(), temporaryFolder(), "127.0.0.1"];
  const built = readdirSync(folder)
    .filter((name) => /\.(js|txt|html)$/.test(name))
    .map((name) => ({ type: name.endsWith(".js") ? "ESModule" : "Text", path: join(folder, name) }));
  const start = (secrets, port) =>
    startWorker({
      stateDir,
      host,
      port,
      secrets,
      extra: {
        modules: [{ type: "ESModule", path: join(folder, "faults.js"), contents: WITH_FAULTS }, ...built],
        outboundService: ({ url }) =>
          typeof documents[url] === "object"
            ? Response.json(documents[url])
            : new Response(null, { status: documents[url] ?? 404 }),
        unsafeDirectSockets: [
          { host, port },
          { host, port: 0, entrypoint: "Faults" },
        ],
      },
    });
  let miniflare = await start(SECRETS, 0);
  const { origin: url, port } = await miniflare.unsafeGetDirectURL("fermiac");
  const admin = connectAs(url, SECRETS.ADMIN_KEY);
  async function setFaults(changes) {
    const control = await miniflare.unsafeGetDirectURL("fermiac", "Faults");
    return (await fetch(control, { method: "POST", body: JSON.stringify(changes) })).json();
  }
  return {
    url,
    setFaults,
    bucket: () => miniflare.getR2Bucket("BUCKET"),
    createKey: async (user, kind = "user") =>
      (await admin.fetch("/admin/keys", { method: "POST", body: JSON.stringify({ user, kind }) })).json(),
    revokeKey: (id) => admin.fetch(`/admin/keys/${id}`, { method: "DELETE" }),
    advance: (seconds) => setFaults({ aheadMs: seconds * 1000 }),
    /** Keeps the storage, and sets the clock right again. */
    async redeploy(changes) {
      await miniflare.dispose();
      miniflare = await start({ ...SECRETS, ...changes }, Number(port));
    },
    async stop() {
      await miniflare.dispose();
      rmSync(stateDir, { recursive: true });
    },
  };
}

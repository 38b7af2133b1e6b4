import { rmSync } from "node:fs";
import { claimPort } from "../../cli/local/ports.ts";
import { startWorker } from "../../cli/local/worker.ts";
import { temporaryFolder, usersOf } from "../support/product.ts";

const SECRETS = { ADMIN_KEY: "admin-of-this-test", OWNER_KEY: "owner-of-this-test", LINK_SECRET: "links-of-this-test" };

/** The Worker with no node, and a view of its bucket. `extra` adds to Miniflare's options. */
export async function startBareWorker(extra = {}) {
  const [stateDir, host] = [temporaryFolder(), "127.0.0.1"];
  const port = await claimPort(host, 0, "--port");
  const miniflare = await startWorker({ stateDir, host, port, secrets: SECRETS, extra });
  const bucket = await miniflare.getR2Bucket("BUCKET");
  return {
    ...usersOf({ url: `http://${host}:${port}`, ownerKey: SECRETS.OWNER_KEY, adminKey: SECRETS.ADMIN_KEY }),
    miniflare,
    bucket,
    keys: async (prefix = "") => (await bucket.list({ prefix })).objects.map(({ key }) => key),
    stop: () => miniflare.dispose().then(() => rmSync(stateDir, { recursive: true })),
  };
}

// The Worker on Miniflare, with its Durable Objects and R2 bucket in the state folder.
import "./miniflare-patch.ts";
import "./kill-workerd-on-exit.ts";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare, type Request, Response } from "miniflare";
import { createDiskReserve } from "./disk-reserve.ts";
import { ensureWorkerBuild } from "./worker-build.ts";

export interface WorkerOptions {
  stateDir: string;
  host: string;
  port: number;
  /** 0 turns uploads off. */
  uploadPort?: number;
  secrets: Record<string, string>;
  /** Further options of Miniflare's own. */
  extra?: object;
}

const LOOPBACK = /^(localhost|::1|127\.[\d.]+)$/;
/** The wait before unused blobs are removed. A short command ends sooner, and so does not pay for it. */
const TIDY_AFTER_MS = 3000;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function modulesIn(folder: string) {
  const extras = readdirSync(folder).filter((name) => /\.(txt|html|sql)$/.test(name));
  return [
    { type: "ESModule", path: join(folder, "index.js") },
    ...extras.map((name) => ({ type: "Text", path: join(folder, name) })),
  ];
}

export async function startWorker({
  stateDir,
  host,
  port,
  uploadPort,
  secrets,
  extra,
}: WorkerOptions): Promise<Miniflare> {
  const folder = await ensureWorkerBuild();
  const configured = JSON.parse(readFileSync(join(folder, "options.json"), "utf8"));
  const startedAt = Date.now();
  const isDiskFull = createDiskReserve(stateDir);
  const ownListeners = STOP_SIGNALS.map((signal) => process.listeners(signal));
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      ...configured,
      name: "fermiac",
      modulesRoot: folder,
      modules: modulesIn(folder),
      bindings: {
        ...configured.bindings,
        ...secrets,
        ...(LOOPBACK.test(host) ? {} : { ANY_HOST: "1" }),
        ...(uploadPort === undefined ? {} : { UPLOAD_PORT: String(uploadPort) }),
      },
      serviceBindings: {
        DISK: ({ url }: Request) => Response.json(isDiskFull(Number(new URL(url).searchParams.get("bytes")))),
      },
      resourcePersistencePath: join(stateDir, "worker"),
      cf: false,
      telemetry: { enabled: false },
      handleStructuredLogs: ({ message }: { message: string }) => console.error(message),
      // Direct sockets reach the Worker itself. Miniflare's own entry, with its development routes, stays on a private port.
      host: "127.0.0.1",
      port: 0,
      unsafeDirectSockets: [{ host, port }, ...(uploadPort ? [{ host, port: uploadPort, entrypoint: "Uploads" }] : [])],
      ...extra,
    }),
  );
  // Miniflare would exit on a signal at once, before the node has stopped.
  for (const [index, signal] of STOP_SIGNALS.entries()) {
    for (const listener of process.listeners(signal))
      if (!ownListeners[index]?.includes(listener)) process.off(signal, listener);
  }
  await miniflare.ready;
  const tidy = async () => (await import("./worker-storage.ts")).removeUnusedBlobs(stateDir, startedAt);
  setTimeout(
    () => tidy().catch((error) => console.error(`Unused files were not removed: ${error.message}`)),
    TIDY_AFTER_MS,
  ).unref();
  return miniflare;
}

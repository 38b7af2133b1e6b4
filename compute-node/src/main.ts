// The daemon's process. Its supervisor sends the settings over IPC, which keeps the key out of `ps`.
import { once, setMaxListeners } from "node:events";
import { pino } from "pino";
import { FermiacError } from "../../src/protocol/errors.ts";
import { runNode } from "./daemon.ts";
import type { NodeSettings } from "./settings.ts";

/** What the daemon tells its supervisor. After `failed` it must not be started again. */
export type DaemonReport = { type: "ready" } | { type: "failed"; error: ReturnType<FermiacError["toResult"]> };

const report = (message: DaemonReport) => new Promise((resolve) => process.send?.(message, resolve));

const log = pino(
  { level: process.env.FERMIAC_LOG ?? "info", base: undefined, formatters: { level: (level) => ({ level }) } },
  pino.destination(2),
);
const stop = new AbortController();
setMaxListeners(0);
for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(event, () => stop.abort());
// One job's stray promise must not end every other job.
process.on("unhandledRejection", (err) => log.error({ err }, "defect"));

const [settings] = (await once(process, "message")) as [NodeSettings];
try {
  await runNode(settings, log, stop.signal, () => void report({ type: "ready" }));
} catch (error) {
  if (!(error instanceof FermiacError)) throw error;
  await report({ type: "failed", error: error.toResult() });
}
process.exit(0);

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { DaemonReport } from "../../compute-node/src/main.ts";
import type { NodeSettings } from "../../compute-node/src/settings.ts";
import { typeScriptArguments } from "../bootstrap/launch.js";
import { CallError } from "../client/client.ts";

const RESTART_PAUSE_MS = 200;
const MOST_EARLY_DEATHS = 3;

export interface SupervisedNode {
  /** Resolves when the Hub first accepts the node's connection. */
  ready: Promise<void>;
  /** Rejects if the node gives up, and resolves once it has been stopped. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Runs the daemon in a process of its own, and starts it again whenever it dies. */
export function superviseNode(settings: NodeSettings, logLevel: string): SupervisedNode {
  const firstReady = Promise.withResolvers<void>();
  let child: ChildProcess | undefined;
  let isStopping = false;

  async function runOnce(): Promise<{ wasReady: boolean }> {
    const reports: DaemonReport[] = [];
    const env = { FERMIAC_LOG: logLevel, ...process.env };
    child = spawn(process.execPath, typeScriptArguments("compute-node/src/main.ts"), {
      stdio: ["ignore", 2, 2, "ipc"],
      env,
    });
    child.send(settings, () => {});
    child.on("message", (report: DaemonReport) => {
      reports[0] = report;
      if (report.type === "ready") firstReady.resolve();
    });
    const [code] = await once(child, "close");
    if (reports[0]?.type === "failed") throw new CallError(reports[0].error);
    // Ctrl-C reaches the daemon as well as this process.
    if (code !== 0 && !isStopping) console.error("The compute node died. Starting it again.");
    return { wasReady: reports.length > 0 || code === null };
  }

  async function keepRunning(): Promise<void> {
    for (let earlyDeaths = 0; !isStopping; ) {
      earlyDeaths = (await runOnce()).wasReady ? 0 : earlyDeaths + 1;
      if (isStopping) return;
      if (earlyDeaths >= MOST_EARLY_DEATHS) throw new Error("The compute node cannot start. Its last words are above.");
      await sleep(RESTART_PAUSE_MS);
    }
  }

  const ended = keepRunning();
  const ready = Promise.race([firstReady.promise, ended]);
  ready.catch(() => {});
  return {
    ready,
    ended,
    async stop() {
      isStopping = true;
      child?.kill();
      await ended.catch(() => {});
    },
  };
}

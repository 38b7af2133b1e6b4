// Keeps heavy or hostile files away from the daemon's own thread and memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { errorResultSchema, FermiacError } from "../../../../src/protocol/errors.ts";
import type { ComputeNode } from "../../service.ts";
import { badTable } from "./source.ts";
import type { Work } from "./work.ts";

const LONGEST_MS = 30 * 60_000;
/**
 * The child's heap limit. It is ample for a real file, while a few KB that unpack to billions of cells fail within
 * seconds.
 */
const HEAP = { bytes: 512 * 2 ** 20, perFileByte: 500 };

export async function performInChild(node: ComputeNode, work: Work, signal?: AbortSignal): Promise<void> {
  using guard = node.watchdog.guard([work.folder]);
  const needed = work.action === "read" ? HEAP.bytes + HEAP.perFileByte * statSync(work.path).size : Infinity;
  const heap = `--max-old-space-size=${Math.floor(Math.min(needed, node.settings.limits.memoryBytes) / 2 ** 20)}`;
  const child = spawn(process.execPath, [...process.execArgv, heap, join(import.meta.dirname, "child.ts")], {
    // What a parser says as it crashes may quote a label.
    stdio: ["pipe", "pipe", "ignore", "ipc"],
    env: {},
    signal,
    timeout: LONGEST_MS,
    killSignal: "SIGKILL",
  });
  guard.processes.add({ pid: child.pid ?? 0, kill: () => child.kill("SIGKILL") });
  child.stdin?.on("error", () => {}).end(JSON.stringify(work));
  const ended = Promise.all([once(child, "exit"), child.stdout ? text(child.stdout) : ""]);
  const [[code], refusal] = await ended.finally(() => signal?.throwIfAborted());
  guard.signal.throwIfAborted();
  if (code !== 0) {
    throw badTable(
      "The file could not be read: it is damaged, or too large for this node.",
      "Save it again as CSV, with no stray cells outside the table.",
    );
  }
  if (refusal) throw FermiacError.from(errorResultSchema.parse(JSON.parse(refusal)));
}

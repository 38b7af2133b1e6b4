// bubblewrap sets no resource limits, so they are kept by polling.
import { FermiacError } from "../../../src/protocol/errors.ts";
import { formatBytes } from "../../../src/protocol/limits.ts";
import type { NodeLimits } from "../settings.ts";
import { diskBytes } from "./disk-bytes.ts";
import { processTree, usesMoreMemory } from "./process-tree.ts";
import { storageLimitError, type UserLimits } from "./user-limits.ts";

const POLL_MS = 200;
const DISK_POLL_MS = 2000;

export interface Guarded {
  pid: number;
  kill(): void;
}

/** The limits of one workspace or run, shared by every process that is spawned with it. */
export interface Guard extends Disposable {
  /** Aborted with the limit's `FermiacError`, just before the processes are killed. */
  signal: AbortSignal;
  processes: Set<Guarded>;
}

function overLimit(code: string, what: string, flag: string, advice: string): FermiacError {
  return new FermiacError(code, `Stopped at the limit of ${what}.`, `${advice}, or ask the operator to raise ${flag}.`);
}

function checkProcesses(roots: number[], limits: NodeLimits): FermiacError | undefined {
  const pids = processTree(roots, limits.processes);
  if (pids.length > limits.processes) {
    return overLimit("process_limit", `${limits.processes} processes`, "--max-processes", "Start fewer at once");
  }
  if (usesMoreMemory(pids, limits.memoryBytes)) {
    return overLimit(
      "memory_limit",
      `${formatBytes(limits.memoryBytes)} of memory`,
      "--max-memory",
      "Hold less at once",
    );
  }
  return undefined;
}

export type Watchdog = ReturnType<typeof createWatchdog>;

export function createWatchdog(limits: NodeLimits, userLimits?: UserLimits) {
  return {
    /** Watches the processes added to the guard, and the size of `folders`, until it is disposed of. With a `user`, their own limits hold too. */
    guard(folders: string[] = [], user?: string): Guard {
      const breach = new AbortController();
      const processes = new Set<Guarded>();
      const stop = (error: FermiacError | undefined) => {
        if (!error) return;
        breach.abort(error);
        for (const guarded of processes) guarded.kill();
      };

      const roots = () => Array.from(processes, ({ pid }) => pid);
      const watch = user === undefined ? undefined : userLimits?.watch({ user, roots, stop });

      let lastSize = Number.POSITIVE_INFINITY;
      let nextDiskCheck = Date.now() + POLL_MS;
      const checkDisk = async () => {
        nextDiskCheck = Number.POSITIVE_INFINITY;
        const started = Date.now();
        const size = await diskBytes(folders);
        // Only growth is stopped, so that a workspace over its limit can still delete its files.
        if (size > limits.diskBytes && size > lastSize) {
          stop(
            overLimit(
              "disk_limit",
              `${formatBytes(limits.diskBytes)} of disk`,
              "--max-disk",
              "Write less or delete files",
            ),
          );
        }
        if (size > lastSize && user && userLimits && (await userLimits.diskRoom(user)) < 0) stop(storageLimitError());
        lastSize = size;
        nextDiskCheck = Date.now() + Math.max(size > limits.diskBytes ? 0 : DISK_POLL_MS, 20 * (Date.now() - started));
      };

      const timer = setInterval(() => {
        if (processes.size === 0) return;
        stop(checkProcesses(roots(), limits));
        if (folders.length > 0 && Date.now() >= nextDiskCheck) void checkDisk();
      }, POLL_MS).unref();
      return {
        signal: breach.signal,
        processes,
        [Symbol.dispose]() {
          clearInterval(timer);
          watch?.[Symbol.dispose]();
        },
      };
    },
  };
}

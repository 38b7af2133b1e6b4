// The limits that the operator has set for single users. Each holds for all of that user's work on this node together.
import { execFile } from "node:child_process";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { formatBytes } from "../../../src/protocol/limits.ts";
import type { NodeAllowance } from "../../../src/protocol/usage.ts";
import type { Folders } from "../folders.ts";
import { diskBytes } from "./disk-bytes.ts";
import { allowedCpus, memoryOf, processTree, usesMoreMemory } from "./process-tree.ts";

const POLL_MS = 200;

/** A workspace or a run. */
export interface UserWork {
  user: string;
  roots(): number[];
  stop(error: FermiacError): void;
}

export const storageLimitError = (): FermiacError =>
  new FermiacError(
    "storage_limit",
    "There is no room for this within your storage limit.",
    "Delete runs, uploads or workspace files, or ask the operator for more.",
  );

export type UserLimits = ReturnType<typeof createUserLimits>;

export function createUserLimits(folders: Folders) {
  const watched = new Set<UserWork>();
  /** The work whose processes may be tied to fewer CPUs than the node has. */
  const pinned = new WeakSet<UserWork>();
  const nodeCpus = allowedCpus(process.pid);
  let allowances = new Map<string, NodeAllowance>();
  let timer: NodeJS.Timeout | undefined;

  /** Stops the user's largest workspace or run if all of them together are over `limit`. */
  function enforceMemoryLimit(works: UserWork[], limit: number): void {
    const trees = works.map((work) => ({ work, pids: processTree(work.roots()) }));
    if (
      !usesMoreMemory(
        trees.flatMap(({ pids }) => pids),
        limit,
      )
    )
      return;
    const message = `Stopped at your limit of ${formatBytes(limit)} of memory, which is for all your workspaces and fits together.`;
    const hint = "Hold less at once, free a workspace with reset_environment, or ask the operator for more.";
    const [largest] = trees
      .map(({ work, pids }) => ({ work, bytes: memoryOf(pids) }))
      .sort((a, b) => b.bytes - a.bytes);
    largest?.work.stop(new FermiacError("memory_limit", message, hint));
  }

  /**
   * The CPUs that a user may run on. Limited users get consecutive ranges, which overlap only when there are too few
   * CPUs.
   */
  function cpusOf(user: string): number[] {
    let first = 0;
    for (const [other, { cores }] of allowances) {
      if (other === user && cores)
        return nodeCpus.filter((_, at) => (at + nodeCpus.length - first) % nodeCpus.length < cores);
      first = (first + (cores ?? 0)) % nodeCpus.length;
    }
    return nodeCpus;
  }

  /**
   * Pins the work's processes to its user's CPUs. It runs at every poll, since a process can widen its own set again.
   */
  function enforceCoreLimit(work: UserWork): void {
    const cpus = cpusOf(work.user);
    const isLimited = cpus.length < nodeCpus.length;
    if (!isLimited && !pinned.delete(work)) return;
    if (isLimited) pinned.add(work);
    for (const pid of processTree(work.roots())) {
      if (!isLimited || allowedCpus(pid).some((cpu) => !cpus.includes(cpu)))
        execFile("taskset", ["--all-tasks", "--pid", "--cpu-list", cpus.join(), String(pid)], () => {});
    }
  }

  function poll(): void {
    for (const work of watched) enforceCoreLimit(work);
    for (const [user, works] of Map.groupBy(watched, (work) => work.user)) {
      const limit = allowances.get(user)?.memoryBytes;
      if (limit) enforceMemoryLimit(works, limit);
    }
  }

  return {
    replace(all: [string, NodeAllowance][]): void {
      allowances = new Map(all);
      clearInterval(timer);
      poll();
      if (all.length > 0) timer = setInterval(poll, POLL_MS).unref();
    },

    watch(work: UserWork): Disposable {
      watched.add(work);
      return { [Symbol.dispose]: () => watched.delete(work) };
    },

    coresOf: (user: string): number => allowances.get(user)?.cores ?? Infinity,

    /** The bytes that the user's files on this node may still grow by. It is negative past their limit. */
    async diskRoom(user: string): Promise<number> {
      const allowed = allowances.get(user)?.diskBytes;
      return allowed === undefined ? Infinity : allowed - (await diskBytes([folders.kept(user)]));
    },
  };
}

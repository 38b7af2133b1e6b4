// The processes that user code has started.
import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { childrenOf, processTree } from "../sandbox/process-tree.ts";

/** Linux counts both clocks in hundredths of a second. */
const TICK_MS = 10;
const START_TIME_FIELD = 19;

/** When the process started, in clock ticks since boot, or 0 if that is unknown. */
function startTick(pid: number): number {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[START_TIME_FIELD]);
  } catch {
    return 0;
  }
}

/**
 * The descendants of `parents`. With `since`, a `performance.now()` time, a child that started earlier is left out, and
 * so are its descendants.
 */
export function userProcessesOf(parents: number[], since?: number): number[] {
  const children = parents.flatMap(childrenOf).filter((pid) => !parents.includes(pid));
  if (since === undefined) return processTree(children);
  const firstTick = Math.floor((uptime() * 1000 - (performance.now() - since)) / TICK_MS);
  return processTree(children.filter((pid) => (startTick(pid) || firstTick) >= firstTick));
}

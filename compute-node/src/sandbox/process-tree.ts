import { readdirSync, readFileSync } from "node:fs";

/** A process can end between any two reads of /proc, and macOS has none. */
function orNothing<Value>(read: () => Value, nothing: Value): Value {
  try {
    return read();
  } catch {
    return nothing;
  }
}

const readProc = (path: string): string => orNothing(() => readFileSync(`/proc/${path}`, "latin1"), "");

export function childrenOf(pid: number): number[] {
  return orNothing(() => readdirSync(`/proc/${pid}/task`), []).flatMap((thread) =>
    (readProc(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []).map(Number),
  );
}

/** The processes and their descendants, parents first. The walk stops once it has more than `most`. */
export function processTree(roots: number[], most = Number.POSITIVE_INFINITY): number[] {
  const found = [...roots];
  for (const pid of found) {
    if (found.length > most) break;
    found.push(...childrenOf(pid));
  }
  return found;
}

function sumKilobytes(text: string, fields: RegExp): number {
  return text.matchAll(fields).reduce((sum, match) => sum + Number(match[1]) * 1024, 0);
}

/** Quick to read, but counts pages that forked processes share once for each of them. */
export const residentBytes = (pid: number): number =>
  sumKilobytes(readProc(`${pid}/status`), /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);

/** Exact, but the kernel walks every page for it. */
export const proportionalBytes = (pid: number): number =>
  sumKilobytes(readProc(`${pid}/smaps_rollup`), /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm);

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  orNothing(() => process.kill(pid, signal), false);
}

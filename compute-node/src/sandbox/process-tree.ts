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

/** Resident memory (RSS). It is quick to read, but counts pages that forked processes share once for each of them. */
const residentBytes = (pid: number): number =>
  sumKilobytes(readProc(`${pid}/status`), /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);

/** Proportional memory (PSS). It is exact, but the kernel walks every page to compute it. */
const proportionalBytes = (pid: number): number =>
  sumKilobytes(readProc(`${pid}/smaps_rollup`), /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm);

export const memoryOf = (pids: number[], measure = proportionalBytes): number =>
  pids.reduce((total, pid) => total + measure(pid), 0);

export const usesMoreMemory = (pids: number[], bytes: number): boolean =>
  [residentBytes, proportionalBytes].every((measure) => memoryOf(pids, measure) > bytes);

/** The CPUs that any thread of the process may run on. */
export function allowedCpus(pid: number): number[] {
  const masks = orNothing(() => readdirSync(`/proc/${pid}/task`), []).map((thread) => {
    const hex = readProc(`${pid}/task/${thread}/status`).match(/^Cpus_allowed:\s+(\S+)/m)?.[1] ?? "0";
    return BigInt(`0x${hex.replaceAll(",", "")}`);
  });
  const bits = [...masks.reduce((all, mask) => all | mask, 0n).toString(2)].reverse();
  return bits.flatMap((bit, cpu) => (bit === "1" ? [cpu] : []));
}

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  orNothing(() => process.kill(pid, signal), false);
}

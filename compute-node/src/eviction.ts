import { globSync, lstatSync } from "node:fs";
import { rm } from "node:fs/promises";
import { diskBytes } from "./sandbox/disk-bytes.ts";

/** An entry used this recently may belong to a running job. */
const IN_USE_MS = 3600_000;

/** Removes the least recently used entries of `<root>/<user>/<kind>/` until all of them fit in `mostBytes`. */
export async function evictCaches(root: string, mostBytes: number): Promise<void> {
  let excess = (await diskBytes([root])) - mostBytes;
  if (excess <= 0) return;
  const usedAt = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
  const entries = globSync("*/*/*", { cwd: root }).map((entry) => `${root}/${entry}`);
  for (const { path } of entries.map((path) => ({ path, time: usedAt(path) })).sort((a, b) => a.time - b.time)) {
    if (excess <= 0) return;
    if (Date.now() - usedAt(path) < IN_USE_MS) continue;
    excess -= await diskBytes([path]);
    await rm(path, { recursive: true, force: true });
  }
}

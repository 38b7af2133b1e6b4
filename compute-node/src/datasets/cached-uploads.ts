// Records which uploads each cached file belongs to, so that the file is removed when the last of them is deleted.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type DatasetRef, storedUploads } from "../../../src/protocol/datasets.ts";
import type { ComputeNode } from "../service.ts";

/** Every entry's name starts with its file's digest. An empty entry `DIGEST.upload-ID` names one upload of that file. */
const MARK = ".upload-";
const digestOf = (entry: string): string => entry.slice(0, 64);
const uploadOf = (entry: string): string | undefined => entry.split(MARK)[1];

export function createCachedUploads(node: ComputeNode) {
  const folderOf = (user: string) => node.folders.cache(user, "tables");
  const unstored = new Set<string>();

  function note({ owner, key, sha256 }: DatasetRef): void {
    const path = owner && join(folderOf(owner), sha256 + MARK + basename(key));
    if (path && !existsSync(path)) writeFileSync(path, "");
  }

  /** Keeps `sweep` away from an upload that is not in R2 yet, which would otherwise look deleted. */
  function hold({ key }: DatasetRef): Disposable {
    unstored.add(basename(key));
    return { [Symbol.dispose]: () => unstored.delete(basename(key)) };
  }

  async function sweep(user: string, signal?: AbortSignal): Promise<void> {
    const folder = folderOf(user);
    const marks = readdirSync(folder).filter((entry) => uploadOf(entry) && !unstored.has(uploadOf(entry) ?? ""));
    if (marks.length === 0) return;
    const stored = new Set((await node.hub.ask(storedUploads, { user }, signal)).map((key) => basename(key)));
    const gone = new Set(marks.filter((mark) => !stored.has(uploadOf(mark) ?? "")));
    const entries = readdirSync(folder);
    const needed = new Set(entries.filter((entry) => uploadOf(entry) && !gone.has(entry)).map(digestOf));
    const unneeded = new Set([...gone].map(digestOf)).difference(needed);
    for (const entry of entries.filter((each) => gone.has(each) || unneeded.has(digestOf(each))))
      rmSync(join(folder, entry), { recursive: true, force: true });
  }

  /** Sweeps every user's cache, for uploads that were deleted while this node was offline. */
  async function sweepAll(): Promise<void> {
    const users = readdirSync(node.folders.state("cache")).filter((user) => !user.startsWith("."));
    for (const user of users) await sweep(user);
  }

  return { note, hold, sweep, sweepAll };
}

export type CachedUploads = ReturnType<typeof createCachedUploads>;

// Lists the files under a path of a workspace.
import type { Stats } from "node:fs";
import { lstat, opendir } from "node:fs/promises";
import { type FileEntry, invalidPath } from "../../../src/protocol/workspace-files.ts";
import { atPath, openFolder } from "./workspace-files.ts";

const MOST_ENTRIES = 50_000;
/** Files returned at a time. The tool trims them further to fit its result. */
const PAGE = 100;

const entryOf = (path: string, { size, mtime }: Stats): FileEntry => ({
  path,
  bytes: size,
  modified_at: mtime.toISOString(),
});

/** Up to `most` entries, by name. One that vanishes or cannot be read meanwhile is left out. */
async function readFolder(workspace: string, names: string[], most: number): Promise<[string, Stats][]> {
  await using folder = await openFolder(workspace, names);
  const found: string[] = [];
  for await (const { name } of await opendir(folder.path, { bufferSize: 512 })) if (found.push(name) >= most) break;
  const stats = await Promise.all(found.sort().map((name) => lstat(`${folder.path}/${name}`).catch(() => undefined)));
  return found.flatMap((name, at) => (stats[at] ? [[name, stats[at]]] : []));
}

/** Shallow files first. Links, and hidden folders below `start`, are left out. */
async function walk(workspace: string, start: string[]): Promise<{ files: FileEntry[]; isWhole: boolean }> {
  const files: FileEntry[] = [];
  const folders = [start];
  let room = MOST_ENTRIES;
  for (const names of folders) {
    const entries = await readFolder(workspace, names, room).catch(() => []);
    for (const [name, stats] of entries) {
      if (stats.isFile()) files.push(entryOf([...names, name].join("/"), stats));
      else if (stats.isDirectory() && !/^\.|^__pycache__$/.test(name)) folders.push([...names, name]);
    }
    room -= entries.length;
    if (room <= 0) break;
  }
  return { files, isWhole: room > 0 };
}

async function filesAt(workspace: string, path: string): ReturnType<typeof walk> {
  if (path === "") return walk(workspace, []);
  const stats = await atPath(workspace, path, (entry) => lstat(entry));
  if (stats.isDirectory()) return walk(workspace, path.split("/"));
  if (stats.isFile()) return { files: [entryOf(path, stats)], isWhole: true };
  throw invalidPath(path, "is neither a folder nor a regular file");
}

export async function listFiles(
  workspace: string,
  { path, offset, contains }: { path: string; offset: number; contains: string },
) {
  const { files: all, isWhole } = await filesAt(workspace, path);
  const files = all.filter((file) => file.path.toLowerCase().includes(contains.toLowerCase()));
  return {
    files: files.slice(offset, offset + PAGE),
    total_files: files.length,
    total_bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
    isWhole,
  };
}

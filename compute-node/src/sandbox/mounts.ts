// No mount point is made where a user can write. A user could put a link there, which the next sandbox's set-up would
// follow: bubblewrap before 0.12 then makes files outside the sandbox (CVE-2026-87766).
import { readdirSync, readlinkSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";

export function isWithin(path: string, folder: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith("../") && !isAbsolute(route);
}

/** Binds everything in `folder` but `guarded`, and none of the folders that lead to those. */
function bindAround(folder: string, guarded: string[]): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (guarded.includes(path)) return [];
    if (entry.isSymbolicLink()) return ["--symlink", readlinkSync(path), path];
    return guarded.some((each) => isWithin(each, path)) ? bindAround(path, guarded) : ["--bind-try", path, path];
  });
}

/**
 * bubblewrap's arguments for the operator's writable `folders`. One that holds a `guarded` folder, which is hidden or
 * read-only, is rebuilt in memory from its entries, and is made read-only by `finish` once all mounts are in place.
 */
export function writableMounts(folders: string[], guarded: string[]) {
  const outermost = [...new Set(folders)].filter(
    (folder) => !folders.some((other) => other !== folder && isWithin(folder, other)),
  );
  const rebuilt = outermost.filter((folder) => guarded.some((path) => isWithin(path, folder)));
  return {
    start: outermost.flatMap((folder) =>
      rebuilt.includes(folder) ? ["--tmpfs", folder, ...bindAround(folder, guarded)] : ["--bind", folder, folder],
    ),
    finish: rebuilt.flatMap((folder) => ["--remount-ro", folder]),
    /** Whether `path` is seen through one of the folders, and so must get no mount of its own. */
    shows: (path: string) =>
      outermost.some((folder) => isWithin(path, folder)) && !guarded.some((folder) => isWithin(path, folder)),
  };
}

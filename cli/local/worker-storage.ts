// How Miniflare lays out the Worker's storage: SQLite databases, and R2's contents as files that never change ("blobs").
import { globSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Paths within the state folder. */
export const databasesIn = (stateDir: string): string[] => globSync("worker/{do,r2}/*/*.sqlite", { cwd: stateDir });
export const blobsIn = (stateDir: string): string[] => globSync("worker/r2/*/blobs/*", { cwd: stateDir });

const bucketsIn = (stateDir: string): string[] =>
  databasesIn(stateDir).filter((path) => /^worker\/r2\/.*\/\w{64}\.sqlite$/.test(path));

export const openDatabase = (path: string): DatabaseSync => new DatabaseSync(path, { readOnly: true, timeout: 5000 });

/** The names of the blobs that R2's objects and unfinished uploads consist of. */
export function usedBlobs(stateDir: string): Set<string> {
  const query =
    "SELECT blob_id FROM _mf_objects WHERE blob_id NOT NULL UNION ALL SELECT blob_id FROM _mf_multipart_parts";
  return new Set(
    bucketsIn(stateDir).flatMap((path) => {
      using database = openDatabase(join(stateDir, path));
      return database
        .prepare(query)
        .all()
        .map(({ blob_id }) => String(blob_id));
    }),
  );
}

/** Miniflare leaves a blob behind when a write is cut off. One from after `startedAt` may still be being written. */
export function removeUnusedBlobs(stateDir: string, startedAt: number): void {
  const used = usedBlobs(stateDir);
  // Should the databases ever lie elsewhere, every blob would look unused.
  if (bucketsIn(stateDir).length === 0) return;
  for (const path of blobsIn(stateDir).filter((blob) => !used.has(basename(blob)))) {
    const stats = statSync(join(stateDir, path), { throwIfNoEntry: false });
    if (stats && stats.mtimeMs < startedAt) rmSync(join(stateDir, path), { force: true });
  }
}

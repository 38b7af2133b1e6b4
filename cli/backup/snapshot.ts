// A copy of the Worker's storage as it was at one instant, taken while the Worker runs.
import { existsSync, linkSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { backup, type DatabaseSync } from "node:sqlite";
import { blobsIn, databasesIn, openDatabase, usedBlobs } from "../local/worker-storage.ts";

const MOST_TRIES = 20;
/** Starting the reads takes microseconds, so it can be tried very often. */
const MOST_STARTS = 10_000;

/** Changes whenever another connection commits. */
const versionOf = (database: DatabaseSync) => database.prepare("PRAGMA data_version").get()?.data_version;

/** Leaves each database in a read transaction, all begun with no commit to any of them in between. */
function beginTogether(databases: DatabaseSync[]): boolean {
  for (let tries = 0; tries < MOST_STARTS; tries++) {
    const before = databases.map(versionOf);
    for (const database of databases) database.exec("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1");
    if (databases.every((database, index) => versionOf(database) === before[index])) return true;
    for (const database of databases) database.exec("ROLLBACK");
  }
  return false;
}

function inFolder(folder: string, path: string): string {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  return join(folder, path);
}

/** Hard-links R2's blobs into `folder`. A blob never changes, so a link is as good as a copy. */
function linkBlobs(stateDir: string, folder: string): void {
  for (const blob of blobsIn(stateDir).filter((path) => !existsSync(join(folder, path)))) {
    try {
      linkSync(join(stateDir, blob), inFolder(folder, blob));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  }
}

async function trySnapshot(stateDir: string, folder: string): Promise<boolean> {
  using open = new DisposableStack();
  const sources = databasesIn(stateDir).map((path) => ({
    path,
    database: open.use(openDatabase(join(stateDir, path))),
  }));
  linkBlobs(stateDir, folder);
  if (!beginTogether(sources.map(({ database }) => database))) return false;
  linkBlobs(stateDir, folder);
  for (const { path, database } of sources) await backup(database, inFolder(folder, path), { rate: 2 ** 30 });
  // A blob is missed only if it was both written and deleted between the two rounds of linking.
  const missing = usedBlobs(folder).difference(new Set(blobsIn(folder).map((path) => basename(path))));
  const stillUsed = missing.size > 0 ? usedBlobs(stateDir) : missing;
  const lost = missing.intersection(stillUsed).size;
  if (lost > 0) console.error(`The state folder has lost ${lost} of its stored files, so the backup lacks them too.`);
  return lost === missing.size;
}

/** Fills `folder`, which must be on the state folder's disk, with a `worker` folder. */
export async function snapshotWorker(stateDir: string, folder: string): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES; tries++) if (await trySnapshot(stateDir, folder)) return;
  throw new Error("The instance never paused long enough for a consistent copy. Try again, or stop it first.");
}

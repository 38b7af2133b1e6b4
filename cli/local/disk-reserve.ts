// Room set aside on the state folder's disk. Even a delete must write to the Worker's databases, so on a full disk it
// would fail too. The reserve is given up a step at a time, so that a runaway writer cannot take all of it at once.
import { randomBytes } from "node:crypto";
import { appendFileSync, statfsSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";

const RESERVE_FILE = "disk-reserve";
const STEP_BYTES = 2 * 1024 * 1024;
const RESERVE_BYTES = 8 * STEP_BYTES;

/** Returns a check of whether `bytes` more would not fit, which also shrinks or refills the reserve. */
export function createDiskReserve(stateDir: string): (bytes: number) => boolean {
  const path = join(stateDir, RESERVE_FILE);

  function isFull(bytes: number): boolean {
    const { bavail, bsize } = statfsSync(stateDir);
    const held = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const [free, missing] = [bavail * bsize, RESERVE_BYTES - held];
    const spare = free - missing - 2 * STEP_BYTES;
    if (free < STEP_BYTES / 2 && held > 0) truncateSync(path, Math.max(0, held - STEP_BYTES));
    // Random, since zeros take no room on a disk that compresses.
    else if (spare > 0 && missing > 0) appendFileSync(path, randomBytes(missing));
    return spare < bytes;
  }

  isFull(0);
  return isFull;
}

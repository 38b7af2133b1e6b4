// A command that uses an instance which another command started leaves a marker file, and the instance stays up until
// every marker is gone.
import { existsSync, globSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive, ownStamp } from "../../compute-node/src/lock.js";
import { folderId } from "./state.ts";

const markersFolder = (stateDir: string) => join(stateDir, "guests", folderId(stateDir));

/**
 * Writes this process's marker, and returns the function that removes it. Call it before looking for the instance: an
 * instance removes its own record before it reads the markers, so neither misses the other.
 */
export function attachCommand(stateDir: string): () => void {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const folder = markersFolder(stateDir);
  const mark = join(folder, ownStamp);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(mark, "");
  return () => rmSync(mark, { force: true });
}

export async function waitForAttachedCommands(stateDir: string, signal: AbortSignal): Promise<void> {
  const folder = markersFolder(stateDir);
  for (const stamp of globSync("*", { cwd: folder })) {
    const isPresent = () => existsSync(join(folder, stamp)) && isAlive(stamp);
    while (!signal.aborted && isPresent()) await sleep(50);
    rmSync(join(folder, stamp), { force: true });
  }
}

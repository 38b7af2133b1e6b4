// Commands that use an instance which another command started, and would otherwise stop under them.
import { existsSync, globSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive, ownStamp } from "../../compute-node/src/lock.js";
import { folderId } from "./state.ts";

const guestsFolder = (stateDir: string) => join(stateDir, "guests", folderId(stateDir));

/** A guest enters before it looks for the instance, and an instance hides before it looks for guests: neither is missed. */
export function enterAsGuest(stateDir: string): () => void {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const folder = guestsFolder(stateDir);
  const mark = join(folder, ownStamp);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(mark, "");
  return () => rmSync(mark, { force: true });
}

export async function untilGuestsLeave(stateDir: string, signal: AbortSignal): Promise<void> {
  const folder = guestsFolder(stateDir);
  for (const stamp of globSync("*", { cwd: folder })) {
    const isPresent = () => existsSync(join(folder, stamp)) && isAlive(stamp);
    while (!signal.aborted && isPresent()) await sleep(50);
    rmSync(join(folder, stamp), { force: true });
  }
}

// What follows the first stage of an install: the second stage, and the removal of unused environments.
import { spawn } from "node:child_process";
import { rm } from "node:fs/promises";
import { setPriority } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MARKERS } from "../../compute-node/src/install-markers.js";
import { tryLock } from "../../compute-node/src/lock.js";
import { computeEnvironment, ensureComplete, isComplete } from "./environment.js";
import { reportProgress, withInstallLock } from "./install.js";
import { cacheFolder } from "./paths.js";
import { unusedEnvironments } from "./unused-environments.js";

export async function removeUnusedEnvironments() {
  if (unusedEnvironments().length === 0) return;
  await withInstallLock(async () => {
    for (const prefix of unusedEnvironments()) {
      console.error(`Removing ${prefix}, which no version in use needs`);
      // The marker goes first, so that a half-removed environment is never used.
      await rm(join(prefix, MARKERS.usable), { force: true });
      await rm(prefix, { recursive: true, force: true });
    }
    // Fermiac 0.1.0 kept hard links to the same files here, which would keep the space from being freed.
    await rm(join(cacheFolder, "packages"), { recursive: true, force: true });
  });
}

export async function upkeep() {
  await ensureComplete(computeEnvironment());
  await removeUnusedEnvironments();
}

/** Starts `upkeep` if there is any to do, in a process that outlives a short command. */
export function startUpkeep() {
  const environment = computeEnvironment();
  if (!isComplete(environment)) {
    console.error("PyTorch, JAX and the other large libraries follow in the background.");
    reportProgress(environment, 0);
  } else if (unusedEnvironments().length === 0) return;
  spawn(process.execPath, [fileURLToPath(import.meta.url)], { detached: true, stdio: "ignore", cwd: "/" }).unref();
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // Every start asks for upkeep until it is done, and one process is enough.
  const lock = `${computeEnvironment().prefix}.upkeep`;
  if (tryLock(lock) !== null) process.exit();
  setPriority(10);
  await upkeep().finally(() => rm(lock));
}

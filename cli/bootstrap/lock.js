import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @param {number} pid */
export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Takes the lock and returns null, or returns the id of the live process that holds it.
 * The lock is a symlink to its holder's id, because creating one is atomic with its content.
 * @param {string} path
 * @returns {number | null}
 */
export function tryLock(path) {
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(String(process.pid), path);
    return null;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
  }
  const holder = Number(readlinkSync(path));
  if (holder !== process.pid && isAlive(holder)) return holder;
  rmSync(path, { force: true });
  return tryLock(path);
}

/**
 * @template T
 * @param {string} path
 * @param {() => Promise<T>} work
 */
export async function withLock(path, work) {
  const holder = tryLock(path);
  if (holder !== null) {
    console.error(`Waiting for process ${holder}, which is setting Fermiac up…`);
    while (tryLock(path) !== null) await sleep(250);
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}

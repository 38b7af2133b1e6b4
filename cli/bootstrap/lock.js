import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A name for a live process, or null if it has ended. On Linux it includes the start time, since after a crash or a
 * reboot the id may be another program's.
 * @param {number} pid
 */
export function stampOf(pid) {
  try {
    process.kill(pid, 0);
    if (!existsSync("/proc/self/stat")) return String(pid);
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, "latin1")
      .replace(/^.*\) /s, "")
      .split(" ");
    return state === "Z" ? null : `${pid}-${fields[18]}`;
  } catch {
    return null;
  }
}

/** @param {string} stamp */
export const isAlive = (stamp) => stampOf(Number.parseInt(stamp, 10)) === stamp;

export const ownStamp = stampOf(process.pid) ?? "";

/**
 * Takes the lock and returns null, or returns the id of the live process that holds it.
 * The lock is a symlink to its holder's stamp, because creating one is atomic with its content.
 * @param {string} path
 * @returns {number | null}
 */
export function tryLock(path) {
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(ownStamp, path);
    return null;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
  }
  const holder = readHolder(path);
  if (holder && isAlive(holder)) return Number.parseInt(holder, 10);
  if (holder) rmSync(path, { force: true });
  return tryLock(path);
}

/** @param {string} path */
function readHolder(path) {
  try {
    return readlinkSync(path);
  } catch (error) {
    // Its holder has just let go.
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT") return null;
    throw error;
  }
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

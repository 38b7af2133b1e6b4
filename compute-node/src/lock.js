// Locks between processes. Plain JavaScript with no dependencies, since the installer needs them before npm has run.
import { existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { lutimes } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const REFRESH_MS = 5000;
/** A holder on another machine cannot be looked up, so it counts as dead once it has not refreshed its lock for this long. */
const STALE_MS = 90_000;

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
 * @param {string} path
 * @param {string} holder A stamp, which `@` and a host name may follow.
 */
function isStillHeld(path, holder) {
  const [stamp = "", host = hostname()] = holder.split("@");
  if (host === hostname()) return isAlive(stamp);
  return Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < STALE_MS;
}

/**
 * Takes the lock and returns null, or returns the id of the live process that holds it.
 * The lock is a symlink to its holder's name, because creating one is atomic with its content.
 * @param {string} path
 * @returns {number | null}
 */
export function tryLock(path, name = ownStamp) {
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(name, path);
    return null;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
  }
  const holder = readHolder(path);
  if (holder === null) return tryLock(path, name);
  if (isStillHeld(path, holder)) return Number.parseInt(holder, 10);

  // A dead holder's lock is removed under a second lock. Otherwise two processes could both find it dead, and the
  // slower would remove the lock that the quicker had just taken.
  const takeover = `${path}.takeover`;
  const rival = tryLock(takeover, name);
  if (rival !== null) return rival;
  try {
    if (readHolder(path) === holder) rmSync(path);
  } finally {
    rmSync(takeover);
  }
  return tryLock(path, name);
}

/**
 * Waits for the lock and holds it during `work`. It may be on storage that several machines share.
 * @template T
 * @param {string} path
 * @param {() => Promise<T>} work
 */
export async function withLock(path, work) {
  while (tryLock(path, `${ownStamp}@${hostname()}`) !== null) await sleep(200);
  const refresh = setInterval(() => lutimes(path, new Date(), new Date()).catch(() => {}), REFRESH_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(refresh);
    rmSync(path, { force: true });
  }
}

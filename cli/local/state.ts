// The launcher's own files in a state folder.
import { randomBytes } from "node:crypto";
import { existsSync, globSync, readFileSync, readlinkSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, tryLock } from "../../compute-node/src/lock.js";

export interface Secrets {
  version: 1;
  adminKey: string;
  ownerKey: string;
  nodeKey: string;
  linkSecret: string;
}

/** A running instance, as other commands find it. */
export interface InstanceRecord {
  /** Identifies the instance's process, for `isAlive`. */
  stamp: string;
  url: string;
  ownerKey: string;
  adminKey: string;
  hasNode: boolean;
}

const readJson = <Value>(path: string): Value | undefined =>
  existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;

export function writePrivateJson(path: string, value: unknown): void {
  writeFileSync(`${path}.part`, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.part`, path);
}

export const newSecret = (): string => `fmc_${randomBytes(24).toString("hex")}`;

export function loadSecrets(stateDir: string): Secrets {
  const path = join(stateDir, "secrets.json");
  const stored = readJson<Secrets>(path);
  if (stored) return stored;
  const secrets: Secrets = {
    version: 1,
    adminKey: newSecret(),
    ownerKey: newSecret(),
    nodeKey: newSecret(),
    linkSecret: newSecret(),
  };
  writePrivateJson(path, secrets);
  return secrets;
}

/**
 * The folder's device and inode, which a copy of it does not share. Every record of a running process includes this id,
 * so that a command on a copy neither joins the original's instance nor waits for it.
 */
export function folderId(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}-${ino}`;
}

const instancePath = (stateDir: string) => join(stateDir, "instance.json");

export function findInstance(stateDir: string): InstanceRecord | undefined {
  const record = readJson<InstanceRecord & { folder: string }>(instancePath(stateDir));
  return record && record.folder === folderId(stateDir) && isAlive(record.stamp) ? record : undefined;
}

export const recordInstance = (stateDir: string, record: InstanceRecord): void =>
  writePrivateJson(instancePath(stateDir), { ...record, folder: folderId(stateDir) });

export const forgetInstance = (stateDir: string): void => rmSync(instancePath(stateDir), { force: true });

export class StateInUse extends Error {}

/**
 * The pid of a Fermiac 0.1.0 that runs on this folder, or null. Its lock has another name, and two Workers on one
 * folder would corrupt the databases.
 */
function oldLockHolder(stateDir: string): number | null {
  const stamps = globSync("instance.lock", { cwd: stateDir }).map((name) => readlinkSync(join(stateDir, name)));
  return stamps.filter(isAlive).map((stamp) => Number.parseInt(stamp, 10))[0] ?? null;
}

/** Takes the state folder for this process, and returns the function that gives it back. */
export function claimState(stateDir: string): () => void {
  const lock = join(stateDir, `instance-${folderId(stateDir)}.lock`);
  const holder = oldLockHolder(stateDir) ?? tryLock(lock);
  if (holder !== null) {
    const where = findInstance(stateDir)?.url;
    throw new StateInUse(
      `Fermiac already runs on ${stateDir} (process ${holder}${where ? `, ${where}` : ""}). Stop it, or give another --state-dir.`,
    );
  }
  forgetInstance(stateDir);
  return () => rmSync(lock, { force: true });
}

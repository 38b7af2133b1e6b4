// What this machine knows of a deployment. Cloudflare never gives a secret back, so this is the only copy of its keys.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newSecret, writePrivateJson } from "../local/state.ts";

/** The Worker's secrets, by the names that `--rotate` takes. */
export const SECRETS = { owner: "OWNER_KEY", node: "NODE_KEY", admin: "ADMIN_KEY", links: "LINK_SECRET" } as const;
export type SecretName = (typeof SECRETS)[keyof typeof SECRETS];

export interface DeploymentRecord {
  version: 1;
  domain?: string;
  /** The one to give out comes first. */
  urls: string[];
  secrets: Partial<Record<SecretName, string>>;
  /** Secrets that no deploy has yet been seen to deliver. */
  unsent: SecretName[];
}

const folderOf = (stateDir: string) => join(stateDir, "deployments");
export const recordPath = (stateDir: string, name: string): string => join(folderOf(stateDir), `${name}.json`);

export function loadRecord(stateDir: string, name: string): DeploymentRecord {
  const path = recordPath(stateDir, name);
  if (!existsSync(path)) return { version: 1, urls: [], secrets: {}, unsent: [] };
  const record = JSON.parse(readFileSync(path, "utf8"));
  if (record.version !== 1) throw new Error(`${path} was written by a later Fermiac. Upgrade Fermiac.`);
  return record;
}

export function saveRecord(stateDir: string, name: string, record: DeploymentRecord): void {
  mkdirSync(folderOf(stateDir), { recursive: true, mode: 0o700 });
  writePrivateJson(recordPath(stateDir, name), record);
}

/** A secret that the Worker already has is left alone unless it is to be rotated. */
export function planSecrets(record: DeploymentRecord, onWorker: string[], rotated: SecretName[]): DeploymentRecord {
  const unsent = Object.values(SECRETS).filter(
    (name) => !onWorker.includes(name) || rotated.includes(name) || record.unsent.includes(name),
  );
  const secrets = { ...record.secrets };
  for (const name of unsent) if (rotated.includes(name) || !secrets[name]) secrets[name] = newSecret();
  return { ...record, secrets, unsent };
}

/** The secrets of the Worker at `url`, if it was deployed from this state folder. */
export function deployedSecrets(stateDir: string, url: string): DeploymentRecord["secrets"] | undefined {
  if (!existsSync(folderOf(stateDir))) return undefined;
  return readdirSync(folderOf(stateDir))
    .filter((file) => file.endsWith(".json"))
    .map((file) => loadRecord(stateDir, file.slice(0, -".json".length)))
    .find(({ urls }) => urls.includes(url))?.secrets;
}

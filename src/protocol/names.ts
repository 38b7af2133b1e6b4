import { z } from "zod";
import { byteLength, formatBytes, LIMITS, NAME_RULE } from "./limits.ts";

export const OWNER = "owner";

/** Stands for the user in a call that is made with the admin key. No user can have this name. */
export const OPERATOR = "";

/** Users, workspaces and uploads: these names become folder names and R2 keys. */
export const nameSchema = z.string().regex(NAME_RULE.pattern, `use ${NAME_RULE.advice}`);

export const runIdSchema = z.string().regex(/^[0-9a-f]{12}$/, "a run id is 12 hex digits");

export const sourceCodeSchema = z
  .string()
  .refine((code) => byteLength(code) <= LIMITS.codeBytes, `over the limit of ${formatBytes(LIMITS.codeBytes)}`);

export function randomHex(digits: number): string {
  const bytes = crypto.getRandomValues(new Uint8Array(digits / 2));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** What a user keeps in R2 is under this prefix. An object is written once and never changed. */
export const userPrefix = (user: string): string => `users/${user}/`;

export const runsPrefix = (user: string): string => `${userPrefix(user)}runs/`;
export const runPrefix = (user: string, runId: string): string => `${runsPrefix(user)}${runId}/`;

export const sharedAssetsPrefix = (user: string): string => `${userPrefix(user)}run-data/`;

/** The R2 key of an asset that several runs may share. It is named after the first of them, and may outlive it. */
export const sharedAssetKey = (user: string, runId: string, asset: string): string =>
  `${sharedAssetsPrefix(user)}${runId}/${asset}`;

/** The parent of the user's run folders on a node. */
export const runsFolder = (resultsDir: string, user: string): string =>
  `${resultsDir}/${user === OWNER ? "" : `_users/${user}/`}_runs`;

/** Objects that are deleted once their links have expired. Their keys sort by day, oldest first. */
export const EXPIRING_PREFIX = "expiring/";

/** The run, dataset or workspace that a linked file was made from, and is deleted with. */
export type FileSource = { runId: string } | { dataset: string } | { workspace: string };

/** Where a user's linked files lie, below the prefix of their day. */
export function linkedFilesFolder(user: string, source?: FileSource): string {
  if (!source) return `${user}/`;
  if ("workspace" in source) return `${user}/ws-${source.workspace}/`;
  return `${user}/${"runId" in source ? `run-${source.runId}` : `dataset-${source.dataset.replaceAll("/", ":")}`}/`;
}

/** The user whose object has this R2 key, or undefined for one of the operator's. */
export const userOfKey = (key: string): string | undefined => key.match(/^(?:users|expiring\/[^/]+)\/([^/]+)\//)?.[1];

/** A fresh key for a file that a result links to. */
export const newFileKey = (user: string, name: string, source?: FileSource): string =>
  `${EXPIRING_PREFIX}${new Date().toISOString().slice(0, 10)}/${linkedFilesFolder(user, source)}${randomHex(24)}/${name}`;

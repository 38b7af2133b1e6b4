import { hash } from "node:crypto";
import type { Table } from "../hub/tables/migrate.ts";
import { FermiacError } from "../protocol/errors.ts";
import type { KeyListing } from "../protocol/keys.ts";
import { OWNER, randomHex } from "../protocol/names.ts";

export interface Identity {
  /** The id of the key, or of the key that signed in. */
  id: string;
  user: string;
  kind: "user" | "node" | "admin";
  /** Set for an OAuth token, which works only at one origin and until a time. */
  token?: { origin: string; expires: number };
}

export const keysTable: Table = {
  name: "keys",
  migrations: [
    `CREATE TABLE keys (
       id TEXT PRIMARY KEY, user TEXT NOT NULL, kind TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,
       created_at TEXT NOT NULL, revoked_at TEXT
     )`,
  ],
};

export const hashSecret = (secret: string): string => hash("sha256", secret);

export function createKey(sql: SqlStorage, user: string, kind: KeyListing["kind"]): KeyListing & { key: string } {
  // Users' folders would collide on a disk that ignores case.
  const [sameName] = sql.exec<{ user: string }>(
    `SELECT user FROM (SELECT user FROM keys UNION SELECT '${OWNER}') WHERE user = ?1 COLLATE NOCASE AND user != ?1`,
    user,
  );
  if (sameName)
    throw new FermiacError(
      "conflict",
      `${user} differs only in case from the user ${sameName.user}.`,
      "Use that name, or another.",
    );
  const listing = { id: randomHex(8), user, kind, created_at: new Date().toISOString() };
  const key = `fmc_${listing.id}_${randomHex(48)}`;
  sql.exec(
    "INSERT INTO keys VALUES (?, ?, ?, ?, ?, NULL)",
    listing.id,
    user,
    kind,
    hashSecret(key),
    listing.created_at,
  );
  return { ...listing, key };
}

const LIVE_KEYS = "SELECT id, user, kind, created_at FROM keys WHERE revoked_at IS NULL";

export const listKeys = (sql: SqlStorage): KeyListing[] =>
  sql.exec<KeyListing>(`${LIVE_KEYS} ORDER BY created_at`).toArray();

export const findKey = (sql: SqlStorage, secretHash: string): KeyListing | undefined =>
  sql.exec<KeyListing>(`${LIVE_KEYS} AND hash = ?`, secretHash).toArray()[0];

export const findKeyById = (sql: SqlStorage, id: string): KeyListing | undefined =>
  sql.exec<KeyListing>(`${LIVE_KEYS} AND id = ?`, id).toArray()[0];

/** Whether anyone has had a user's key under this name, in any letter case. */
export const isKnownUser = (sql: SqlStorage, user: string): boolean =>
  user.toLowerCase() === OWNER ||
  sql.exec("SELECT 1 FROM keys WHERE kind = 'user' AND user = ? COLLATE NOCASE LIMIT 1", user).toArray().length > 0;

/** When one of the user's keys was last revoked, in ISO 8601. */
export const lastRevocation = (sql: SqlStorage, user: string): string | null =>
  sql.exec<{ at: string | null }>("SELECT max(revoked_at) AS at FROM keys WHERE kind = 'user' AND user = ?", user).one()
    .at;

export function revokeKey(sql: SqlStorage, id: string): void {
  const revoked = sql.exec(
    "UPDATE keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL",
    new Date().toISOString(),
    id,
  );
  if (revoked.rowsWritten === 0)
    throw new FermiacError("unknown_key", `There is no key with the id ${id}.`, "`fermiac key list` shows the ids.");
}

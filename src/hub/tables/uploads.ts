// Uploads that are under way: in parts, through a link that works once, or refused and waiting to be read in another way.
import type { Table } from "./migrate.ts";

export const uploadsTable: Table = {
  name: "uploads",
  migrations: [
    `CREATE TABLE transfers (
       id TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL, size INTEGER NOT NULL,
       key TEXT NOT NULL, multipart TEXT NOT NULL, started_at INTEGER NOT NULL
     );
     CREATE INDEX transfers_by_owner ON transfers (owner);
     CREATE TABLE transfer_parts (id TEXT NOT NULL, number INTEGER NOT NULL, etag TEXT NOT NULL, PRIMARY KEY (id, number));
     CREATE TABLE spent_links (id TEXT PRIMARY KEY, spent_at INTEGER NOT NULL);`,
    `CREATE TABLE refused_files (
       owner TEXT NOT NULL, name TEXT NOT NULL, key TEXT NOT NULL, refused_at INTEGER NOT NULL, sent TEXT NOT NULL,
       PRIMARY KEY (owner, name)
     )`,
  ],
};

/** A file that is arriving in parts. `multipart` is R2's id for it. */
export type Transfer = {
  id: string;
  owner: string;
  name: string;
  sha256: string;
  size: number;
  key: string;
  multipart: string;
  started_at: number;
};

export const transfersOf = (sql: SqlStorage, owner: string): Transfer[] =>
  sql.exec<Transfer>("SELECT * FROM transfers WHERE owner = ? ORDER BY started_at DESC", owner).toArray();

export function saveTransfer(
  sql: SqlStorage,
  { id, owner, name, sha256, size, key, multipart, started_at }: Transfer,
): void {
  sql.exec(
    "INSERT INTO transfers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    id,
    owner,
    name,
    sha256,
    size,
    key,
    multipart,
    started_at,
  );
}

export function removeTransfer(sql: SqlStorage, id: string): void {
  sql.exec("DELETE FROM transfer_parts WHERE id = ?", id);
  sql.exec("DELETE FROM transfers WHERE id = ?", id);
}

export const partsOf = (sql: SqlStorage, id: string): R2UploadedPart[] =>
  sql
    .exec<{ partNumber: number; etag: string }>(
      "SELECT number AS partNumber, etag FROM transfer_parts WHERE id = ? ORDER BY number",
      id,
    )
    .toArray();

export function savePart(sql: SqlStorage, id: string, { partNumber, etag }: R2UploadedPart): void {
  sql.exec("INSERT OR REPLACE INTO transfer_parts VALUES (?, ?, ?)", id, partNumber, etag);
}

export const isLinkSpent = (sql: SqlStorage, id: string): boolean =>
  sql.exec("SELECT 1 FROM spent_links WHERE id = ?", id).toArray().length > 0;

/** Links spent before `forgetBefore` have expired, and need no record. */
export function spendLink(sql: SqlStorage, id: string, forgetBefore: number): void {
  sql.exec("DELETE FROM spent_links WHERE spent_at < ?", forgetBefore);
  sql.exec("INSERT INTO spent_links VALUES (?, ?)", id, Date.now());
}

export function restoreLink(sql: SqlStorage, id: string): void {
  sql.exec("DELETE FROM spent_links WHERE id = ?", id);
}

/** `sent` is what came with the file, as JSON. */
export type RefusedFile = { owner: string; name: string; key: string; refused_at: number; sent: string };

/** The latest comes first. */
export const refusedFilesOf = (sql: SqlStorage, owner: string): RefusedFile[] =>
  sql.exec<RefusedFile>("SELECT * FROM refused_files WHERE owner = ? ORDER BY refused_at DESC", owner).toArray();

export function saveRefusedFile(sql: SqlStorage, { owner, name, key, refused_at, sent }: RefusedFile): void {
  sql.exec("INSERT OR REPLACE INTO refused_files VALUES (?, ?, ?, ?, ?)", owner, name, key, refused_at, sent);
}

/** Removes the record of a refused file, and returns whether there was one. */
export const forgetRefusedFile = (sql: SqlStorage, owner: string, name: string): boolean =>
  sql.exec("DELETE FROM refused_files WHERE owner = ? AND name = ? RETURNING key", owner, name).toArray().length > 0;

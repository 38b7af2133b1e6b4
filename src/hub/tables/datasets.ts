// The catalogue: users' uploads, and what each node's datasets folder holds.
import type { DatasetFolder, DatasetRef, Profile, StoredDataset } from "../../protocol/datasets.ts";
import type { Table } from "./migrate.ts";

export const datasetsTable: Table = {
  name: "datasets",
  migrations: [
    `CREATE TABLE uploads (
       owner TEXT NOT NULL, name TEXT NOT NULL, sent_at INTEGER NOT NULL, version TEXT NOT NULL, ref TEXT, profile TEXT,
       PRIMARY KEY (owner, name)
     );
     CREATE TABLE holdings (
       owner TEXT NOT NULL, name TEXT NOT NULL, node TEXT NOT NULL, changed_at INTEGER NOT NULL, record TEXT NOT NULL,
       profile TEXT, PRIMARY KEY (owner, name, node)
     );
     CREATE TABLE imports (
       owner TEXT NOT NULL, name TEXT NOT NULL, node TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (owner, name, node)
     );
     CREATE TABLE retired_files (owner TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (owner, key));
     CREATE TABLE dataset_salt (salt TEXT NOT NULL);
     INSERT INTO dataset_salt VALUES (hex(randomblob(16)));`,
    "CREATE TABLE node_keys (node TEXT PRIMARY KEY, key_id TEXT NOT NULL)",
  ],
};

export type Place = Pick<DatasetFolder, "owner" | "name">;

/** A deleted upload keeps its row, without a `ref`. */
export interface UploadRow {
  sentAt: number;
  version: string;
  ref?: DatasetRef;
}

/** A row of the `holdings` table: one dataset folder, as one node reported it. */
export type NodeFolder = Omit<DatasetFolder, "dataset"> & { node: string; ref?: DatasetRef };

const keyOf = ({ owner, name }: Place): [string, string] => [owner ?? "", name];
const AT_PLACE = "owner = ? AND name = ?";

export function findUpload(sql: SqlStorage, place: Place): UploadRow | undefined {
  const query = `SELECT sent_at, version, ref FROM uploads WHERE ${AT_PLACE}`;
  const [row] = sql.exec<{ sent_at: number; version: string; ref: string | null }>(query, ...keyOf(place)).toArray();
  return row && { sentAt: row.sent_at, version: row.version, ref: row.ref ? JSON.parse(row.ref) : undefined };
}

export function uploadNames(sql: SqlStorage, owner: string): string[] {
  const rows = sql.exec<{ name: string }>(
    "SELECT name FROM uploads WHERE owner = ? AND ref IS NOT NULL ORDER BY name",
    owner,
  );
  return rows.toArray().map(({ name }) => name);
}

/** Queues a replaced or deleted file for removal from R2, which happens once no run or job uses it. */
export function retireFile(sql: SqlStorage, { owner, key }: Pick<DatasetRef, "owner" | "key">): void {
  sql.exec("INSERT OR IGNORE INTO retired_files VALUES (?, ?)", owner, key);
}

export function saveUpload(sql: SqlStorage, { ref, profile }: StoredDataset, sentAt: number): void {
  const old = findUpload(sql, ref)?.ref;
  if (old && old.key !== ref.key) retireFile(sql, old);
  const values = [...keyOf(ref), sentAt, ref.version, JSON.stringify(ref), JSON.stringify(profile)];
  sql.exec("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?, ?, ?)", ...values);
}

export function removeUpload(sql: SqlStorage, ref: DatasetRef): void {
  retireFile(sql, ref);
  sql.exec(`UPDATE uploads SET ref = NULL, profile = NULL, sent_at = ? WHERE ${AT_PLACE}`, Date.now(), ...keyOf(ref));
}

export const retiredKeys = (sql: SqlStorage, owner: string): string[] =>
  sql
    .exec<{ key: string }>("SELECT key FROM retired_files WHERE owner = ?", owner)
    .toArray()
    .map(({ key }) => key);

export function forgetRetired(sql: SqlStorage, owner: string, key: string): void {
  sql.exec("DELETE FROM retired_files WHERE owner = ? AND key = ?", owner, key);
}

/** A shared dataset's profile is the one that `node` reported. */
export function loadProfile(sql: SqlStorage, place: Place, node?: string): Profile {
  const rows =
    place.owner === null
      ? sql.exec<{ profile: string }>(
          `SELECT profile FROM holdings WHERE ${AT_PLACE} AND node = ?`,
          ...keyOf(place),
          node,
        )
      : sql.exec<{ profile: string }>(`SELECT profile FROM uploads WHERE ${AT_PLACE}`, ...keyOf(place));
  return JSON.parse(rows.one().profile);
}

/** Each node's folder for this dataset, the most recently changed first. */
export function nodeFoldersOf(sql: SqlStorage, place: Place): NodeFolder[] {
  const query = `SELECT record FROM holdings WHERE ${AT_PLACE} ORDER BY changed_at DESC`;
  return sql
    .exec<{ record: string }>(query, ...keyOf(place))
    .toArray()
    .map(({ record }) => JSON.parse(record));
}

export function nodeFolderNames(sql: SqlStorage, owner: Place["owner"]): string[] {
  const rows = sql.exec<{ name: string }>(
    "SELECT DISTINCT name FROM holdings WHERE owner = ? ORDER BY name",
    owner ?? "",
  );
  return rows.toArray().map(({ name }) => name);
}

export function saveNodeFolder(sql: SqlStorage, node: string, { dataset, ...folder }: DatasetFolder): void {
  const record = JSON.stringify({ ...folder, node, ref: dataset?.ref } satisfies NodeFolder);
  sql.exec(
    `INSERT INTO holdings VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
     SET changed_at = iif(record = ?5, changed_at, ?4), record = ?5, profile = ?6 WHERE record != ?5 OR profile IS NOT ?6`,
    ...[...keyOf(folder), node, Date.now(), record, dataset ? JSON.stringify(dataset.profile) : null],
  );
}

export function keepOnlyNodeFolders(sql: SqlStorage, node: string, places: Place[]): void {
  const kept = JSON.stringify(places.map((place) => keyOf(place).join(":")));
  sql.exec(
    "DELETE FROM holdings WHERE node = ? AND owner || ':' || name NOT IN (SELECT value FROM json_each(?))",
    node,
    kept,
  );
}

export function noteNodeKey(sql: SqlStorage, node: string, keyId: string): void {
  sql.exec(
    "INSERT INTO node_keys VALUES (?1, ?2) ON CONFLICT DO UPDATE SET key_id = ?2 WHERE key_id != ?2",
    node,
    keyId,
  );
}

/** Unlists what the key's nodes shared. Uploads stay staged: those nodes may return, with their test rows, under a new key. */
export function retireNodesOfKey(sql: SqlStorage, keyId: string): void {
  sql.exec("DELETE FROM holdings WHERE owner = '' AND node IN (SELECT node FROM node_keys WHERE key_id = ?)", keyId);
}

export const wasImported = (sql: SqlStorage, ref: Place & { version: string }): boolean =>
  sql.exec(`SELECT 1 FROM imports WHERE ${AT_PLACE} AND version = ?`, ...keyOf(ref), ref.version).toArray().length > 0;

export function recordImport(sql: SqlStorage, node: string, ref: DatasetRef): void {
  sql.exec("INSERT OR REPLACE INTO imports VALUES (?, ?, ?, ?)", ...keyOf(ref), node, ref.version);
}

export const datasetSalt = (sql: SqlStorage): string =>
  sql.exec<{ salt: string }>("SELECT salt FROM dataset_salt").one().salt;

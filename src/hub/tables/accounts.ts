// Each user's limits and use, and the nodes that have connected.
import type { NodeProfile } from "../../protocol/messages.ts";
import type { UserLimits } from "../../protocol/usage.ts";
import type { Table } from "./migrate.ts";

/** A trigger by which a change to what a user stores makes their measured sizes out of date. */
const staleAfter = (change: string, user: string): string =>
  `CREATE TRIGGER "stale after ${change}" AFTER ${change}
   BEGIN UPDATE accounts SET is_measured = 0 WHERE user = ${user} AND is_measured; END;`;

export const accountsTable: Table = {
  name: "accounts",
  migrations: [
    `CREATE TABLE accounts (
       user TEXT PRIMARY KEY, storage_limit INTEGER, memory_limit INTEGER, core_limit INTEGER, used_at INTEGER,
       upload_bytes INTEGER NOT NULL DEFAULT 0, shared_asset_bytes INTEGER NOT NULL DEFAULT 0,
       is_measured INTEGER NOT NULL DEFAULT 0
     ) WITHOUT ROWID;
     CREATE TABLE node_usage (
       user TEXT NOT NULL, node TEXT NOT NULL, bytes INTEGER NOT NULL, boot TEXT NOT NULL, boot_seconds REAL NOT NULL,
       earlier_seconds REAL NOT NULL, PRIMARY KEY (user, node)
     ) WITHOUT ROWID;
     CREATE TABLE known_nodes (id TEXT PRIMARY KEY, name TEXT NOT NULL, cores INTEGER NOT NULL, connected_at INTEGER NOT NULL);
     ${staleAfter("INSERT ON uploads", "new.owner")}
     ${staleAfter("UPDATE ON uploads", "new.owner")}
     ${staleAfter("DELETE ON retired_files", "old.owner")}
     ${staleAfter("INSERT ON runs", "new.user")}
     ${staleAfter("DELETE ON runs", "old.user")}`,
  ],
};

type AccountRow = {
  storage_limit: number | null;
  memory_limit: number | null;
  core_limit: number | null;
  used_at: number | null;
  upload_bytes: number;
  shared_asset_bytes: number;
  is_measured: number;
};

export function loadAccount(sql: SqlStorage, user: string) {
  const [row] = sql.exec<AccountRow>("SELECT * FROM accounts WHERE user = ?", user).toArray();
  const limits: UserLimits = {
    storage_bytes: row?.storage_limit ?? null,
    memory_bytes: row?.memory_limit ?? null,
    cores: row?.core_limit ?? null,
  };
  return {
    limits,
    usedAt: row?.used_at ?? null,
    uploadBytes: row?.upload_bytes ?? 0,
    sharedAssetBytes: row?.shared_asset_bytes ?? 0,
    isMeasured: row?.is_measured === 1,
  };
}

function update(sql: SqlStorage, user: string, fields: Partial<AccountRow>): void {
  const assignments = Object.keys(fields).map((column) => `${column} = ?`);
  sql.exec("INSERT OR IGNORE INTO accounts (user) VALUES (?)", user);
  sql.exec(`UPDATE accounts SET ${assignments.join(", ")} WHERE user = ?`, ...Object.values(fields), user);
}

export const saveLimits = (sql: SqlStorage, user: string, limits: UserLimits): void =>
  update(sql, user, {
    storage_limit: limits.storage_bytes,
    memory_limit: limits.memory_bytes,
    core_limit: limits.cores,
  });

export const saveLastUse = (sql: SqlStorage, user: string, time: number): void => update(sql, user, { used_at: time });

/**
 * Marks the user's sizes as current. Call it before measuring, so that a change made meanwhile clears the mark again.
 */
export const markMeasured = (sql: SqlStorage, user: string): void => update(sql, user, { is_measured: 1 });

export const saveMeasures = (sql: SqlStorage, user: string, uploadBytes: number, sharedAssetBytes: number): void =>
  update(sql, user, { upload_bytes: uploadBytes, shared_asset_bytes: sharedAssetBytes });

const usersIn = (sql: SqlStorage, query: string): string[] =>
  Array.from(sql.exec<{ user: string }>(query), ({ user }) => user);

/** Everyone who holds or has used something, whether or not they still have a key. */
export const knownUsers = (sql: SqlStorage): string[] =>
  usersIn(
    sql,
    "SELECT user FROM accounts UNION SELECT user FROM node_usage UNION SELECT owner FROM uploads UNION SELECT DISTINCT user FROM runs",
  );

export const limitedUsers = (sql: SqlStorage): string[] =>
  usersIn(sql, "SELECT user FROM accounts WHERE coalesce(storage_limit, memory_limit, core_limit) IS NOT NULL");

export function saveNodeUsage(
  sql: SqlStorage,
  node: string,
  { user, bytes, boot, seconds }: { user: string; bytes: number; boot: string; seconds: number },
): void {
  sql.exec(
    `INSERT INTO node_usage VALUES (?1, ?2, ?3, ?4, ?5, 0) ON CONFLICT DO UPDATE
     SET bytes = ?3, boot = ?4, boot_seconds = ?5, earlier_seconds = earlier_seconds + iif(boot = ?4, 0, boot_seconds)`,
    ...[user, node, bytes, boot, seconds],
  );
}

/** Summed over every node but `except`. */
export function nodeUsageOf(sql: SqlStorage, user: string, except = ""): { bytes: number; seconds: number } {
  const query = `SELECT total(bytes) AS bytes, total(boot_seconds + earlier_seconds) AS seconds FROM node_usage
                 WHERE user = ? AND node != ?`;
  return sql.exec<{ bytes: number; seconds: number }>(query, user, except).one();
}

type KnownNode = { id: string; name: string; cores: number; connected_at: number };

export function saveKnownNode(sql: SqlStorage, id: string, { name, cores }: NodeProfile): void {
  sql.exec("INSERT OR REPLACE INTO known_nodes VALUES (?, ?, ?, ?)", id, name, cores, Date.now());
}

export const knownNodes = (sql: SqlStorage): KnownNode[] =>
  sql.exec<KnownNode>("SELECT * FROM known_nodes ORDER BY connected_at DESC").toArray();

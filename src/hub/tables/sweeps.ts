// Whose part of R2 has lately been searched for what no table names. Listing it all at each delete would be slow.
import type { Table } from "./migrate.ts";

export const sweepsTable: Table = {
  name: "sweeps",
  migrations: ["CREATE TABLE sweeps (user TEXT PRIMARY KEY, swept_at INTEGER NOT NULL)"],
};

const SWEEP_EVERY_MS = 23 * 3600_000;

export const isSweepDue = (sql: SqlStorage, user: string): boolean =>
  sql.exec("SELECT 1 FROM sweeps WHERE user = ? AND swept_at > ?", user, Date.now() - SWEEP_EVERY_MS).toArray()
    .length === 0;

export function markSwept(sql: SqlStorage, user: string): void {
  sql.exec("INSERT OR REPLACE INTO sweeps VALUES (?, ?)", user, Date.now());
}

/** Call it when work that writes to R2 was cut short. */
export function requestSweep(sql: SqlStorage, user: string): void {
  sql.exec("DELETE FROM sweeps WHERE user = ?", user);
}

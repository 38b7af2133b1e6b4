// When each user's R2 objects were last searched for orphans, which no table names. Searching at every delete would be
// slow.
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

/** Makes the user's next sweep due now. Call it when work that writes to R2 was cut short. */
export function requestSweep(sql: SqlStorage, user: string): void {
  sql.exec("DELETE FROM sweeps WHERE user = ?", user);
}

// Who may read whose uploads. A share that has ended keeps its row: its reader may still have runs or jobs on the file.
import type { Table } from "./migrate.ts";

export const sharesTable: Table = {
  name: "shares",
  migrations: [
    `CREATE TABLE shares (
       owner TEXT NOT NULL, name TEXT NOT NULL, reader TEXT NOT NULL COLLATE NOCASE, ended INTEGER NOT NULL,
       PRIMARY KEY (owner, name, reader)
     ) WITHOUT ROWID;
     CREATE INDEX shares_by_reader ON shares (reader);`,
  ],
};

export type Share = { owner: string; name: string; reader: string };

export const sharesBy = (sql: SqlStorage, owner: string): Share[] =>
  sql.exec<Share>("SELECT * FROM shares WHERE owner = ? AND NOT ended ORDER BY name, reader", owner).toArray();

export const sharesWith = (sql: SqlStorage, reader: string): Share[] =>
  sql.exec<Share>("SELECT * FROM shares WHERE reader = ? AND NOT ended ORDER BY owner, name", reader).toArray();

export const hasEverShared = (sql: SqlStorage, owner: string, reader: string): boolean =>
  sql.exec("SELECT 1 FROM shares WHERE owner = ? AND reader = ?", owner, reader).toArray().length > 0;

export function endSharesWith(sql: SqlStorage, reader: string): void {
  sql.exec("UPDATE shares SET ended = 1 WHERE reader = ?", reader);
}

export function setReaders(sql: SqlStorage, owner: string, name: string, readers: string[]): void {
  sql.exec("UPDATE shares SET ended = 1 WHERE owner = ? AND name = ?", owner, name);
  for (const reader of readers) sql.exec("INSERT OR REPLACE INTO shares VALUES (?, ?, ?, 0)", owner, name, reader);
}

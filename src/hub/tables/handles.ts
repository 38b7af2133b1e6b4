import type { Table } from "./migrate.ts";

export type HandleState = "live" | "released" | "reset" | "lost";

export type HandleRow = {
  id: string;
  workspace: string;
  type: string;
  fate: HandleState;
  /** When it was made, or once it is no longer live, when it ended. */
  changed_at: number;
};

export const handlesTable: Table = {
  name: "handles",
  migrations: [
    `CREATE TABLE handles (
       user TEXT NOT NULL, id TEXT NOT NULL, workspace TEXT NOT NULL, type TEXT NOT NULL, fate TEXT NOT NULL,
       changed_at INTEGER NOT NULL, PRIMARY KEY (user, id)
     ) WITHOUT ROWID;
     CREATE INDEX handles_by_fate ON handles (user, fate, changed_at);`,
  ],
};

/** How long an ended handle's row is kept, so that an error can say why it ended. */
const REMEMBERED_MS = 30 * 24 * 3600_000;

export const findHandle = (sql: SqlStorage, user: string, id: string): HandleRow | undefined =>
  sql.exec<HandleRow>("SELECT * FROM handles WHERE user = ? AND id = ?", user, id).toArray()[0];

/** Newest first, from one workspace or from all. */
export function liveHandles(
  sql: SqlStorage,
  user: string,
  workspace: string | null,
  most: number,
  offset: number,
): HandleRow[] {
  const query = `SELECT * FROM handles WHERE user = ?1 AND fate = 'live' AND (?2 IS NULL OR workspace = ?2)
                 ORDER BY changed_at DESC LIMIT ?3 OFFSET ?4`;
  return sql.exec<HandleRow>(query, user, workspace, most, offset).toArray();
}

/** Stores a handle, and returns whether it was new. */
export function addHandle(
  sql: SqlStorage,
  user: string,
  { id, workspace, type }: Pick<HandleRow, "id" | "workspace" | "type">,
): boolean {
  return (
    sql.exec("INSERT OR IGNORE INTO handles VALUES (?, ?, ?, ?, 'live', ?)", user, id, workspace, type, Date.now())
      .rowsWritten > 0
  );
}

/** Makes handles live again, other than those that their user released, and returns how many. */
export function restoreHandles(sql: SqlStorage, user: string, workspace: string, ids: string[]): number {
  const update = `UPDATE handles SET fate = 'live', changed_at = ? WHERE user = ? AND workspace = ?
                  AND fate IN ('reset', 'lost') AND id IN (SELECT value FROM json_each(?)) RETURNING id`;
  return sql.exec(update, Date.now(), user, workspace, JSON.stringify(ids)).toArray().length;
}

/** Ends the given handles of a workspace, or all of them, and returns how many were live. */
export function endHandles(
  sql: SqlStorage,
  user: string,
  workspace: string,
  fate: HandleState,
  ids?: string[],
): number {
  sql.exec(
    "DELETE FROM handles WHERE user = ? AND fate = ? AND changed_at < ?",
    user,
    fate,
    Date.now() - REMEMBERED_MS,
  );
  const update = "UPDATE handles SET fate = ?, changed_at = ? WHERE user = ? AND workspace = ? AND fate = 'live'";
  const values = [fate, Date.now(), user, workspace];
  const ended = ids
    ? sql.exec(`${update} AND id IN (SELECT value FROM json_each(?)) RETURNING id`, ...values, JSON.stringify(ids))
    : sql.exec(`${update} RETURNING id`, ...values);
  return ended.toArray().length;
}

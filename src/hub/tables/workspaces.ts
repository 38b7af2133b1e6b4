import type { Table } from "./migrate.ts";

export type WorkspaceRow = {
  user: string;
  name: string;
  /** The node that holds its files. */
  node_id: string;
  /** 1 from its first call until it is reset or its kernel ends. */
  live: number;
  /** The kernel that holds its variables, once one has answered. */
  kernel: string | null;
  /** Why its variables are gone, until its user has been told. */
  lost: string | null;
  /** How many of its handles are live. */
  handles: number;
  /** When it was last used, to within some minutes. Null if that was before this was kept. */
  used_at: number | null;
};

export const workspacesTable: Table = {
  name: "workspaces",
  migrations: [
    `CREATE TABLE workspaces (
       user TEXT NOT NULL, name TEXT NOT NULL, node_id TEXT NOT NULL, live INTEGER NOT NULL, kernel TEXT, lost TEXT,
       handles INTEGER NOT NULL, PRIMARY KEY (user, name)
     ) WITHOUT ROWID;
     CREATE INDEX live_workspaces ON workspaces (user) WHERE live = 1;`,
    "ALTER TABLE workspaces ADD COLUMN used_at INTEGER;",
  ],
};

const select = (sql: SqlStorage, condition: string, ...values: string[]): WorkspaceRow[] =>
  sql.exec<WorkspaceRow>(`SELECT * FROM workspaces WHERE ${condition}`, ...values).toArray();

export const findWorkspace = (sql: SqlStorage, user: string, name: string): WorkspaceRow | undefined =>
  select(sql, "user = ? AND name = ?", user, name)[0];

/** The last used first. */
export const workspacesOf = (sql: SqlStorage, user: string): WorkspaceRow[] =>
  select(sql, "user = ? ORDER BY used_at DESC, name", user);

export const liveWorkspaces = (sql: SqlStorage, user: string): WorkspaceRow[] =>
  select(sql, "user = ? AND live = 1", user);

export const liveWorkspacesOn = (sql: SqlStorage, nodeId: string): WorkspaceRow[] =>
  select(sql, "node_id = ? AND live = 1", nodeId);

export function saveWorkspace(sql: SqlStorage, row: WorkspaceRow): void {
  const { user, name, node_id, live, kernel, lost, handles, used_at } = row;
  sql.exec(
    "INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    user,
    name,
    node_id,
    live,
    kernel,
    lost,
    handles,
    used_at,
  );
}

export function removeWorkspace(sql: SqlStorage, { user, name }: WorkspaceRow): void {
  sql.exec("DELETE FROM workspaces WHERE user = ? AND name = ?", user, name);
}

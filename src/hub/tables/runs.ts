import { runsFolder } from "../../protocol/names.ts";
import type { StoredRun } from "../../protocol/runs.ts";
import type { Table } from "./migrate.ts";

export const runsTable: Table = {
  name: "runs",
  migrations: [
    `CREATE TABLE runs (
       serial INTEGER PRIMARY KEY, user TEXT NOT NULL, id TEXT NOT NULL, dataset_key TEXT, words TEXT NOT NULL,
       record TEXT NOT NULL
     );
     CREATE UNIQUE INDEX runs_by_id ON runs (user, id);
     CREATE INDEX runs_by_user ON runs (user, serial);
     CREATE INDEX runs_by_dataset ON runs (user, dataset_key);`,
    "CREATE TABLE deleted_runs (serial INTEGER PRIMARY KEY, user TEXT NOT NULL, id TEXT NOT NULL)",
    "CREATE TABLE results_folders (node TEXT PRIMARY KEY, path TEXT NOT NULL)",
  ],
};

const REMEMBERED_DELETIONS = 2000;

/** A run's folder is wherever its node keeps results now: the state folder may have been moved, copied or restored. */
function select(sql: SqlStorage, clause: string, ...values: SqlStorageValue[]): StoredRun[] {
  const query = `SELECT user, record, (SELECT path FROM results_folders WHERE node = record ->> 'node_id') AS results
                 FROM runs ${clause}`;
  const rows = sql.exec<{ user: string; record: string; results: string | null }>(query, ...values);
  return rows.toArray().map(({ user, record, results }) => {
    const run: StoredRun = JSON.parse(record);
    return results ? { ...run, samples_path: `${runsFolder(results, user)}/${run.run_id}` } : run;
  });
}

export function saveResultsFolder(sql: SqlStorage, node: string, path: string): void {
  sql.exec(
    "INSERT INTO results_folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET path = ?2 WHERE path != ?2",
    node,
    path,
  );
}

export const hasRun = (sql: SqlStorage, user: string, runId: string): boolean =>
  sql.exec("SELECT 1 FROM runs WHERE user = ? AND id = ?", user, runId).toArray().length > 0;

export function saveRun(sql: SqlStorage, user: string, run: StoredRun): void {
  const words = ["run", run.run_id, run.kind, run.dataset?.name, run.notes, run.rationale].join(" ").toLowerCase();
  const values = [user, run.run_id, run.dataset?.key ?? null, words, JSON.stringify(run)];
  sql.exec("INSERT OR REPLACE INTO runs (user, id, dataset_key, words, record) VALUES (?, ?, ?, ?, ?)", ...values);
}

export const loadRun = (sql: SqlStorage, user: string, runId: string): StoredRun | undefined =>
  select(sql, "WHERE user = ? AND id = ?", user, runId)[0];

export function removeRun(sql: SqlStorage, user: string, runId: string): void {
  sql.exec("DELETE FROM runs WHERE user = ? AND id = ?", user, runId);
  sql.exec("INSERT INTO deleted_runs (user, id) VALUES (?, ?)", user, runId);
  sql.exec("DELETE FROM deleted_runs WHERE serial <= last_insert_rowid() - ?", REMEMBERED_DELETIONS);
}

export const deletedRuns = (sql: SqlStorage): { user: string; id: string }[] =>
  sql.exec<{ user: string; id: string }>("SELECT user, id FROM deleted_runs").toArray();

/** The newest runs whose id, kind, dataset or notes hold any of `words`; with no words, the newest of all. */
export function searchRuns(sql: SqlStorage, user: string, words: string[], most: number): StoredRun[] {
  const matches = "(?2 = '[]' OR EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(words, value)))";
  const wanted = JSON.stringify(words.map((word) => word.toLowerCase()));
  return select(sql, `WHERE user = ?1 AND ${matches} ORDER BY serial DESC LIMIT ?3`, user, wanted, most);
}

export const runsUseDatasetKey = (sql: SqlStorage, user: string, key: string): boolean =>
  sql.exec("SELECT 1 FROM runs WHERE user = ? AND dataset_key = ? LIMIT 1", user, key).toArray().length > 0;

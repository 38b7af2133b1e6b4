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
    `ALTER TABLE runs ADD COLUMN dataset TEXT;
     ALTER TABLE runs ADD COLUMN bytes INTEGER;
     UPDATE runs SET dataset = record ->> '$.dataset.name';
     DROP INDEX runs_by_dataset;
     CREATE INDEX runs_by_dataset_key ON runs (dataset_key, user);
     CREATE INDEX runs_by_dataset ON runs (user, dataset, serial);
     DROP INDEX runs_by_user;
     CREATE INDEX runs_by_user ON runs (user, serial, words);
     CREATE INDEX runs_by_size ON runs (user, bytes);`,
  ],
};

const REMEMBERED_DELETIONS = 2000;
const MOST_WORDS = 20;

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
  const values = [user, run.run_id, run.dataset?.key ?? null, run.dataset?.name ?? null, words, JSON.stringify(run)];
  // A run that is saved again keeps its place in the list.
  sql.exec(
    `INSERT INTO runs (user, id, dataset_key, dataset, words, record) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
     ON CONFLICT (user, id) DO UPDATE SET words = ?5, record = ?6, bytes = NULL`,
    ...values,
  );
}

/** Merges `patch` into a run's record, as RFC 7396 does: null removes a field. */
export function patchRun(sql: SqlStorage, user: string, runId: string, patch: object): void {
  const query = "UPDATE runs SET record = json_patch(record, ?) WHERE user = ? AND id = ?";
  sql.exec(query, JSON.stringify(patch), user, runId);
}

export const predictionsFrom = (sql: SqlStorage, user: string, runId: string): string[] =>
  select(sql, "WHERE user = ? AND record ->> 'parent_run_id' = ?", user, runId).map(({ run_id }) => run_id);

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

export interface RunFilter {
  dataset?: string;
  /** Each must occur in the run's id, kind, dataset or notes. */
  words: string[];
  before?: number;
  most: number;
}

/** Newest first. `serial` is what `before` takes. */
export function pageOfRuns(sql: SqlStorage, user: string, filter: RunFilter) {
  const { dataset, before = Number.MAX_SAFE_INTEGER, most } = filter;
  const words = filter.words.slice(0, MOST_WORDS).map((word) => word.toLowerCase());
  const query = `SELECT serial, bytes, record FROM runs
                 WHERE user = ? AND serial < ? ${dataset === undefined ? "" : "AND dataset = ?"}
                 ${"AND instr(words, ?) ".repeat(words.length)} ORDER BY serial DESC LIMIT ?`;
  const values = [user, before, ...(dataset === undefined ? [] : [dataset]), ...words, most];
  const rows = sql.exec<{ serial: number; bytes: number | null; record: string }>(query, ...values).toArray();
  return rows.map(({ record, ...row }) => ({ ...row, run: JSON.parse(record) as StoredRun }));
}

/** The runs whose size in R2 has yet to be looked up. */
export const unmeasuredRuns = (sql: SqlStorage, user: string): string[] =>
  Array.from(sql.exec<{ id: string }>("SELECT id FROM runs WHERE user = ? AND bytes IS NULL", user), ({ id }) => id);

export function saveRunSize(sql: SqlStorage, user: string, runId: string, bytes: number): void {
  sql.exec("UPDATE runs SET bytes = ? WHERE user = ? AND id = ?", bytes, user, runId);
}

export const runTotals = (sql: SqlStorage, user: string): { count: number; bytes: number } =>
  sql
    .exec<{ count: number; bytes: number }>(
      "SELECT count(*) AS count, total(bytes) AS bytes FROM runs WHERE user = ?",
      user,
    )
    .one();

export const runsUseDatasetKey = (sql: SqlStorage, user: string, key: string): boolean =>
  sql.exec("SELECT 1 FROM runs WHERE user = ? AND dataset_key = ? LIMIT 1", user, key).toArray().length > 0;

/** A shared upload may be needed by its readers' runs too. */
export const anyRunUsesDatasetKey = (sql: SqlStorage, key: string): boolean =>
  sql.exec("SELECT 1 FROM runs WHERE dataset_key = ? LIMIT 1", key).toArray().length > 0;

// Runs that wait for their engine check or for their replacement, and what their users have yet to be told.
import type { JobRecord } from "./jobs.ts";
import type { Table } from "./migrate.ts";

export const engineChecksTable: Table = {
  name: "engine_checks",
  migrations: [
    `CREATE TABLE engine_checks (
       user TEXT NOT NULL, run_id TEXT NOT NULL, node_id TEXT, tries INTEGER NOT NULL DEFAULT 0, job TEXT NOT NULL,
       replacing_job_id TEXT, PRIMARY KEY (user, run_id)
     );
     CREATE INDEX engine_checks_due ON engine_checks (node_id, tries);
     CREATE INDEX engine_checks_replacing ON engine_checks (user) WHERE replacing_job_id IS NOT NULL;
     CREATE TABLE run_notices (user TEXT NOT NULL, run_id TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (user, run_id));
     CREATE TRIGGER engine_check_ends AFTER DELETE ON engine_checks BEGIN
       DELETE FROM job_payloads WHERE job_id = 'check_' || old.run_id;
     END;
     CREATE TRIGGER checked_run_is_deleted AFTER DELETE ON runs BEGIN
       DELETE FROM engine_checks WHERE user = old.user AND run_id = old.id;
       DELETE FROM run_notices WHERE user = old.user AND run_id = old.id;
     END;`,
  ],
};

export type RunKey = [user: string, runId: string];

export interface EngineCheck {
  user: string;
  run_id: string;
  tries: number;
  /** The job that made the run. Its arguments are the payload `argumentsKey(run_id)`. */
  job: JobRecord;
  /** Set once the run has been withdrawn. */
  replacing_job_id: string | null;
}

const OF_RUN = "WHERE user = ? AND run_id = ?";

export const argumentsKey = (runId: string): string => `check_${runId}`;

function select(sql: SqlStorage, query: string, ...values: SqlStorageValue[]): EngineCheck[] {
  const rows = sql.exec<Omit<EngineCheck, "job"> & { job: string }>(query, ...values).toArray();
  return rows.map((row) => ({ ...row, job: JSON.parse(row.job) }));
}

/**
 * Queues the run's check, and keeps the job's arguments for it. Call it as the job ends, before the reply replaces them
 * as its payload.
 */
export function queueCheck(sql: SqlStorage, job: JobRecord, runId: string): void {
  const values = [job.user, runId, job.nodeId, JSON.stringify(job)];
  sql.exec("INSERT INTO engine_checks (user, run_id, node_id, job) VALUES (?, ?, ?, ?)", ...values);
  sql.exec("UPDATE job_payloads SET job_id = ? WHERE job_id = ?", argumentsKey(runId), job.id);
}

/** Returns the node's next check and counts the try. Those tried least come first, and then by their place. */
export function takeCheck(sql: SqlStorage, nodeId: string): EngineCheck | undefined {
  const next = "SELECT rowid FROM engine_checks WHERE node_id = ? AND replacing_job_id IS NULL ORDER BY tries, rowid";
  return select(
    sql,
    `UPDATE engine_checks SET tries = tries + 1 WHERE rowid = (${next} LIMIT 1) RETURNING *`,
    nodeId,
  )[0];
}

/** Moves the run's check to the front of the queue, because someone is waiting for it. */
export function hurryCheck(sql: SqlStorage, key: RunKey): void {
  const first = "(SELECT min(rowid) FROM engine_checks)";
  sql.exec(`UPDATE engine_checks SET rowid = ${first} - 1 ${OF_RUN} AND rowid > ${first}`, ...key);
}

export const findCheck = (sql: SqlStorage, key: RunKey): EngineCheck | undefined =>
  select(sql, `SELECT * FROM engine_checks ${OF_RUN}`, ...key)[0];

export const checksBeingReplaced = (sql: SqlStorage, user: string): EngineCheck[] =>
  select(sql, "SELECT * FROM engine_checks WHERE user = ? AND replacing_job_id IS NOT NULL", user);

export function markReplacing(sql: SqlStorage, key: RunKey, jobId: string): void {
  sql.exec(`UPDATE engine_checks SET replacing_job_id = ? ${OF_RUN}`, jobId, ...key);
}

export function endCheck(sql: SqlStorage, key: RunKey): void {
  sql.exec(`DELETE FROM engine_checks ${OF_RUN}`, ...key);
}

/** Stores a notice for the user's next result, replacing any undelivered one about the same run. */
export function saveNotice(sql: SqlStorage, key: RunKey, text: string): void {
  sql.exec("INSERT OR REPLACE INTO run_notices VALUES (?, ?, ?)", ...key, text);
}

/** Removes and returns the oldest `most` notices, except any about `keptRunId`. */
export function takeNotices(sql: SqlStorage, user: string, most: number, keptRunId: string): string[] {
  const query = "SELECT run_id, text FROM run_notices WHERE user = ? AND run_id != ? ORDER BY rowid LIMIT ?";
  const rows = sql.exec<{ run_id: string; text: string }>(query, user, keptRunId, most).toArray();
  for (const { run_id } of rows) sql.exec(`DELETE FROM run_notices ${OF_RUN}`, user, run_id);
  return rows.map(({ text }) => text);
}

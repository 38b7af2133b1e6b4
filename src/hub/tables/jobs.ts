import type { JobHeader, Progress } from "../../protocol/messages.ts";
import type { NodeNeeds } from "../nodes.ts";
import type { Table } from "./migrate.ts";

export type JobState = "running" | "done" | "error" | "cancelled";

export interface JobRecord extends JobHeader {
  state: JobState;
  needs: NodeNeeds;
  /** Null while the job waits for a node. */
  nodeId: string | null;
  /** When its node was first found offline. */
  strandedAt: number | null;
  /** The boot id of the node process that began the job, if one has. */
  startedBoot: string | null;
  /** How many times a node died while running it. */
  deaths: number;
  cancelRequested: boolean;
  joinKey: string | null;
  /** The runs that it reads. Deleting one of them ends it. */
  usesRuns?: string[];
  createdAt: number;
  endedAt: number | null;
  progress: Progress;
}

export const jobsTable: Table = {
  name: "jobs",
  migrations: [
    `CREATE TABLE jobs (
       id TEXT PRIMARY KEY, user TEXT NOT NULL, created_at INTEGER NOT NULL, ended_at INTEGER, record TEXT NOT NULL
     );
     CREATE INDEX jobs_by_user ON jobs (user, created_at);
     CREATE INDEX jobs_by_end ON jobs (ended_at);
     CREATE TABLE job_payloads (
       job_id TEXT NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (job_id, part)
     );`,
  ],
};

/** A row holds at most 2 MB. Parts, unlike an R2 object, commit together with their job. */
const PAYLOAD_PART_BYTES = 1_000_000;

function select(sql: SqlStorage, clause: string, ...values: SqlStorageValue[]): JobRecord[] {
  const rows = sql.exec<{ record: string }>(`SELECT record FROM jobs ${clause}`, ...values);
  return rows.toArray().map(({ record }) => JSON.parse(record));
}

export const findJob = (sql: SqlStorage, id: string): JobRecord | undefined => select(sql, "WHERE id = ?", id)[0];

export const unfinishedJobs = (sql: SqlStorage): JobRecord[] => select(sql, "WHERE ended_at IS NULL");

export const latestJobs = (sql: SqlStorage, user: string, most: number): JobRecord[] =>
  select(sql, "WHERE user = ? ORDER BY created_at DESC LIMIT ?", user, most);

export function saveJob(sql: SqlStorage, job: JobRecord): void {
  const values = [job.id, job.user, job.createdAt, job.endedAt, JSON.stringify(job)];
  sql.exec("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", ...values);
}

/** A job's payload is its arguments while it runs, and its reply once it has ended. */
export function savePayload(sql: SqlStorage, jobId: string, payload: unknown): void {
  const bytes = new TextEncoder().encode(JSON.stringify(payload));
  sql.exec("DELETE FROM job_payloads WHERE job_id = ?", jobId);
  for (let start = 0; start < bytes.length; start += PAYLOAD_PART_BYTES) {
    const part = bytes.slice(start, start + PAYLOAD_PART_BYTES).buffer;
    sql.exec("INSERT INTO job_payloads VALUES (?, ?, ?)", jobId, start / PAYLOAD_PART_BYTES, part);
  }
}

export function loadPayload<Payload>(sql: SqlStorage, jobId: string): Payload {
  const decoder = new TextDecoder();
  const parts = sql.exec<{ bytes: ArrayBuffer }>(
    "SELECT bytes FROM job_payloads WHERE job_id = ? ORDER BY part",
    jobId,
  );
  return JSON.parse(
    parts
      .toArray()
      .map(({ bytes }) => decoder.decode(bytes, { stream: true }))
      .join(""),
  );
}

export function forgetJobsEndedBefore(sql: SqlStorage, time: number): void {
  sql.exec("DELETE FROM job_payloads WHERE job_id IN (SELECT id FROM jobs WHERE ended_at < ?)", time);
  sql.exec("DELETE FROM jobs WHERE ended_at < ?", time);
}

// The latest results of check_predictions and check_priors, which reports show. They go with their run.

import type { Table } from "./migrate.ts";
import { hasRun } from "./runs.ts";

export const runChecksTable: Table = {
  name: "run_checks",
  migrations: [
    `CREATE TABLE run_checks (
       serial INTEGER PRIMARY KEY, user TEXT NOT NULL, run_id TEXT NOT NULL, title TEXT NOT NULL, record TEXT NOT NULL,
       plot TEXT NOT NULL, UNIQUE (user, run_id, title)
     );
     CREATE TRIGGER run_with_checks_is_deleted AFTER DELETE ON runs BEGIN
       DELETE FROM run_checks WHERE user = old.user AND run_id = old.id;
     END;`,
  ],
};

const MOST_OF_A_KIND = 6;

export interface RunCheck {
  kind: "predictions" | "priors";
  /** What was checked, such as "y_rep by site". A later check with the same title replaces this one. */
  title: string;
  /** `inconclusive`: there was nothing to compare with, the run did not converge, or the data say little. */
  verdict: "passed" | "failed" | "inconclusive";
  message: string;
  /** A sentence on each misfit, or on each parameter that is sensitive to its prior. */
  findings: string[];
  /** The parameters whose prior conflicts with the data. */
  conflicts: string[];
  /** ISO 8601. */
  checked_at: string;
}

/** `plot` is a PNG in base64. Past the limit, checks that found nothing are dropped first. */
export function saveRunCheck(sql: SqlStorage, user: string, runId: string, check: RunCheck, plot: string): void {
  if (!hasRun(sql, user, runId)) return;
  const values = [user, runId, check.title, JSON.stringify(check), plot];
  sql.exec("INSERT OR REPLACE INTO run_checks (user, run_id, title, record, plot) VALUES (?, ?, ?, ?, ?)", ...values);
  sql.exec(
    `DELETE FROM run_checks WHERE serial IN (
       SELECT serial FROM run_checks WHERE user = ? AND run_id = ? AND record ->> 'kind' = ?
       ORDER BY record ->> 'verdict' = 'failed' DESC, serial DESC LIMIT -1 OFFSET ?
     )`,
    ...[user, runId, check.kind, MOST_OF_A_KIND],
  );
}

/** Newest first. */
export const runChecks = (sql: SqlStorage, user: string, runId: string): RunCheck[] =>
  sql
    .exec<{ record: string }>(
      "SELECT record FROM run_checks WHERE user = ? AND run_id = ? ORDER BY serial DESC",
      user,
      runId,
    )
    .toArray()
    .map(({ record }) => JSON.parse(record));

/** A PNG in base64. */
export const runCheckPlot = (sql: SqlStorage, user: string, runId: string, title: string): string | undefined =>
  sql
    .exec<{ plot: string }>(
      "SELECT plot FROM run_checks WHERE user = ? AND run_id = ? AND title = ?",
      user,
      runId,
      title,
    )
    .toArray()[0]?.plot;

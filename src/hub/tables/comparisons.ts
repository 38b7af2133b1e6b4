// Comparisons that pages show. Only a node can pair scores row by row, so its answers are kept until their runs go.
import type { Comparison, RankedRun } from "../../protocol/workflow.ts";
import type { Table } from "./migrate.ts";

export const comparisonsTable: Table = {
  name: "comparisons",
  migrations: [
    `CREATE TABLE comparisons (
       user TEXT NOT NULL, run_ids TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (user, run_ids)
     );
     CREATE TABLE differences (
       user TEXT NOT NULL, run_id TEXT NOT NULL, best_id TEXT NOT NULL, diff REAL NOT NULL, diff_se REAL,
       verdict TEXT NOT NULL, PRIMARY KEY (user, run_id)
     );
     CREATE TRIGGER compared_run_is_deleted AFTER DELETE ON runs BEGIN
       DELETE FROM comparisons WHERE user = old.user AND instr(run_ids, old.id);
       DELETE FROM differences WHERE user = old.user AND run_id = old.id;
     END;`,
  ],
};

export type Difference = Pick<RankedRun, "diff" | "diff_se" | "verdict">;

export const comparisonKey = (runs: { run_id: string }[]): string =>
  runs
    .map(({ run_id }) => run_id)
    .sort()
    .join();

export function saveComparison(sql: SqlStorage, user: string, comparison: Comparison): void {
  const key = comparisonKey([...comparison.ranking, ...comparison.set_apart]);
  sql.exec("INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?)", user, key, JSON.stringify(comparison));
}

export function loadComparison(sql: SqlStorage, user: string, runs: { run_id: string }[]): Comparison | undefined {
  const query = "SELECT record FROM comparisons WHERE user = ? AND run_ids = ?";
  const [row] = sql.exec<{ record: string }>(query, user, comparisonKey(runs)).toArray();
  return row && JSON.parse(row.record);
}

/** Stores each run's difference from the best run, replacing its difference from an earlier best. */
export function saveDifferences(sql: SqlStorage, user: string, bestId: string, ranking: RankedRun[]): void {
  for (const { run_id, diff, diff_se, verdict } of ranking) {
    const values = [user, run_id, bestId, diff, diff_se, verdict];
    sql.exec("INSERT OR REPLACE INTO differences VALUES (?, ?, ?, ?, ?, ?)", ...values);
  }
}

export function loadDifference(sql: SqlStorage, user: string, runId: string, bestId: string): Difference | undefined {
  const query = "SELECT diff, diff_se, verdict FROM differences WHERE user = ? AND run_id = ? AND best_id = ?";
  return sql.exec<Difference>(query, user, runId, bestId).toArray()[0];
}

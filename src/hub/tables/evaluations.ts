// Every call of fit_and_evaluate. Counts and the best score are kept beside the entries, so no read scans them.
import type { DensityCheck } from "../../protocol/runs.ts";
import type { Statistic } from "../../protocol/statistics.ts";
import type { Table } from "./migrate.ts";
import { hasRun, patchRun } from "./runs.ts";

export const evaluationsTable: Table = {
  name: "evaluations",
  migrations: [
    `CREATE TABLE evaluations (
       user TEXT NOT NULL, dataset TEXT NOT NULL, iter INTEGER NOT NULL, entry TEXT NOT NULL,
       PRIMARY KEY (user, dataset, iter)
     );
     CREATE TABLE open_evaluations (
       job_id TEXT PRIMARY KEY, user TEXT NOT NULL, dataset TEXT NOT NULL, unsealed INTEGER NOT NULL DEFAULT 0
     );
     CREATE TABLE evaluation_counts (
       user TEXT NOT NULL, dataset TEXT NOT NULL, entries INTEGER NOT NULL, spent INTEGER NOT NULL,
       PRIMARY KEY (user, dataset)
     );
     CREATE TABLE best_evaluations (
       user TEXT NOT NULL, dataset TEXT NOT NULL, data_version TEXT NOT NULL, nlpd REAL NOT NULL, run_id TEXT NOT NULL,
       PRIMARY KEY (user, dataset, data_version)
     );`,
  ],
};

export interface Evaluation {
  /** From 1, in the order in which they ended. */
  iter: number;
  /** Null when it failed before sampling. */
  run_id: string | null;
  status: "ok" | "error";
  nlpd: number | null;
  nlpd_se?: number | null;
  /** In a cross-validation, the run and every fold. */
  converged: boolean | null;
  improved: boolean;
  density_check?: DensityCheck["status"];
  r_hat_max?: Statistic | null;
  n_divergences?: number | null;
  runtime_sec?: number;
  notes: string;
  rationale: string;
  error?: { code: string; message: string };
  /** When it failed before there was a run to hold them: its program and its whole error, both cut if long. */
  refused?: { program: string; log: string };
  /** It reached the labels, so it counts against `max_evaluations`. */
  counted: boolean;
  /** Entries are ranked together when this agrees. For a cross-validation that ran, it is the id of its folds. */
  data_version: string;
  /** For a cross-validation: the version of the dataset's training rows, and what was held out. */
  rows_version?: string;
  validation?: string;
  created_at: string;
}

/** One user's evaluations on one dataset. */
export type HistoryKey = [user: string, dataset: string];

const OF_HISTORY = "WHERE user = ? AND dataset = ?";

export function countEvaluations(sql: SqlStorage, key: HistoryKey): { entries: number; spent: number; open: number } {
  type Counts = { entries: number; spent: number };
  const [counts] = sql.exec<Counts>(`SELECT entries, spent FROM evaluation_counts ${OF_HISTORY}`, ...key);
  const { open } = sql
    .exec<{ open: number }>(`SELECT count(*) AS open FROM open_evaluations ${OF_HISTORY}`, ...key)
    .one();
  return { entries: 0, spent: 0, ...counts, open };
}

type Best = { nlpd: number; run_id: string };

export const isRanked = ({
  nlpd,
  converged,
  density_check,
}: Pick<Evaluation, "nlpd" | "converged" | "density_check">) =>
  nlpd !== null && converged === true && density_check === "passed";

/** The best score whose run still exists. The entries are scanned only once the recorded best has been deleted. */
export function bestEvaluation(sql: SqlStorage, key: HistoryKey, dataVersion: string): Best | undefined {
  const query = `SELECT nlpd, run_id FROM best_evaluations ${OF_HISTORY} AND data_version = ?`;
  const [recorded] = sql.exec<Best>(query, ...key, dataVersion).toArray();
  if (!recorded || hasRun(sql, key[0], recorded.run_id)) return recorded;
  const byScore = `SELECT entry FROM evaluations ${OF_HISTORY} AND entry ->> 'data_version' = ?
                   ORDER BY entry ->> 'nlpd', iter`;
  for (const row of sql.exec<{ entry: string }>(byScore, ...key, dataVersion).toArray()) {
    const entry: Evaluation & Best = JSON.parse(row.entry);
    if (isRanked(entry) && hasRun(sql, key[0], entry.run_id)) return { nlpd: entry.nlpd, run_id: entry.run_id };
  }
  return undefined;
}

/** The last `most` entries before the one numbered `before`, oldest first. */
export function listEvaluations(
  sql: SqlStorage,
  key: HistoryKey,
  most: number,
  before = Number.MAX_SAFE_INTEGER,
): Evaluation[] {
  const query = `SELECT entry FROM evaluations ${OF_HISTORY} AND iter < ? ORDER BY iter DESC LIMIT ?`;
  const rows = sql.exec<{ entry: string }>(query, ...key, before, most).toArray();
  return rows.reverse().map(({ entry }) => JSON.parse(entry));
}

export interface Score {
  iter: number;
  nlpd: number;
  se: number;
  /** It converged and passed the density check. */
  counts: boolean;
}

/** Every score on one version of the data, oldest first. */
export function listScores(sql: SqlStorage, key: HistoryKey, dataVersion: string): Score[] {
  const query = `SELECT json_remove(entry, '$.notes', '$.rationale') AS entry FROM evaluations ${OF_HISTORY}
                 AND entry ->> 'data_version' = ? AND entry ->> 'nlpd' IS NOT NULL ORDER BY iter`;
  return Array.from(sql.exec<{ entry: string }>(query, ...key, dataVersion), (row) => {
    const entry: Evaluation & Best = JSON.parse(row.entry);
    return { iter: entry.iter, nlpd: entry.nlpd, se: entry.nlpd_se ?? 0, counts: isRanked(entry) };
  });
}

export function openEvaluation(sql: SqlStorage, key: HistoryKey, jobId: string): void {
  sql.exec("INSERT INTO open_evaluations (job_id, user, dataset) VALUES (?, ?, ?)", jobId, ...key);
}

/** False when the job has already ended. */
export const markUnsealed = (sql: SqlStorage, jobId: string): boolean =>
  sql.exec("UPDATE open_evaluations SET unsealed = 1 WHERE job_id = ? RETURNING 1", jobId).toArray().length > 0;

export function closeEvaluation(
  sql: SqlStorage,
  key: HistoryKey,
  jobId: string,
  ending: Omit<Evaluation, "iter" | "improved" | "counted">,
): Evaluation {
  const closing = "DELETE FROM open_evaluations WHERE job_id = ? RETURNING unsealed";
  const counted = sql.exec<{ unsealed: number }>(closing, jobId).toArray()[0]?.unsealed === 1;
  const { entries, spent } = countEvaluations(sql, key);
  const { nlpd, run_id, data_version } = ending;
  const improved = isRanked(ending) && Number(nlpd) < (bestEvaluation(sql, key, data_version)?.nlpd ?? Infinity);
  const entry = { iter: entries + 1, ...ending, improved, counted };
  sql.exec("INSERT INTO evaluations VALUES (?, ?, ?, ?)", ...key, entry.iter, JSON.stringify(entry));
  sql.exec("INSERT OR REPLACE INTO evaluation_counts VALUES (?, ?, ?, ?)", ...key, entry.iter, spent + Number(counted));
  if (improved)
    sql.exec("INSERT OR REPLACE INTO best_evaluations VALUES (?, ?, ?, ?, ?)", ...key, data_version, nlpd, run_id);
  return entry;
}

/** Takes an entry's score away, and ranks the others of its data as if it had failed. It stays counted. */
export function withdrawEvaluation(sql: SqlStorage, key: HistoryKey, iter: number, error: Evaluation["error"]): void {
  const patch = (entry: Evaluation, fields: Partial<Evaluation>) => {
    const query = `UPDATE evaluations SET entry = ? ${OF_HISTORY} AND iter = ?`;
    sql.exec(query, JSON.stringify(Object.assign(entry, fields)), ...key, entry.iter);
  };
  const entries = listEvaluations(sql, key, -1);
  const withdrawn = entries.find((entry) => entry.iter === iter);
  if (!withdrawn) return;
  patch(withdrawn, { status: "error", nlpd: null, nlpd_se: null, converged: null, error });
  const { data_version } = withdrawn;
  sql.exec(`DELETE FROM best_evaluations ${OF_HISTORY} AND data_version = ?`, ...key, data_version);
  let best: Evaluation | undefined;
  for (const entry of entries.filter((each) => each.data_version === data_version)) {
    const improved = isRanked(entry) && Number(entry.nlpd) < (best?.nlpd ?? Infinity);
    if (improved) best = entry;
    if (improved === entry.improved) continue;
    patch(entry, { improved });
    patchRun(sql, key[0], entry.run_id ?? "", { improved });
  }
  if (best)
    sql.exec("INSERT INTO best_evaluations VALUES (?, ?, ?, ?, ?)", ...key, data_version, best.nlpd, best.run_id);
}

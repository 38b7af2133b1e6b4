// The write-ups of write_report. They name their runs, and hold none of their numbers.
import { FermiacError } from "../../protocol/errors.ts";
import type { Table } from "./migrate.ts";

export const reportsTable: Table = {
  name: "reports",
  migrations: [
    `CREATE TABLE reports (
       serial INTEGER PRIMARY KEY, user TEXT NOT NULL, id TEXT NOT NULL, title TEXT NOT NULL, run_ids TEXT NOT NULL,
       created_at TEXT NOT NULL, bytes INTEGER NOT NULL, markdown TEXT NOT NULL, UNIQUE (user, id)
     );
     CREATE TABLE report_images (
       user TEXT NOT NULL, report_id TEXT NOT NULL, source TEXT NOT NULL, data TEXT NOT NULL,
       PRIMARY KEY (user, report_id, source)
     );
     CREATE TRIGGER report_is_deleted AFTER DELETE ON reports BEGIN
       DELETE FROM report_images WHERE user = old.user AND report_id = old.id;
     END;`,
  ],
};

export interface ListedReport {
  id: string;
  title: string;
  run_ids: string[];
  /** ISO 8601. */
  created_at: string;
  /** Of its text and its images. */
  bytes: number;
}
export type Report = ListedReport & { markdown: string };

/** An image's address in the Markdown, and its copy as a `data:` URL. */
export type ReportImage = [source: string, data: string];

const LISTED = "id, title, run_ids, created_at, bytes";

function select<Row extends ListedReport>(sql: SqlStorage, query: string, ...values: SqlStorageValue[]): Row[] {
  const rows = sql.exec(query, ...values).toArray();
  return rows.map((row) => ({ ...row, run_ids: JSON.parse(String(row.run_ids)) }) as Row);
}

export function saveReport(sql: SqlStorage, user: string, report: Report, images: ReportImage[]): void {
  const { id, title, run_ids, created_at, bytes, markdown } = report;
  const values = [user, id, title, JSON.stringify(run_ids), created_at, bytes, markdown];
  sql.exec(`INSERT INTO reports (user, ${LISTED}, markdown) VALUES (?, ?, ?, ?, ?, ?, ?)`, ...values);
  for (const image of images) sql.exec("INSERT INTO report_images VALUES (?, ?, ?, ?)", user, id, ...image);
}

export function findReport(sql: SqlStorage, user: string, id: string): Report {
  const [report] = select<Report>(sql, `SELECT ${LISTED}, markdown FROM reports WHERE user = ? AND id = ?`, user, id);
  if (report) return report;
  const message = `There is no report ${JSON.stringify(id.slice(0, 64))}.`;
  throw new FermiacError("report_not_found", message, "It may have been deleted. search finds your reports.");
}

export const reportImages = (sql: SqlStorage, user: string, id: string): ReportImage[] => [
  ...sql.exec("SELECT source, data FROM report_images WHERE user = ? AND report_id = ?", user, id).raw<ReportImage>(),
];

/** Newest first. */
export const listReports = (sql: SqlStorage, user: string): ListedReport[] =>
  select(sql, `SELECT ${LISTED} FROM reports WHERE user = ? ORDER BY serial DESC`, user);

export function removeReport(sql: SqlStorage, user: string, id: string): void {
  sql.exec("DELETE FROM reports WHERE user = ? AND id = ?", user, id);
}

export const reportBytes = (sql: SqlStorage, user: string): number =>
  sql.exec<{ bytes: number }>("SELECT total(bytes) AS bytes FROM reports WHERE user = ?", user).one().bytes;

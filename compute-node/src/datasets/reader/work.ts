import type { ReadRequest } from "./read-table.ts";

export type Work = ({ action: "read" } & ReadRequest) | { action: "parquet" | "csv"; folder: string; path: string };

export async function perform(work: Work): Promise<void> {
  if (work.action === "read") await (await import("./read-table.ts")).readTable(work);
  else if (work.action === "csv") await (await import("./write-csv.ts")).writeCsv(work);
  else await (await import("./write-parquet.ts")).writeParquet(work);
}

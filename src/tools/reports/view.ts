// A write-up as it stands now. Its runs are looked up each time, since one may have been withdrawn or deleted.
import { z } from "zod";
import { findReport, reportImages } from "../../hub/tables/reports.ts";
import { loadRun } from "../../hub/tables/runs.ts";
import type { RunRecord } from "../../protocol/runs.ts";
import { keptComparison, liveRun } from "../stan/kept-comparisons.ts";
import { type Call, defineOperation } from "../tool.ts";
import { type Access, accessSchema, pageLinks } from "../workflow/page-links.ts";
import { viewRun } from "../workflow/views.ts";

/**
 * A key that is equal for runs that were scored on the same rows, and so can be compared. It is empty for a run with no
 * score.
 */
function scoredOn({ score, validation, statistics, data_version, node_id, response_digest, kind }: RunRecord): string {
  if (score || validation) return `nlpd ${data_version} ${validation ? "" : node_id}`;
  return kind === "sample" && statistics.loo ? `loo ${response_digest}` : "";
}

/** A comparison for each set of two or more runs that were scored on the same rows. */
export function comparisonsOf(call: Call, runIds: string[]) {
  const runs = runIds.flatMap((runId) => liveRun(call.hub, call.user, runId) ?? []);
  const sets = [...Map.groupBy(runs, scoredOn)].filter(([rows, set]) => rows && set.length > 1);
  return Promise.all(
    sets.map(async ([rows, set]) => ({
      runIds: set.map(({ run_id }) => run_id),
      comparison: await keptComparison(call, rows.startsWith("loo") ? "loo" : "nlpd", set),
    })),
  );
}

async function viewWriteUp(call: Call, id: string, access: Access) {
  const { hub, user, origin } = call;
  const report = findReport(hub.sql, user, id);
  const links = pageLinks(call, access);
  const comparisons = await comparisonsOf(call, report.run_ids);
  const runs = await Promise.all(
    report.run_ids.map(async (runId) => {
      const run = loadRun(hub.sql, user, runId);
      if (!run) return { runId, state: "deleted" as const };
      if (!("error" in run)) return { runId, state: "live" as const, ...(await viewRun(call, links, run)) };
      return { runId, state: "withdrawn" as const, reason: run.error.message, replacedBy: run.replaced_by };
    }),
  );
  const signer = access.by === "link" ? hub.links.until(access.expires) : hub.links;
  const url = origin + signer.writeUp(user, id);
  return { ...report, images: reportImages(hub.sql, user, id), comparisons, runs, url };
}
export type WriteUpView = Awaited<ReturnType<typeof viewWriteUp>>;

export const writeUpOperation = defineOperation({
  name: "reports.view",
  input: z.strictObject({ report_id: z.string(), access: accessSchema }),
  run: async ({ report_id, access }, call) => ({ result: await viewWriteUp(call, report_id, access) }),
});

import { z } from "zod";
import { saveReport } from "../../hub/tables/reports.ts";
import { runChecks } from "../../hub/tables/run-checks.ts";
import { requireStorage } from "../../hub/user-limits.ts";
import { byteLength } from "../../protocol/limits.ts";
import { randomHex, runIdSchema } from "../../protocol/names.ts";
import type { RunRecord } from "../../protocol/runs.ts";
import { writeUpFile } from "../../storage/links.ts";
import { findRun } from "../stan/runs.ts";
import { ADDS, type Call, defineTool, ok } from "../tool.ts";
import { copyImages } from "./images.ts";
import { comparisonsOf } from "./view.ts";

const MOST_RUNS = 20;
const MARKDOWN_CHARACTERS = 200_000;

/** What the report will say against a run, so that its writer can say it too. */
function warningsAbout({ hub, user }: Call, { run_id, statistics }: RunRecord): string[] {
  if (statistics.converged === false) return [`The report says that run ${run_id} did not converge.`];
  const hasFailed = runChecks(hub.sql, user, run_id).some(({ verdict }) => verdict === "failed");
  return hasFailed ? [`The report says that run ${run_id} failed a check.`] : [];
}

export const writeReport = defineTool({
  name: "write_report",
  title: "Write a report",
  description:
    "Keeps your Markdown as a page for the user to share, and adds the runs' checks, estimates, comparison and " +
    "programs. `![caption](plot_url)` embeds a plot. html_url is one offline file.",
  input: z.strictObject({
    title: z.string().trim().min(1).max(300),
    markdown: z.string().max(MARKDOWN_CHARACTERS),
    run_ids: z.array(runIdSchema).max(MOST_RUNS).optional(),
  }),
  output: z.object({
    status: z.literal("ok"),
    report_id: z.string(),
    report_url: z.string(),
    html_url: z.string(),
    warnings: z.array(z.string()).optional(),
  }),
  annotations: ADDS,
  async run({ title, markdown, run_ids: given }, call) {
    const { hub, user, origin } = call;
    const run_ids = [...new Set(given)];
    const runs = run_ids.map((runId) => findRun(hub, user, runId));
    const { images, warnings } = await copyImages(hub, markdown);
    const bytes = images.reduce((sum, [, data]) => sum + data.length, byteLength(title + markdown));
    await requireStorage(hub, user, bytes);
    const id = `report_${randomHex(12)}`;
    const text = { title: title.toWellFormed(), markdown: markdown.toWellFormed() };
    const report = { id, ...text, run_ids, bytes, created_at: new Date().toISOString() };
    hub.transaction(() => saveReport(hub.sql, user, report, images));
    // Compare the runs now, while a node is likely to be online.
    await comparisonsOf(call, run_ids);
    warnings.push(...runs.flatMap((run) => warningsAbout(call, run)));
    const report_url = origin + hub.links.writeUp(user, id);
    const links = { report_url, html_url: writeUpFile(report_url) };
    return ok({ report_id: id, ...links, warnings: warnings.length > 0 ? warnings : undefined });
  },
});

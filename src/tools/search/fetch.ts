import { z } from "zod";
import { findReport } from "../../hub/tables/reports.ts";
import { runIdSchema, runPrefix } from "../../protocol/names.ts";
import type { Result } from "../../protocol/replies.ts";
import { RUN_ASSETS } from "../../protocol/runs.ts";
import { writeUpFile } from "../../storage/links.ts";
import { summarizeDataset } from "../datasets/get-data-summary.ts";
import { describeRun, findStoredRun } from "../stan/runs.ts";
import { type Call, defineTool, ok, READS } from "../tool.ts";
import { citeDataset, citeReport, citeRun } from "./search.ts";

const CODE_BYTES = 4000;

function fetchDataset(call: Call, name: string): Result {
  const { dataset_md, ...summary } = summarizeDataset(call, name);
  const metadata = { type: "dataset", tier: summary.tier, n_train: summary.n_train };
  return { ...citeDataset(call, name), text: `${JSON.stringify(summary)}\n\n${dataset_md}`.trim(), metadata };
}

async function fetchRun(call: Call, runId: string): Promise<Result> {
  const run = findStoredRun(call.hub, call.user, runId);
  const code = await call.hub.bucket.get(runPrefix(call.user, runId) + RUN_ASSETS.model, {
    range: { length: CODE_BYTES },
  });
  const program = code ? `\n\nStan program${code.size > CODE_BYTES ? " (its start)" : ""}:\n${await code.text()}` : "";
  const metadata = { type: "run", dataset: run.dataset?.name ?? null };
  return { ...citeRun(call, run), text: JSON.stringify(describeRun(call, runId).result) + program, metadata };
}

function fetchReport(call: Call, reportId: string): Result {
  const report = findReport(call.hub.sql, call.user, reportId);
  const citation = citeReport(call, report);
  const metadata = { type: "report", run_ids: report.run_ids, html_url: writeUpFile(citation.url) };
  return { ...citation, text: report.markdown, metadata };
}

export const fetchDocument = defineTool({
  name: "fetch",
  title: "Read a search result",
  description: "The full description of something that search found.",
  input: z.strictObject({ id: z.string().max(400) }),
  output: z.object({
    id: z.string(),
    title: z.string(),
    url: z.string(),
    text: z.string(),
    metadata: z.record(z.string(), z.unknown()),
  }),
  annotations: READS,
  async run({ id }, call) {
    if (/^report_[0-9a-f]{12}$/.test(id)) return ok(fetchReport(call, id));
    const bare = id.replace(/^(run|dataset):/, "");
    const isRun = id.startsWith("run:") || runIdSchema.safeParse(id).success;
    return ok(isRun ? await fetchRun(call, bare) : fetchDataset(call, bare));
  },
});

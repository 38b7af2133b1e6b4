// What the pages show. It all comes from the Hub and R2, so the pages open with no node online.
import { z } from "zod";
import { countEvaluations, type HistoryKey, listEvaluations } from "../../hub/tables/evaluations.ts";
import { loadRun } from "../../hub/tables/runs.ts";
import { runPrefix } from "../../protocol/names.ts";
import { archiveContents, assetKey, RUN_ASSETS } from "../../protocol/runs.ts";
import { TRACES_ASSET, tracesSchema } from "../../protocol/statistics.ts";
import { currentRankings } from "../stan/rankings.ts";
import { findRun } from "../stan/runs.ts";
import { type Call, defineOperation } from "../tool.ts";
import { accessSchema, type PageLinks, pageLinks } from "./page-links.ts";

const SHOWN_CODE_BYTES = 100_000;
const ENTRIES_ON_A_PAGE = 100;

async function viewReport({ hub, user }: Call, links: PageLinks, runId: string) {
  const run = findRun(hub, user, runId);
  const prefix = runPrefix(user, runId);
  const [model, traces] = await Promise.all([
    hub.bucket.get(prefix + RUN_ASSETS.model, { range: { length: SHOWN_CODE_BYTES } }),
    hub.bucket.get(prefix + TRACES_ASSET),
  ]);
  const file = (asset: string) => links.file(assetKey(user, run, asset));
  const more = model && model.size > SHOWN_CODE_BYTES ? "\n… (cut: download the model for the rest)" : "";
  return {
    run,
    code: ((await model?.text()) ?? "") + more,
    traces: traces && tracesSchema.parse(await traces.json()),
    links: {
      "Everything, with the draws (.zip)": links.archive(archiveContents(user, run)),
      Model: file(RUN_ASSETS.model),
      "Stan data": file(RUN_ASSETS.data),
      Log: file(RUN_ASSETS.logs),
    },
    parentUrl: run.parent_run_id && links.otherRun(run.parent_run_id),
    historyUrl: run.kind === "evaluation" && run.dataset ? links.history(run.dataset.name) : undefined,
  };
}
export type ReportView = Awaited<ReturnType<typeof viewReport>>;

function viewHistory({ hub, user }: Call, links: PageLinks, dataset: string, before?: number) {
  const key: HistoryKey = [user, dataset];
  const { best, validation, others, placeOf } = currentRankings(hub, key);
  const entries = listEvaluations(hub.sql, key, ENTRIES_ON_A_PAGE, before).map((entry) => {
    const run = entry.run_id && !entry.error ? loadRun(hub.sql, user, entry.run_id) : undefined;
    return { ...entry, place: placeOf(entry), reportUrl: run && links.listedRun(run.run_id, entry.created_at) };
  });
  const total = countEvaluations(hub.sql, key).entries;
  return { dataset, total, best, validation, others, entries };
}
export type HistoryView = ReturnType<typeof viewHistory>;

export const reportOperation = defineOperation({
  name: "workflow.report",
  input: z.strictObject({ run_id: z.string(), access: accessSchema }),
  run: async ({ run_id, access }, call) => ({ result: await viewReport(call, pageLinks(call, access), run_id) }),
});

export const historyOperation = defineOperation({
  name: "workflow.history",
  input: z.strictObject({
    dataset: z.string(),
    before: z.coerce.number().int().min(1).optional(),
    access: accessSchema,
  }),
  run: ({ dataset, before, access }, call) => ({ result: viewHistory(call, pageLinks(call, access), dataset, before) }),
});

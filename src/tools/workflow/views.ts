// What the pages show. It all comes from the Hub and R2, so the pages open with no node online.
import { z } from "zod";
import { loadDifference } from "../../hub/tables/comparisons.ts";
import {
  bestEvaluation,
  countEvaluations,
  type Evaluation,
  type HistoryKey,
  isRanked,
  listEvaluations,
  listScores,
} from "../../hub/tables/evaluations.ts";
import { runCheckPlot, runChecks } from "../../hub/tables/run-checks.ts";
import { hasRun } from "../../hub/tables/runs.ts";
import { runPrefix } from "../../protocol/names.ts";
import { archiveContents, assetKey, RUN_ASSETS, type RunRecord } from "../../protocol/runs.ts";
import { TRACES_ASSET, tracesSchema } from "../../protocol/statistics.ts";
import { pairWithBest } from "../stan/kept-comparisons.ts";
import { currentRankings } from "../stan/rankings.ts";
import { findRun } from "../stan/runs.ts";
import { type Call, defineOperation } from "../tool.ts";
import { accessSchema, type PageLinks, pageLinks } from "./page-links.ts";

const SHOWN_CODE_BYTES = 100_000;
const ENTRIES_ON_A_PAGE = 100;

/** Where a ranked entry stands now among those scored on the same rows. */
function rankOf({ hub, user }: Call, key: HistoryKey, entry: Evaluation) {
  const bestId = isRanked(entry) ? bestEvaluation(hub.sql, key, entry.data_version)?.run_id : undefined;
  if (!bestId || !entry.run_id) return undefined;
  const isBest = bestId === entry.run_id;
  return { bestId, isBest, difference: isBest ? undefined : loadDifference(hub.sql, user, entry.run_id, bestId) };
}

async function standingOf(call: Call, links: PageLinks, { dataset, iter }: RunRecord) {
  if (!dataset || !iter) return undefined;
  const key: HistoryKey = [call.user, dataset.name];
  const [entry] = listEvaluations(call.hub.sql, key, 1, iter + 1);
  if (!entry) return undefined;
  await pairWithBest(call, key, [entry]);
  const rank = rankOf(call, key, entry);
  if (!rank) return undefined;
  const { bestId, ...standing } = rank;
  return { ...standing, place: currentRankings(call.hub, key).placeOf(entry), bestUrl: links.otherRun(bestId) };
}

/** What a run's own report and a write-up both show. */
export async function viewRun(call: Call, links: PageLinks, run: RunRecord) {
  const { hub, user } = call;
  const [model, standing] = await Promise.all([
    hub.bucket.get(runPrefix(user, run.run_id) + RUN_ASSETS.model, { range: { length: SHOWN_CODE_BYTES } }),
    standingOf(call, links, run),
  ]);
  const more = model && model.size > SHOWN_CODE_BYTES ? "\n… (cut: download the model for the rest)" : "";
  const checks = runChecks(hub.sql, user, run.run_id).map((check) => ({
    ...check,
    plot: runCheckPlot(hub.sql, user, run.run_id, check.title),
  }));
  // A prediction is as good as the fit that it came from.
  const parentChecks = run.parent_run_id ? runChecks(hub.sql, user, run.parent_run_id) : [];
  return {
    run,
    code: ((await model?.text()) ?? "") + more,
    checks,
    hasParentFailed: parentChecks.some(({ verdict }) => verdict === "failed"),
    standing,
    url: links.otherRun(run.run_id),
  };
}
export type RunView = Awaited<ReturnType<typeof viewRun>>;

async function viewReport(call: Call, links: PageLinks, runId: string) {
  const { hub, user } = call;
  const run = findRun(hub, user, runId);
  const [view, traces] = await Promise.all([
    viewRun(call, links, run),
    hub.bucket.get(runPrefix(user, runId) + TRACES_ASSET).then((object) => object?.json()),
  ]);
  const file = (asset: string) => links.file(assetKey(user, run, asset));
  return {
    ...view,
    traces: traces ? tracesSchema.parse(traces) : undefined,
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

function viewEntry(call: Call, links: PageLinks, key: HistoryKey, entry: Evaluation) {
  const { hub, user } = call;
  const runId = entry.run_id ?? "";
  const exists = hasRun(hub.sql, user, runId);
  const mayOpen = links.mayOpen(entry.created_at);
  const url = exists && mayOpen ? links.listedRun(runId) : undefined;
  const file = (asset: string) => links.file(runPrefix(user, runId) + asset);
  return {
    ...entry,
    refused: mayOpen ? entry.refused : undefined,
    isDeleted: entry.run_id !== null && !exists,
    rank: exists ? rankOf(call, key, entry) : undefined,
    hasFailedCheck: !entry.error && runChecks(hub.sql, user, runId).some(({ verdict }) => verdict === "failed"),
    reportUrl: entry.error ? undefined : url,
    files: url && entry.error ? { program: file(RUN_ASSETS.model), log: file(RUN_ASSETS.logs) } : undefined,
  };
}

async function viewHistory(call: Call, links: PageLinks, dataset: string, before?: number) {
  const { hub, user } = call;
  const key: HistoryKey = [user, dataset];
  const page = () => listEvaluations(hub.sql, key, ENTRIES_ON_A_PAGE, before);
  await pairWithBest(call, key, page());
  const { best, version, validation, placeOf } = currentRankings(hub, key);
  const entries = page().map((entry) => ({ ...viewEntry(call, links, key, entry), place: placeOf(entry) }));
  const total = countEvaluations(hub.sql, key).entries;
  return { dataset, total, best, validation, entries, scores: listScores(hub.sql, key, version ?? "") };
}
export type HistoryView = Awaited<ReturnType<typeof viewHistory>>;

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
  run: async ({ dataset, before, access }, call) => ({
    result: await viewHistory(call, pageLinks(call, access), dataset, before),
  }),
});

// The comparisons that pages show. The Hub asks a node for one that it lacks, and keeps the answer. If none comes, the
// page is shown without it.
import type { HubServices } from "../../hub/services.ts";
import {
  comparisonKey,
  loadComparison,
  loadDifference,
  saveComparison,
  saveDifferences,
} from "../../hub/tables/comparisons.ts";
import { bestEvaluation, type Evaluation, type HistoryKey, isRanked } from "../../hub/tables/evaluations.ts";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import { loadRun } from "../../hub/tables/runs.ts";
import { FermiacError } from "../../protocol/errors.ts";
import type { RunRecord } from "../../protocol/runs.ts";
import { type Comparison, compareTask, type Metric } from "../../protocol/workflow.ts";
import type { Viewer } from "./present.ts";
import { preferNodeOf } from "./runs.ts";

/** How long a page waits for the node. A later answer is kept for the next reader. */
const WAIT_MS = 3000;

/** The run, unless it failed, was withdrawn or was deleted. */
export function liveRun({ sql }: HubServices, user: string, runId: string): RunRecord | undefined {
  const run = loadRun(sql, user, runId);
  return run && !("error" in run) ? run : undefined;
}

async function requestComparison({ hub, user, origin }: Viewer, metric: Metric, runs: RunRecord[], bestId?: string) {
  const [first, second] = runs;
  if (!first || !second) return;
  const memo = { keepAs: bestId ?? comparisonKey(runs), bestId };
  const hasSealedRows = metric === "nlpd" && !first.validation;
  const where = hasSealedRows ? { among: [first.node_id ?? ""] } : preferNodeOf(hub, first);
  const placement = { ...where, serves: "stan" as const, memo, usesRuns: runs.map(({ run_id }) => run_id) };
  // However often a page is opened, a slow node has only one such job.
  const earlier = hub.jobs.list(user, 0).find((job) => job.memo.keepAs === memo.keepAs);
  try {
    const jobId =
      earlier?.id ?? hub.jobs.submit({ user, tool: "compare_runs", origin }, compareTask, { metric, runs }, placement);
    await hub.jobs.wait(user, jobId, (earlier?.createdAt ?? Date.now()) + WAIT_MS - Date.now());
  } catch (error) {
    if (!(error instanceof FermiacError)) throw error;
  }
}

/** Stores a finished comparison, if a page asked for it. */
export function keepIfRequested(sql: SqlStorage, { user, memo }: JobRecord, comparison: Comparison): void {
  if (typeof memo.bestId === "string") saveDifferences(sql, user, memo.bestId, comparison.ranking);
  else if (memo.keepAs) saveComparison(sql, user, comparison);
}

/** The comparison of runs that were scored on the same rows, or nothing if no node answers in time. */
export async function keptComparison(viewer: Viewer, metric: Metric, runs: RunRecord[]) {
  const kept = () => loadComparison(viewer.hub.sql, viewer.user, runs);
  if (!kept()) await requestComparison(viewer, metric, runs);
  return kept();
}

/** Asks for each ranked entry's paired difference from the best run on its rows, unless that is already stored. */
export async function pairWithBest(viewer: Viewer, key: HistoryKey, entries: Evaluation[]): Promise<void> {
  const { hub, user } = viewer;
  const rankings = Map.groupBy(entries.filter(isRanked), ({ data_version }) => data_version);
  await Promise.all(
    Array.from(rankings, ([version, ranked]) => {
      const best = liveRun(hub, user, bestEvaluation(hub.sql, key, version)?.run_id ?? "");
      if (!best) return undefined;
      const unpaired = ranked
        .map(({ run_id }) => run_id ?? "")
        .filter((runId) => runId !== best.run_id && !loadDifference(hub.sql, user, runId, best.run_id))
        .flatMap((runId) => liveRun(hub, user, runId) ?? [])
        .filter(({ validation, node_id }) => validation || node_id === best.node_id);
      return requestComparison(viewer, "nlpd", [best, ...unpaired], best.run_id);
    }),
  );
}

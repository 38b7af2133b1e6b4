// Which entries of a history are ranked together: those with the same test rows, or the same folds.
import type { HubServices } from "../../hub/services.ts";
import { bestEvaluation, type Evaluation, type HistoryKey, listEvaluations } from "../../hub/tables/evaluations.ts";
import { findEntry, findStaged } from "../datasets/resolve.ts";

const RECENT_ENTRIES = 100;
const MOST_RANKINGS = 5;

/**
 * The main ranking is that of the held-out score once there is one, and otherwise that of the folds last used. A history
 * outlives its dataset, and then keeps the rankings that it had.
 */
export function currentRankings(hub: HubServices, key: HistoryKey) {
  const dataset = findEntry(hub, ...key);
  const staged = dataset && findStaged(hub, ...key);
  const recent = listEvaluations(hub.sql, key, RECENT_ENTRIES).reverse();
  const isOnCurrentRows = ({ rows_version }: Evaluation) =>
    rows_version !== undefined && (!dataset || rows_version === dataset.ref.version);
  const validated = recent.filter((entry) => entry.validation && isOnCurrentRows(entry));
  const heldOut = staged?.dataVersion ?? recent.find(({ rows_version }) => !rows_version)?.data_version ?? "";
  const leads = validated.length === 0 || (staged && bestEvaluation(hub.sql, key, heldOut));
  const byVersion = new Map<string, string | undefined>(leads ? [[heldOut, undefined]] : []);
  for (const { data_version, validation } of validated) byVersion.set(data_version, validation);

  const [main, ...others] = [...byVersion].slice(0, MOST_RANKINGS).map(([version, validation]) => {
    return { version, validation, best: bestEvaluation(hub.sql, key, version) };
  });
  function placeOf(entry: Evaluation): "main" | "other folds" | "earlier data" {
    if (entry.data_version === main?.version || (entry.error && isOnCurrentRows(entry))) return "main";
    const isCurrent =
      isOnCurrentRows(entry) || byVersion.has(entry.data_version) || entry.data_version === staged?.dataVersion;
    return isCurrent ? "other folds" : "earlier data";
  }
  return { staged, best: main?.best, version: main?.version, validation: main?.validation, others, placeOf };
}

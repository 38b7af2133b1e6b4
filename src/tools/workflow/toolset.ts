import { runChecksTable } from "../../hub/tables/run-checks.ts";
import type { Toolset } from "../tool.ts";
import { bundleOperation } from "./bundle.ts";
import { checkPredictions, checkPredictionsEnd } from "./check-predictions.ts";
import { compareEnd, compareRuns } from "./compare-runs.ts";
import { effects, effectsEnd } from "./effects.ts";
import { predict, predictEnd } from "./predict.ts";
import { historyOperation, reportOperation } from "./views.ts";

export const workflowToolset: Toolset = {
  tools: [compareRuns, checkPredictions, predict, effects],
  tables: [runChecksTable],
  operations: [reportOperation, historyOperation, bundleOperation],
  jobEnds: [compareEnd, checkPredictionsEnd, predictEnd, effectsEnd],
};

import { runChecksTable } from "../../hub/tables/run-checks.ts";
import type { Toolset } from "../tool.ts";
import { bundleOperation } from "./bundle.ts";
import { checkPredictions, checkPredictionsEnd } from "./check-predictions.ts";
import { compareEnd, compareRuns } from "./compare-runs.ts";
import { predict, predictEnd } from "./predict.ts";
import { historyOperation, reportOperation } from "./views.ts";

export const workflowToolset: Toolset = {
  tools: [compareRuns, checkPredictions, predict],
  tables: [runChecksTable],
  operations: [reportOperation, historyOperation, bundleOperation],
  jobEnds: [compareEnd, checkPredictionsEnd, predictEnd],
};

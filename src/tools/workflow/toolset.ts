import { runChecksTable } from "../../hub/tables/run-checks.ts";
import type { Toolset } from "../tool.ts";
import { bundleOperation } from "./bundle.ts";
import { checkPredictions, checkPredictionsEnd, checkPriors, checkPriorsEnd } from "./checks.ts";
import { compareEnd, compareRuns } from "./compare-runs.ts";
import { effects, effectsEnd } from "./effects.ts";
import { predict, predictEnd } from "./predict.ts";
import { historyOperation, reportOperation } from "./views.ts";

export const workflowToolset: Toolset = {
  tools: [compareRuns, checkPredictions, checkPriors, predict, effects],
  tables: [runChecksTable],
  operations: [reportOperation, historyOperation, bundleOperation],
  jobEnds: [compareEnd, checkPredictionsEnd, checkPriorsEnd, predictEnd, effectsEnd],
};

import { z } from "zod";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import type { JobRecord } from "../../hub/tables/jobs.ts";
import { type RunCheck, saveRunCheck } from "../../hub/tables/run-checks.ts";
import {
  type CheckOutcome,
  checkPredictionsTask,
  checkPriorsTask,
  predictionsResultSchema,
  priorsResultSchema,
  variableNameSchema,
} from "../../protocol/checks.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply, type Reply } from "../../protocol/replies.ts";
import { findRun, preferNodeOf } from "../stan/runs.ts";
import { defineTool, ok, READS } from "../tool.ts";

export const checkPredictions = defineTool({
  name: "check_predictions",
  title: "Check predictions against the data",
  description:
    "A prior or posterior predictive check. The model must generate a replicate of its training response, such as " +
    "y_rep. Compares moments, extremes, zeros, coverage and calibration, allows for censoring, and searches the " +
    "dataset's columns for what the model misses. Returns a sentence on each misfit with what to try, and a plot. " +
    "For a prior check, sample with no likelihood.",
  input: z.strictObject({
    run_id: runIdSchema,
    variable: variableNameSchema.optional().describe("Default y_rep"),
    observed: variableNameSchema.optional().describe("The data variable that it replicates, if not the response"),
    by: z.string().optional().describe("Check within each level or range of this column"),
    held_out: z.boolean().optional().describe("Check the folds or forecasts of a run with validation"),
  }),
  output: predictionsResultSchema.extend({ status: z.literal("ok") }),
  annotations: READS,
  run({ run_id, ...options }, { hub, user, submit }) {
    const run = findRun(hub, user, run_id);
    return submit(checkPredictionsTask, { run, ...options }, preferNodeOf(hub, run));
  },
});

export const checkPriors = defineTool({
  name: "check_priors",
  title: "Check sensitivity to the priors",
  description:
    "Shows how far each parameter depends on the prior and on the likelihood, by power-scaling, with no refit. " +
    "Names prior-data conflicts and weakly informed parameters, with what to try, and a plot.",
  input: z.strictObject({
    run_id: runIdSchema,
    variables: z.array(z.string()).min(1).max(50).optional().describe("Default: the parameters"),
  }),
  output: priorsResultSchema.extend({ status: z.literal("ok") }),
  annotations: READS,
  run({ run_id, variables }, { hub, user, submit }) {
    const run = findRun(hub, user, run_id);
    return submit(checkPriorsTask, { run, variables }, preferNodeOf(hub, run));
  },
});

/** Keeps the check with its run, and answers with it. */
function recordCheck(
  { sql }: HubServices,
  { user }: JobRecord,
  { plot, title, ...result }: CheckOutcome & { plot: string; title: string },
  found: Pick<RunCheck, "kind" | "findings" | "conflicts">,
): Reply {
  const { run_id, verdict, message } = result;
  saveRunCheck(sql, user, run_id, { ...found, title, verdict, message, checked_at: new Date().toISOString() }, plot);
  return { ...ok(result), images: [{ mimeType: "image/png", data: plot }] };
}

export const checkPredictionsEnd = onJobEnd(checkPredictionsTask, (outcome, job, hub) => {
  if (!outcome.ok) return errorReply(outcome.error);
  return recordCheck(hub, job, outcome.value, { kind: "predictions", findings: outcome.value.misfits, conflicts: [] });
});

export const checkPriorsEnd = onJobEnd(checkPriorsTask, (outcome, job, hub) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const { findings, conflicts } = outcome.value;
  return recordCheck(hub, job, outcome.value, { kind: "priors", findings, conflicts });
});

import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { saveRunCheck } from "../../hub/tables/run-checks.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { checkPredictionsTask, checkResultSchema } from "../../protocol/workflow.ts";
import { findRun, nearRun } from "../stan/runs.ts";
import { defineTool, ok, READS } from "../tool.ts";

const variableSchema = z.string().regex(/^[A-Za-z]\w{0,199}$/, "use the name of a whole Stan variable");

export const checkPredictions = defineTool({
  name: "check_predictions",
  title: "Check predictions against the data",
  description:
    "A prior or posterior predictive check. The model must generate a replicate of its training response, such as " +
    "y_rep. Returns the observed and replicated mean, sd, extremes and share of zeros, interval coverage and PIT " +
    "calibration, a sentence on each misfit with what to try, and a plot. For a prior check, sample with no likelihood.",
  input: z.strictObject({
    run_id: runIdSchema,
    variable: variableSchema.default("y_rep"),
    observed: variableSchema.optional().describe("The data variable that it replicates, if not the response"),
  }),
  output: checkResultSchema.extend({ status: z.literal("ok") }),
  annotations: READS,
  run({ run_id, ...variables }, { hub, user, submit }) {
    const run = findRun(hub, user, run_id);
    return submit(checkPredictionsTask, { run, ...variables }, nearRun(hub, run));
  },
});

export const checkPredictionsEnd = onJobEnd(checkPredictionsTask, (outcome, job, { sql }) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const { plot, ...check } = outcome.value;
  const { run_id, variable, observed, message, misfits } = check;
  const verdict = misfits.length > 0 ? "failed" : observed ? "passed" : "inconclusive";
  const found = { message, findings: misfits, conflicts: [], checked_at: new Date().toISOString() };
  saveRunCheck(
    sql,
    job.user,
    run_id,
    { kind: "predictions", title: `Predictive check of ${variable}`, verdict, ...found },
    plot,
  );
  return { ...ok(check), images: [{ mimeType: "image/png", data: plot }] };
});

import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { effectsSchema, effectsTask, effectValueSchema, MOST_EFFECT_ROWS, probSchema } from "../../protocol/answers.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { findRun, preferNodeOf } from "../stan/runs.ts";
import { defineTool, ok, READS } from "../tool.ts";

const columnOrVariableSchema = z.string().max(300);

export const effects = defineTool({
  name: "effects",
  title: "Effects",
  description:
    "How a prediction changes with one column, without refitting: variable " +
    "averaged over the training rows with over set to each value. Returns rows, contrasts and a plot.",
  input: z.strictObject({
    run_id: runIdSchema,
    variable: columnOrVariableSchema.describe("A generated quantity for each row, such as mu"),
    over: columnOrVariableSchema,
    values: z.array(effectValueSchema).min(1).max(MOST_EFFECT_ROWS).optional().describe("Default: levels or quantiles"),
    by: columnOrVariableSchema.optional().describe("A column to group by"),
    prob: probSchema.optional(),
  }),
  output: effectsSchema.extend({ status: z.literal("ok") }),
  annotations: READS,
  run({ run_id, ...question }, { hub, user, submit }) {
    const run = findRun(hub, user, run_id);
    if (run.parent_run_id) {
      const hint = `Ask the run that it came from, ${run.parent_run_id}.`;
      throw new FermiacError("invalid_arguments", `Run ${run_id} is a prediction, and holds no parameters.`, hint);
    }
    return submit(effectsTask, { run, ...question }, preferNodeOf(hub, run));
  },
});

export const effectsEnd = onJobEnd(effectsTask, (outcome) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const { plot, ...answer } = outcome.value;
  return { ...ok(answer), images: [{ mimeType: "image/png", data: plot }] };
});

import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { dataArgumentSchema } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema, sourceCodeSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { predictTask } from "../../protocol/workflow.ts";
import { joinKeyOf } from "../stan/arguments.ts";
import { runResultSchema } from "../stan/present.ts";
import { findRun, nearRun, recordRun } from "../stan/runs.ts";
import { ADDS, defineTool } from "../tool.ts";

export const predict = defineTool({
  name: "predict",
  title: "Predict for new data",
  description:
    "Runs generated quantities for new data on a run's draws, without refitting, and returns them in param_summary " +
    "under a new run_id. The run's training data and level coding are kept. The _test variables start empty and data " +
    "fills them; N_test is inferred. Anything that would change the posterior is refused.",
  input: z.strictObject({
    run_id: runIdSchema,
    data: dataArgumentSchema.describe('Such as {"x_test": [1.5, 2], "group_test": ["north", "south"]}'),
    stan_code: sourceCodeSchema.optional().describe("The run's program with more data or other generated quantities"),
  }),
  output: runResultSchema,
  annotations: ADDS,
  run({ run_id, data, stan_code: code }, { hub, user, submit }) {
    const run = findRun(hub, user, run_id);
    if (run.parent_run_id) {
      const hint = `Predict from the run that it came from, ${run.parent_run_id}.`;
      throw new FermiacError("invalid_arguments", `Run ${run_id} is a prediction, and holds no parameters.`, hint);
    }
    const joinKey = joinKeyOf(predictTask.kind, { run_id, data, code });
    return submit(predictTask, { run, data, code }, { ...nearRun(hub, run), joinKey });
  },
});

export const predictEnd = onJobEnd(predictTask, (outcome, job, hub) =>
  outcome.ok ? recordRun(hub, job, outcome.value) : errorReply(outcome.error),
);

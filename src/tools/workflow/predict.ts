import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { dataArgumentSchema, datasetNameSchema } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema, sourceCodeSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import { predictTask } from "../../protocol/workflow.ts";
import { resolveDataset } from "../datasets/resolve.ts";
import { joinKeyOf } from "../stan/arguments.ts";
import { dataFromArguments, fetchDataFrom } from "../stan/data-from.ts";
import { runResultSchema } from "../stan/present.ts";
import { findRun, preferNodeOf, recordRun } from "../stan/runs.ts";
import { ADDS, defineTool } from "../tool.ts";

export const predict = defineTool({
  name: "predict",
  title: "Predict for new data",
  description:
    "Runs generated quantities for new data on a run's draws, without refitting, and returns them in param_summary " +
    "under a new run_id. The run's training data and level coding are kept. The _test variables start empty and data " +
    "or dataset fills them; N_test is inferred. Anything that would change the posterior is refused.",
  input: z.strictObject({
    run_id: runIdSchema,
    data: dataArgumentSchema.optional().describe('Such as {"x_test": [1.5, 2], "group_test": ["north", "south"]}'),
    dataset: datasetNameSchema.optional().describe("Holds the new rows"),
    ...dataFromArguments,
    new_levels: z.boolean().optional().describe("Allow groups that the fit never saw; this refits"),
    stan_code: sourceCodeSchema.optional().describe("The run's program with more data or other generated quantities"),
  }),
  output: runResultSchema,
  annotations: ADDS,
  async run({ run_id, stan_code: code, dataset: name, new_levels: newLevels, ...given }, call) {
    const { hub, user, submit } = call;
    const run = findRun(hub, user, run_id);
    if (run.parent_run_id) {
      const hint = `Predict from the run that it came from, ${run.parent_run_id}.`;
      throw new FermiacError("invalid_arguments", `Run ${run_id} is a prediction, and holds no parameters.`, hint);
    }
    const dataset = name === undefined ? undefined : resolveDataset(hub, user, name);
    const { data = {}, dataFile } = await fetchDataFrom(call, given);
    const args = { data, dataFile, dataset, newLevels, code };
    const joinKey = joinKeyOf(predictTask.kind, run_id, args);
    return submit(predictTask, { run, ...args }, { ...preferNodeOf(hub, run), joinKey });
  },
});

export const predictEnd = onJobEnd(predictTask, (outcome, job, hub) =>
  outcome.ok ? recordRun(hub, job, outcome.value) : errorReply(outcome.error),
);

import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { datasetNameSchema } from "../../protocol/datasets.ts";
import { errorReply } from "../../protocol/replies.ts";
import { sampleTask } from "../../protocol/stan.ts";
import { resolveDataset } from "../datasets/resolve.ts";
import { ADDS, defineTool } from "../tool.ts";
import { configArgument, joinKeyOf, modelArguments } from "./arguments.ts";
import { dataFromArguments, fetchDataFrom } from "./data-from.ts";
import { runResultSchema } from "./present.ts";
import { recordRun } from "./runs.ts";

const memoSchema = z.object({ notes: z.string().optional() });

export const sample = defineTool({
  name: "sample",
  title: "Fit a Stan model",
  description:
    "Fits a Stan model to any dataset's training rows, to inline data, or to none, and returns a run_id, parameter " +
    "summaries and diagnostics. Call get_data_summary first and start from its stan_data_block: x or x_train gets " +
    "column x, N the row count, and _test variables are empty. Declare log_lik over the training rows to get PSIS-LOO " +
    "for compare_runs, and y_rep for check_predictions. If converged is false, follow sampler_diagnostics.flags before " +
    "trusting any number. For a held-out score or cross-validation, use fit_and_evaluate.",
  input: z.strictObject({
    ...modelArguments,
    ...dataFromArguments,
    dataset: datasetNameSchema.optional(),
    response: z
      .union([z.string(), z.array(z.string()).min(1).max(100)])
      .optional()
      .describe("Default: what the program models"),
    config: configArgument,
    notes: z.string().max(4000).optional().describe("What this model is"),
  }),
  output: runResultSchema,
  annotations: ADDS,
  async run(given, call) {
    const { hub, user, submit } = call;
    const { stan_code: code, dataset: name, response, notes, ...rest } = await fetchDataFrom(call, given);
    const dataset = name === undefined ? undefined : resolveDataset(hub, user, name);
    const args = { code, dataset, response: response === undefined ? undefined : [response].flat(), ...rest };
    return submit(sampleTask, args, { memo: { notes }, joinKey: joinKeyOf(sampleTask.kind, args, notes) });
  },
});

export const sampleEnd = onJobEnd(sampleTask, (outcome, job, hub) =>
  outcome.ok ? recordRun(hub, job, { ...outcome.value, ...memoSchema.parse(job.memo) }) : errorReply(outcome.error),
);

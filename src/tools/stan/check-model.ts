import { z } from "zod";
import { datasetNameSchema } from "../../protocol/datasets.ts";
import { checkResultSchema, checkTask } from "../../protocol/stan.ts";
import { findStaged, resolveDataset } from "../datasets/resolve.ts";
import { defineTool, READS } from "../tool.ts";
import { modelArguments } from "./arguments.ts";
import { dataFromArguments, fetchDataFrom } from "./data-from.ts";

export const checkModel = defineTool({
  name: "check_model",
  title: "Check a Stan model",
  description:
    "Checks a Stan program without running it: errors with line and column, pedantic warnings, and whether it declares " +
    "log_lik. With a dataset, also whether its data block binds to the columns. Quick, and spends no evaluation.",
  input: z.strictObject({
    stan_code: modelArguments.stan_code,
    dataset: datasetNameSchema.optional(),
    data: modelArguments.data.describe("As for sample"),
    columns: modelArguments.columns.describe("As for sample"),
    ...dataFromArguments,
    drop_missing: z.boolean().optional(),
  }),
  output: checkResultSchema,
  annotations: READS,
  async run(given, call) {
    const { hub, user, submit } = call;
    const { stan_code: code, dataset: name, ...rest } = await fetchDataFrom(call, given);
    if (name === undefined) return submit(checkTask, { code, ...rest });
    const staged = findStaged(hub, user, name);
    const args = { code, ...rest, dataset: resolveDataset(hub, user, name) };
    const withTestRows = { among: staged?.nodes, serves: "scores" } as const;
    if (!staged || hub.nodes.online(withTestRows).length === 0) return submit(checkTask, args);
    return submit(checkTask, { ...args, testDigest: staged.testDigest }, withTestRows);
  },
});

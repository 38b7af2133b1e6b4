import { z } from "zod";
import { columnSummarySchema, datasetNameSchema } from "../../protocol/datasets.ts";
import type { Result } from "../../protocol/replies.ts";
import { type Call, defineTool, ok, READS } from "../tool.ts";
import { resolveEntry } from "./resolve.ts";

const WIDE = 30;

/** Rounds to 12 digits, since the last digits of a long sum are noise. */
const rounded = (value: number | null | undefined) => (value ? Number(value.toPrecision(12)) : value);

export function summarizeDataset({ hub, user, origin }: Call, name: string): Result {
  const { ref, test, nodeFolders, profile } = resolveEntry(hub, user, name);
  const { rows, columns, responses, sealed, maxEvaluations, dataBlock, remarks, suggestedRead } = profile();
  // A result that is too long loses its last columns, which must not be the responses.
  const rank = ({ name }: { name: string }) => Number(columns.length > WIDE && !responses.includes(name));
  const ordered = columns.toSorted((a, b) => rank(a) - rank(b));
  const checked = test?.against === ref.version ? test : undefined;
  const problems = [nodeFolders[0]?.problem, test?.problem && `In test.csv: ${test.problem}`].filter(Boolean);
  return {
    dataset: ref.name,
    tier: test ? "staged" : "uploaded",
    has_test: Boolean(test),
    n_train: rows,
    n_test: test ? (checked?.rows ?? null) : 0,
    response_cols: responses,
    ...(Object.keys(sealed).length > 0 && { sealed_cols: sealed }),
    ...(maxEvaluations !== null && { max_evaluations: maxEvaluations }),
    stan_data_block: checked?.dataBlock ?? dataBlock,
    ...(remarks.length + problems.length > 0 && { remarks: [...remarks, ...problems] }),
    ...(suggestedRead && { suggested_read: suggestedRead }),
    columns: Object.fromEntries(
      ordered.map(({ name, ...column }) => [name, { ...column, mean: rounded(column.mean), sd: rounded(column.sd) }]),
    ),
    dataset_md: ref.notes,
    train_url: `${origin}/train/${ref.name.split("/").map(encodeURIComponent).join("/")}`,
  };
}

export const getDataSummary = defineTool({
  name: "get_data_summary",
  title: "Describe a dataset",
  description:
    "A dataset's size, responses, dataset.md and column statistics (training rows only), and stan_data_block, a data " +
    "block that binds to it. Call it before writing a model.",
  input: z.strictObject({ dataset: datasetNameSchema }),
  output: z.object({
    status: z.literal("ok"),
    dataset: z.string(),
    tier: z.enum(["staged", "uploaded"]),
    has_test: z.boolean(),
    n_train: z.number(),
    n_test: z.number().nullable(),
    response_cols: z.array(z.string()),
    sealed_cols: z.record(z.string(), z.string()).optional().describe("The other labels, each with the reason"),
    max_evaluations: z.number().optional(),
    stan_data_block: z.string(),
    remarks: z.array(z.string()).optional(),
    suggested_read: z.looseObject({}).optional().describe("For upload_dataset, to settle the columns' warnings"),
    columns: z.record(z.string(), columnSummarySchema.omit({ name: true })),
    dataset_md: z.string(),
    train_url: z.string().describe("Needs the key"),
  }),
  annotations: READS,
  run: ({ dataset }, call) => ok(summarizeDataset(call, dataset)),
});

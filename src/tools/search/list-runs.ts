import { z } from "zod";
import { pageOfRuns } from "../../hub/tables/runs.ts";
import { cutText, LIMITS } from "../../protocol/limits.ts";
import { engineCheckSchema, type StoredRun } from "../../protocol/runs.ts";
import { firstThatFit } from "../../protocol/trim.ts";
import { resolveDataset } from "../datasets/resolve.ts";
import { defineTool, ok, READS } from "../tool.ts";

const RUNS_ON_A_PAGE = 50;
const NOTE_CHARACTERS = 500;

const listedRunSchema = z.object({
  run_id: z.string(),
  kind: z.enum(["sample", "evaluation", "prediction"]),
  status: z.enum(["ok", "error"]),
  created_at: z.string(),
  dataset: z.string().nullable(),
  notes: z.string().optional(),
  parent_run_id: z.string().optional(),
  converged: z.boolean().nullable().optional(),
  nlpd: z.number().optional(),
  runtime_sec: z.number().optional(),
  engine_check: engineCheckSchema.optional(),
  replaced_by: z.string().optional(),
  error: z.string().optional(),
  bytes: z.number().optional().describe("Its size in storage, once that has been measured"),
});
export type ListedRun = z.infer<typeof listedRunSchema>;

const outputSchema = z.object({
  status: z.literal("ok"),
  runs: z.array(listedRunSchema),
  next: z.number().nullable().describe("Pass it as before; null on the last page"),
});
export type RunList = z.infer<typeof outputSchema>;

function listed({ run, bytes }: { run: StoredRun; bytes: number | null }): ListedRun {
  const { run_id, kind, created_at, dataset, notes } = run;
  const common = {
    run_id,
    kind,
    created_at,
    dataset: dataset?.name ?? null,
    bytes: bytes ?? undefined,
    notes: notes ? cutText(notes, NOTE_CHARACTERS) : undefined,
  };
  if ("error" in run) return { ...common, status: "error", error: cutText(run.error.message, NOTE_CHARACTERS) };
  const { parent_run_id, statistics, score, runtime_sec, engine_check, replaced_by } = run;
  return {
    ...common,
    status: "ok",
    parent_run_id,
    converged: statistics.converged,
    nlpd: score?.nlpd,
    runtime_sec,
    engine_check,
    replaced_by,
  };
}

export const listRuns = defineTool({
  name: "list_runs",
  title: "List runs",
  description: "Your runs, newest first, with their notes. For more, pass next as before.",
  input: z.strictObject({
    dataset: z.string().max(300).optional(),
    query: z.string().max(300).optional(),
    before: z.coerce.number().min(1).optional(),
  }),
  output: outputSchema,
  annotations: READS,
  run({ dataset, query = "", before }, { hub, user }) {
    const words = query.split(/\s+/).filter(Boolean);
    const found = pageOfRuns(hub.sql, user, { dataset, words, before, most: RUNS_ON_A_PAGE + 1 });
    // Runs outlive their dataset; without any, a mistyped name is an error.
    if (dataset !== undefined && found.length === 0 && words.length === 0 && !before)
      resolveDataset(hub, user, dataset);
    const runs = firstThatFit(found.slice(0, RUNS_ON_A_PAGE).map(listed), LIMITS.resultBytes - 500);
    return ok({ runs, next: runs.length < found.length ? found[runs.length - 1]?.serial : null });
  },
});

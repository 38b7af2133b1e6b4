import { z } from "zod";
import { countEvaluations, type HistoryKey, listEvaluations } from "../../hub/tables/evaluations.ts";
import { logDefect } from "../../log.ts";
import { datasetNameSchema } from "../../protocol/datasets.ts";
import { cutText, jsonBytes, LIMITS } from "../../protocol/limits.ts";
import { resolveDataset } from "../datasets/resolve.ts";
import { defineTool, ok, READS } from "../tool.ts";
import { pairWithBest } from "./kept-comparisons.ts";
import { currentRankings } from "./rankings.ts";

const MOST_ENTRIES = 60;
const ENTRY_BYTES = LIMITS.resultBytes - 3000;
const NOTE_CHARACTERS = 1000;

const shorten = (text: string): string => cutText(text, NOTE_CHARACTERS, "… (cut)");

export const getRunHistory = defineTool({
  name: "get_run_history",
  title: "List evaluations",
  description:
    "Your fit_and_evaluate calls on a dataset, oldest first, failures included, with the best score so far. Read it " +
    "before writing a model, so as not to repeat one.",
  input: z.strictObject({
    dataset: datasetNameSchema,
    before: z.int().min(1).optional().describe("Lists the entries before this iter"),
  }),
  output: z.looseObject({
    status: z.literal("ok"),
    n_entries: z.number(),
    best_nlpd: z.number().nullable(),
    best_run_id: z.string().nullable(),
    evaluations_left: z.number().optional(),
    entries: z.array(z.looseObject({ iter: z.number(), run_id: z.string().nullable(), nlpd: z.number().nullable() })),
    history_url: z.string(),
  }),
  annotations: READS,
  run({ dataset, before }, { hub, user, origin }) {
    const key: HistoryKey = [user, dataset];
    const counts = countEvaluations(hub.sql, key);
    // A history outlives its dataset; without one, a mistyped name is an error.
    if (counts.entries === 0) resolveDataset(hub, user, dataset);
    const { staged, best, validation, others, placeOf } = currentRankings(hub, key);

    const listed = listEvaluations(hub.sql, key, MOST_ENTRIES, before);
    // For the page of history_url, which may be opened when no node is online.
    pairWithBest({ hub, user, origin }, key, listed).catch(logDefect);

    let room = ENTRY_BYTES;
    const entries = listed
      .map((evaluation) => {
        const { data_version: _, rows_version: __, refused: ___, notes, rationale, ...entry } = evaluation;
        return {
          ...entry,
          notes: shorten(notes),
          rationale: shorten(rationale),
          on_earlier_data: placeOf(evaluation) === "earlier data" || undefined,
          on_other_folds: placeOf(evaluation) === "other folds" || undefined,
        };
      })
      .reverse()
      .filter((entry) => {
        room -= jsonBytes(entry) + 1;
        return room >= 0;
      })
      .reverse();
    const first = entries[0]?.iter ?? 1;
    const cap = staged?.maxEvaluations ?? undefined;
    return ok({
      dataset,
      n_entries: counts.entries,
      best_nlpd: best?.nlpd ?? null,
      best_run_id: best?.run_id ?? null,
      validation,
      other_rankings:
        others.length > 0
          ? others.map(({ validation, best }) => ({
              validation,
              best_nlpd: best?.nlpd ?? null,
              best_run_id: best?.run_id ?? null,
            }))
          : undefined,
      evaluations_left: cap === undefined ? undefined : Math.max(0, cap - counts.spent - counts.open),
      entries,
      left_out: first > 1 ? `${first - 1} earlier entries: pass before=${first}, or open history_url.` : undefined,
      history_url: origin + hub.links.history(user, dataset),
    });
  },
});

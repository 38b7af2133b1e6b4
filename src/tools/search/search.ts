import { z } from "zod";
import { type ListedReport, listReports } from "../../hub/tables/reports.ts";
import { searchRuns } from "../../hub/tables/runs.ts";
import type { StoredRun } from "../../protocol/runs.ts";
import { findEntry, visibleNames } from "../datasets/resolve.ts";
import { type Call, defineTool, ok, READS } from "../tool.ts";

const MOST = { results: 20, words: 20, runsRanked: 200, text: 200 };

/** How `search` and `fetch` name a thing. */
export interface Citation {
  id: string;
  title: string;
  url: string;
}

export const citeDataset = ({ hub, user, origin }: Call, name: string): Citation => ({
  id: `dataset:${name}`,
  title: `Dataset ${name}`,
  url: origin + hub.links.history(user, name),
});

export const citeRun = ({ hub, user, origin }: Call, { run_id, dataset }: StoredRun): Citation => ({
  id: `run:${run_id}`,
  title: `Run ${run_id}${dataset ? ` on ${dataset.name}` : ""}`,
  url: origin + hub.links.report(user, run_id),
});

export const citeReport = ({ hub, user, origin }: Call, { id, title }: ListedReport): Citation => ({
  id,
  title: `Report: ${title}`,
  url: origin + hub.links.writeUp(user, id),
});

const reportDocuments = (call: Call) =>
  listReports(call.hub.sql, call.user).map((report) => ({
    cite: () => citeReport(call, report),
    name: `reports ${report.id} ${report.title}`,
    text: `written ${report.created_at}`,
    rest: "",
  }));

function datasetDocuments(call: Call) {
  return visibleNames(call.hub, call.user).flatMap((name) => {
    const entry = findEntry(call.hub, call.user, name);
    if (!entry) return [];
    const { rows, columns } = entry.profile();
    const text = `${rows} training rows; columns ${columns.map((column) => column.name).join(", ")}`;
    return [{ cite: () => citeDataset(call, name), name: `datasets ${name}`, text, rest: entry.ref.notes }];
  });
}

export const search = defineTool({
  name: "search",
  title: "Search your work",
  description:
    "Finds your datasets, runs and reports by words in their names, columns and notes. An empty query lists them. fetch reads a result.",
  input: z.strictObject({ query: z.string().max(2000) }),
  output: z.object({
    results: z.array(z.object({ id: z.string(), title: z.string(), url: z.string(), text: z.string() })),
  }),
  annotations: READS,
  run({ query }, call) {
    const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}_]+/gu))]
      .slice(0, MOST.words)
      .map((word) => word.replace(/^runs$/, "run"));
    const runs = searchRuns(call.hub.sql, call.user, words, MOST.runsRanked).map((run) => ({
      cite: () => citeRun(call, run),
      name: `run ${run.run_id}`,
      text: [run.kind, run.notes, run.rationale].filter(Boolean).join("; "),
      rest: run.dataset?.name ?? "",
    }));
    // A longer word says more, and a match in the name says most.
    const weight = (text: string) =>
      words.reduce((sum, word) => sum + (text.toLowerCase().includes(word) ? word.length : 0), 0);
    const results = [...datasetDocuments(call), ...reportDocuments(call), ...runs]
      .map((document) => ({
        ...document,
        score: weight(document.name) + weight(`${document.name} ${document.text} ${document.rest}`),
      }))
      .filter(({ score }) => score > 0 || words.length === 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST.results)
      .map(({ cite, text }) => ({ ...cite(), text: text.slice(0, MOST.text).toWellFormed() }));
    return ok({ results });
  },
});

// A run's summary as charts and a table. Every cell that the run kept is in the table, and the rest are named.
import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import type { Summary } from "../protocol/statistics.ts";
import type { Markup } from "./layout.ts";
import { type Interval, intervalChart } from "./plots.ts";
import { cellName, numberTable } from "./report-parts.ts";

type Cell = Summary["param_summary"][string];

const MOST_ROWS_UNFOLDED = 25;

const variableOf = (cell: string): string => cell.replace(/\W.*/, "");

const isReplicate = (variable: string): boolean => variable.endsWith("_rep");

function labelOf({ label, inputs = {} }: Cell): string | undefined {
  const given = Object.entries(inputs).map(([column, value]) => `${column} ${value}`);
  return [given.join(", "), label].filter(Boolean).join(": ") || undefined;
}

function intervalOf([name, cell]: [string, Cell]): Interval[] {
  const { q5, q50, q95 } = cell;
  if (typeof q5 !== "number" || typeof q50 !== "number" || typeof q95 !== "number") return [];
  return [{ name, label: labelOf(cell) ?? name.slice(variableOf(name).length), q5, q50, q95 }];
}

export function estimates({ statistics, withheld, dims = {}, config }: RunRecord): Markup {
  const cells = Object.entries(statistics.param_summary);
  const omitted = new Map(Object.entries(statistics.param_summary_omitted ?? {}));
  const variables = Map.groupBy(cells, ([name]) => variableOf(name));
  const sizeOf = (variable: string) => (variables.get(variable)?.length ?? 0) + (omitted.get(variable) ?? 0);
  const indexNames = new Map(Object.entries(dims));
  // Charts of like height share a row.
  const charts = [...Map.groupBy(cells.flatMap(intervalOf), ({ name }) => variableOf(name))]
    .filter(([variable]) => !isReplicate(variable))
    .toSorted(([, a], [, b]) => a.length - b.length)
    .map(([variable, shown]) => {
      const by = indexNames.get(variable)?.filter(Boolean).join(", ");
      const remarks = [by && `by ${by}`, shown.length < sizeOf(variable) && `${shown.length} of ${sizeOf(variable)}`];
      return html`<figure class="card"><figcaption>${variable} <small>${remarks.filter(Boolean).join(" · ")}</small></figcaption>${intervalChart(variable, shown)}</figure>`;
    });
  const rows = cells.map(([name, cell]) => [
    cellName(name, labelOf(cell)),
    cell.mean,
    cell.sd,
    cell.q5,
    cell.q50,
    cell.q95,
  ]);
  const missing = {
    "Left out of this summary for room, but in the run's draws": Array.from(
      omitted,
      ([variable, count]) => `${variable} (${count} of ${sizeOf(variable)})`,
    ),
    "Only in the table, because they are replicates of the data": [...variables.keys()].filter(isReplicate),
    "Not drawn, because they are not finite": cells.flatMap((cell) => (intervalOf(cell).length > 0 ? [] : cell[0])),
    "Left out because they are computed for the held-out rows": withheld,
  };
  const meaning =
    config.method === "optimize" ? "Point estimates, with no uncertainty." : "Medians and central 90% intervals.";
  return html`<p class="muted">${meaning}
${Object.entries(missing).map(([why, names]) => names.length > 0 && `${why}: ${names.join(", ")}. `)}</p>
<div class="charts">${charts}</div>
<details ${rows.length <= MOST_ROWS_UNFOLDED && "open"}><summary>As a table</summary>${numberTable(["Variable", "Mean", "SD", "5%", "Median", "95%"], rows)}</details>`;
}

import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import type { Traces } from "../protocol/statistics.ts";
import { describeValidation, UNITS, type Validation } from "../protocol/validation.ts";
import type { ReportView } from "../tools/workflow/views.ts";
import type { Markup, Page } from "./layout.ts";
import { chainLegend, type Interval, intervalChart, rankChart, traceChart } from "./plots.ts";
import { cut, fixed, numberTable, REPORT_STYLES, shownTime } from "./report-parts.ts";
import { verdict } from "./report-verdict.ts";

const MOST_CHARTS = 24;
const CELLS_IN_A_CHART = 30;
const NOTE_CHARACTERS = 5000;
const KINDS = { sample: "Fit", evaluation: "Evaluation", prediction: "Prediction" };

function estimates({ statistics: { param_summary, param_summary_omitted }, withheld }: RunRecord): Markup {
  const cells = Object.entries(param_summary);
  const intervals = cells.flatMap(([name, { q5, q50, q95 }]): Interval[] =>
    typeof q5 === "number" && typeof q50 === "number" && typeof q95 === "number" ? [{ name, q5, q50, q95 }] : [],
  );
  const variables = [...Map.groupBy(intervals, ({ name }) => name.replace(/\W.*/, ""))].slice(0, MOST_CHARTS);
  // Charts of like height share a row.
  const charts = variables
    .toSorted(([, a], [, b]) => Math.min(a.length, CELLS_IN_A_CHART) - Math.min(b.length, CELLS_IN_A_CHART))
    .map(([variable, all]) => {
      const shown = all.slice(0, CELLS_IN_A_CHART);
      const total = all.length + Number(new Map(Object.entries(param_summary_omitted ?? {})).get(variable) ?? 0);
      const part = shown.length < total && html` <small>first ${shown.length} of ${total}</small>`;
      return html`<figure class="card"><figcaption>${all.length === 1 ? all[0]?.name : variable}${part}</figcaption>${intervalChart(variable, shown)}</figure>`;
    });
  const rows = cells.map(([name, { mean, sd, q5, q50, q95 }]) => [name, mean, sd, q5, q50, q95]);
  return html`<h2>Intervals</h2>
<p class="muted">Medians and central 90% intervals.
${withheld.length > 0 && `Left out because they depend on labels that the run did not see: ${withheld.join(", ")}.`}</p>
<div class="charts">${charts}</div>
<details><summary>As a table</summary>${numberTable(["Variable", "Mean", "SD", "5%", "Median", "95%"], rows)}</details>`;
}

function folds(validation: Validation): Markup {
  const rows = validation.folds.map(({ n_test, nlpd, converged }, at) => {
    const outcome = nlpd === null ? "failed" : converged === null ? "not checked" : converged ? "yes" : "no";
    return [at + 1, n_test, fixed(nlpd, 4), outcome];
  });
  return html`<h2>Cross-validation</h2>
<p class="muted">${describeValidation(validation)}. The standard error is over ${validation.n_units} ${UNITS[validation.scheme]}.
The estimates below are from the fit to all rows.</p>
${numberTable(["Fold", "Held-out rows", "NLPD", "Converged"], rows)}`;
}

function chains({ statistics: { sampler_diagnostics } }: RunRecord, { cells, step }: Traces): Markup {
  const rows = sampler_diagnostics.per_chain.map((chain) => [
    chain.chain,
    chain.n_divergences,
    chain.n_max_treedepth,
    fixed(chain.e_bfmi, 2),
    chain.step_size,
    fixed(chain.mean_accept_stat, 2),
  ]);
  const headings = ["Chain", "Divergences", "At the tree depth", "E-BFMI", "Step size", "Acceptance"];
  return html`<h2>Ranks and traces</h2>
<p class="muted">Chains that agree have flat ranks and overlapping traces.${step > 1 && ` Traces show one draw in ${step}.`}</p>
<p class="legend">${chainLegend(rows.length)}</p>
<div class="stack">${cells.map(
    (cell) => html`<figure class="card"><figcaption>${cell.name}</figcaption>
<div class="charts pairs">${rankChart(cell)}${traceChart(cell, step)}</div></figure>`,
  )}</div>
<details><summary>Each chain in numbers</summary>${numberTable(headings, rows)}</details>`;
}

const pairs = (record: object): string =>
  Object.entries(record)
    .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");

const definitions = (facts: Record<string, string | undefined>): Markup =>
  html`<dl>${Object.entries(facts).map(
    ([term, text]) => text && html`<dt>${term}</dt><dd class="text">${cut(text, NOTE_CHARACTERS)}</dd>`,
  )}</dl>`;

function provenance(run: RunRecord): Markup {
  const { seed, engine: _, ...settings } = run.config;
  const bound = Object.entries(run.bound_columns).map(([variable, columns]) => `${variable} ← ${columns}`);
  return html`<h2>Data and settings</h2>${definitions({
    Dataset: run.dataset ? `${run.dataset.name}, ${run.n_train} training rows` : "Given in the call",
    "SHA-256 of the data": run.dataset?.sha256,
    "SHA-256 of the response": run.dataset ? undefined : run.response_digest,
    Columns: bound.join("; "),
    Seed: String(seed),
    Settings: pairs(settings),
    Engine: `${run.engine}, ${run.runtime_sec} s`,
    Versions: pairs(run.versions),
  })}`;
}

export function reportPage({ run, code, traces, links, parentUrl, historyUrl }: ReportView): Page {
  const title = `${KINDS[run.kind]} ${run.run_id}`;
  const body = html`<h1>${title}</h1>
<p class="muted">${run.dataset && `${run.dataset.name} · `}${shownTime(run.created_at)}
${historyUrl && html` · <a href="${historyUrl}">iteration ${run.iter} of the history</a>`}
${parentUrl && html` · from the draws of <a href="${parentUrl}">${run.parent_run_id}</a>`}</p>
${verdict(run)}
${(run.notes || run.rationale) && definitions({ Notes: run.notes, Rationale: run.rationale })}
${run.validation && folds(run.validation)}
${estimates(run)}
${traces && traces.cells.length > 0 && chains(run, traces)}
<h2>Model</h2>
<pre tabindex="0"><code>${code}</code></pre>
${provenance(run)}
<h2>Downloads</h2>
<p class="actions">${Object.entries(links).map(([label, url]) => html`<a class="button" href="${url}">${label}</a>`)}</p>
<p class="muted">For a folder that reruns with plain CmdStanPy: <code>fermiac download ${run.run_id}</code></p>`;
  return { title, body, styles: REPORT_STYLES };
}

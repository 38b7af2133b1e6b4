import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import type { Traces } from "../protocol/statistics.ts";
import type { ReportView } from "../tools/workflow/views.ts";
import type { Markup, Page } from "./layout.ts";
import { chainLegend, rankChart, traceChart } from "./plots.ts";
import { estimates } from "./report-estimates.ts";
import { cellName, fixed, numberTable, REPORT_STYLES, RUN_KINDS, shownTime } from "./report-parts.ts";
import { checkList, folds, notesOf, provenance } from "./report-sections.ts";
import { verdict } from "./report-verdict.ts";

function chains({ statistics: { sampler_diagnostics } }: RunRecord, { cells, step }: Traces): Markup {
  const rows = sampler_diagnostics.per_chain.map((chain) => [
    `Chain ${chain.chain}`,
    chain.n_divergences,
    chain.n_max_treedepth,
    fixed(chain.e_bfmi, 2),
    chain.step_size,
    fixed(chain.mean_accept_stat, 2),
  ]);
  const headings = ["Chain", "Diverged", "At tree depth", "E-BFMI", "Step size", "Accepted"];
  return html`<h2>Ranks and traces</h2>
<p class="muted">Chains that agree have flat ranks and overlapping traces.${step > 1 && ` Traces show one draw in ${step}.`}</p>
<p class="legend">${chainLegend(rows.length)}</p>
<div class="stack">${cells.map(
    (cell) => html`<figure class="card"><figcaption>${cellName(cell.name, cell.label)}</figcaption>
<div class="charts pairs">${rankChart(cell)}${traceChart(cell, step)}</div></figure>`,
  )}</div>
<details><summary>Each chain in numbers</summary>${numberTable(headings, rows)}</details>`;
}

export function reportPage(view: ReportView): Page {
  const { run, code, checks, traces, links, parentUrl, historyUrl } = view;
  const title = `${RUN_KINDS[run.kind]} ${run.run_id}`;
  const body = html`<h1>${title}</h1>
<p class="muted">${run.dataset && `${run.dataset.name} · `}${shownTime(run.created_at)}
${historyUrl && html` · <a href="${historyUrl}">iteration ${run.iter} of the history</a>`}
${parentUrl && html` · from the draws of <a href="${parentUrl}">${run.parent_run_id}</a>`}</p>
${verdict(view)}
${notesOf(run)}
${checks.length > 0 && html`<h2>Checks</h2>${checkList(checks)}`}
<h2>Intervals</h2>${estimates(run)}
${run.validation && html`<h2>Cross-validation</h2>${folds(run.validation)}`}
${traces && traces.cells.length > 0 && chains(run, traces)}
<h2>Model</h2>
<pre tabindex="0"><code>${code}</code></pre>
<h2>Data and settings</h2>${provenance(run)}
<h2>Downloads</h2>
<p class="actions">${Object.entries(links).map(([label, url]) => html`<a class="button" href="${url}">${label}</a>`)}</p>
<p class="muted">For a folder that reruns with plain CmdStanPy: <code>fermiac download ${run.run_id}</code></p>`;
  return { title, body, styles: REPORT_STYLES };
}

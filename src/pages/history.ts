import { html } from "hono/html";
import { WITHDRAWN } from "../protocol/runs.ts";
import type { HistoryView } from "../tools/workflow/views.ts";
import { badge, type Markup, type Page } from "./layout.ts";
import { type ScorePoint, scoreChart } from "./plots.ts";
import { cut, fixed, keyFigure, REPORT_STYLES } from "./report-parts.ts";

const NOTE_CHARACTERS = 400;
type Entry = HistoryView["entries"][number];

function standing(entry: Entry, { best, others }: HistoryView): Markup {
  if (entry.error) return badge("bad", entry.error.code === WITHDRAWN ? "withdrawn" : "failed");
  if (entry.place === "earlier data") return badge("plain", "earlier data");
  if (entry.nlpd === null) return badge("bad", "a fold failed");
  if (entry.converged === false) return badge("warn", "not converged");
  if (entry.converged === null) return badge("warn", "approximate");
  if (entry.density_check !== "passed") return badge("warn", "unchecked");
  if (entry.run_id === best?.run_id) return badge("good", "best");
  if (entry.place === "other folds")
    return badge(
      "plain",
      others.some((other) => other.best?.run_id === entry.run_id) ? "best on its folds" : "other folds",
    );
  return badge("plain", entry.improved ? "improved" : "converged");
}

function row(entry: Entry, view: HistoryView): Markup {
  const { iter, run_id, reportUrl, nlpd, nlpd_se, notes, rationale, error, validation } = entry;
  const aside = cut(error?.message ?? rationale, NOTE_CHARACTERS);
  return html`<tr><td class="number">${iter}</td>
<td class="number">${fixed(nlpd, 4)}${typeof nlpd_se === "number" && html`<br><small>± ${fixed(nlpd_se, 4)}</small>`}</td>
<td>${standing(entry, view)}<br>${reportUrl ? html`<a href="${reportUrl}">${run_id}</a>` : html`<small>${run_id}</small>`}</td>
<td class="text">${cut(notes, NOTE_CHARACTERS)}${notes && aside && html`<br>`}<small>${aside}</small>${validation && html`<br><small>${validation}</small>`}</td></tr>`;
}

function scores({ entries }: HistoryView): Markup | undefined {
  const points = entries.flatMap(({ iter, nlpd, nlpd_se, converged, density_check, place }): ScorePoint[] =>
    nlpd === null || place !== "main"
      ? []
      : [{ iter, nlpd, se: nlpd_se ?? 0, counts: converged === true && density_check === "passed" }],
  );
  if (points.length === 0) return undefined;
  return html`<figure>
<div class="off-phones">${scoreChart(points, 900)}</div><div class="on-phones">${scoreChart(points, 340)}</div>
<figcaption>Bars are one standard error, and the green line is the best so far. Grey runs cannot be the best, and
a triangle marks a score above the chart. Runs share their held-out rows, so ask <code>compare_runs</code> whether two differ.</figcaption>
</figure>`;
}

export function historyPage(view: HistoryView): Page {
  const { dataset, entries, best, total, validation } = view;
  const first = entries[0]?.iter ?? 1;
  const table = html`<div class="scroll"><table class="history">
<thead><tr><th class="number">#</th><th class="number">NLPD</th><th>Run</th><th>Notes</th></tr></thead>
<tbody>${entries.toReversed().map((entry) => row(entry, view))}</tbody></table></div>`;
  const body = html`<h1>Evaluations</h1>
<p class="muted">${dataset}${validation && ` · ranked on ${validation}`}</p>
<div class="grid">
${keyFigure("Best NLPD", fixed(best?.nlpd, 4), best ? `run ${best.run_id}` : "no run counts yet")}
${keyFigure("Evaluations", String(total), "failures included")}
</div>
${scores(view)}
${entries.length > 0 ? table : html`<p>Each call of <code>fit_and_evaluate</code> on this dataset will be listed here.</p>`}
${first > 1 && html`<p><a href="?before=${first}">Earlier evaluations</a></p>`}`;
  return { title: `Evaluations on ${dataset}`, body, styles: REPORT_STYLES };
}

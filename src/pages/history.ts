import { html } from "hono/html";
import { WITHDRAWN } from "../protocol/runs.ts";
import type { HistoryView } from "../tools/workflow/views.ts";
import { badge, type Markup, type Page } from "./layout.ts";
import { scoreChart } from "./plots.ts";
import { cut, fixed, keyFigure, REPORT_STYLES, signed } from "./report-parts.ts";

const NOTE_CHARACTERS = 400;
const MOST_POINTS = 400;
type Entry = HistoryView["entries"][number];

function standing(entry: Entry): Markup {
  if (entry.error) return badge("bad", entry.error.code === WITHDRAWN ? "withdrawn" : "failed");
  if (entry.isDeleted) return badge("plain", "deleted");
  if (entry.place === "earlier data") return badge("plain", "earlier data");
  if (entry.nlpd === null) return badge("bad", "a fold failed");
  if (entry.converged === false) return badge("warn", "not converged");
  if (entry.converged === null) return badge("warn", "approximate");
  if (entry.density_check !== "passed") return badge("warn", "unchecked");
  if (entry.place === "other folds") return badge("plain", entry.rank?.isBest ? "best on its folds" : "other folds");
  if (entry.rank?.isBest) return badge("good", "best");
  return badge("plain", entry.improved ? "since beaten" : "converged");
}

function gap({ rank }: Entry): Markup | undefined {
  if (!rank || rank.isBest) return undefined;
  if (!rank.difference) return html`<small>not paired yet</small>`;
  const { diff, diff_se, verdict } = rank.difference;
  return html`${signed(diff, 4)} <br><small>± ${fixed(diff_se, 4)}, ${verdict === "worse" ? "worse" : "within noise"}</small>`;
}

function runLinks({ run_id, reportUrl, files }: Entry): Markup {
  if (reportUrl) return html`<a href="${reportUrl}">${run_id}</a>`;
  return html`<small>${run_id ?? "no run was made"}</small>${files && html`<br><a href="${files.program}">program</a> · <a href="${files.log}">log</a>`}`;
}

const refusal = ({ program, log }: NonNullable<Entry["refused"]>): Markup =>
  html`<details><summary>Its program and error</summary><pre>${log}</pre><pre>${program}</pre></details>`;

function row(entry: Entry): Markup {
  const { iter, nlpd, nlpd_se, notes, rationale, error, validation, hasFailedCheck, refused } = entry;
  const aside = cut(error?.message ?? rationale, NOTE_CHARACTERS);
  return html`<tr><td class="number">${iter}</td>
<td class="run">${standing(entry)} ${hasFailedCheck && badge("bad", "failed a check")}<br>${runLinks(entry)}</td>
<td class="number">${fixed(nlpd, 4)}${typeof nlpd_se === "number" && html`<br><small>± ${fixed(nlpd_se, 4)}</small>`}</td>
<td class="number gap">${gap(entry)}</td>
<td class="text">${cut(notes, NOTE_CHARACTERS)}${notes && aside && html`<br>`}<small>${aside}</small>${validation && html`<br><small>${validation}</small>`}${refused && refusal(refused)}</td></tr>`;
}

/** The whole history, on every page. Of a very long one, other pages lend only the points that the line needs. */
function chart({ scores, entries }: HistoryView): Markup | undefined {
  if (scores.length === 0) return undefined;
  const listed = new Set(entries.map(({ iter }) => iter));
  const isThinned = scores.length > MOST_POINTS;
  let best = Infinity;
  const points = scores.filter(({ iter, nlpd, counts }, at) => {
    const improves = counts && nlpd < best;
    if (improves) best = nlpd;
    return !isThinned || improves || listed.has(iter) || at === scores.length - 1;
  });
  return html`<figure>
<div class="off-phones">${scoreChart(points, 900)}</div><div class="on-phones">${scoreChart(points, 340)}</div>
<figcaption>Bars are one standard error, and the green line is the best so far. Grey runs cannot be the best, and
a triangle marks a score above the chart.${isThinned && " Of other pages, only the improvements are drawn."}
Runs share their held-out rows, so judge them by the paired differences below, and not by whether bars overlap.</figcaption>
</figure>`;
}

export function historyPage(view: HistoryView): Page {
  const { dataset, entries, best, total, validation } = view;
  const [first = 1, last = 0] = [entries[0]?.iter, entries.at(-1)?.iter];
  const table = html`<div class="scroll"><table class="history">
<thead><tr><th class="number">#</th><th>Run</th><th class="number">NLPD</th><th class="number">From the best</th><th>Notes</th></tr></thead>
<tbody>${entries.toReversed().map(row)}</tbody></table></div>`;
  const isUnpaired = entries.some(({ rank }) => rank && !rank.isBest && !rank.difference);
  const body = html`<h1>Evaluations</h1>
<p class="muted">${dataset}${validation && ` · ranked on ${validation}`}</p>
<div class="grid">
${keyFigure("Best NLPD", fixed(best?.nlpd, 4), best ? `run ${best.run_id}` : "no run counts yet")}
${keyFigure("Evaluations", String(total), "failures included")}
</div>
${chart(view)}
${total > 0 ? table : html`<p>Each call of <code>fit_and_evaluate</code> on this dataset will be listed here.</p>`}
${isUnpaired && html`<p class="muted">Runs are paired on the computer that scored them, when this page is opened while it is online.</p>`}
<p class="actions">${last < total && html`<a href="?">Latest evaluations</a>`} ${first > 1 && html`<a href="?before=${first}">Earlier evaluations</a>`}</p>`;
  return { title: `Evaluations on ${dataset}`, body, styles: REPORT_STYLES };
}

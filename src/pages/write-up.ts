// The page of write_report: the assistant's text, then what the server itself knows of the runs that it names.
import { html } from "hono/html";
import { cutText } from "../protocol/limits.ts";
import type { Comparison } from "../protocol/workflow.ts";
import { writeUpFile } from "../storage/links.ts";
import type { WriteUpView } from "../tools/reports/view.ts";
import { badge, type Markup, type Page } from "./layout.ts";
import { renderMarkdown } from "./markdown.ts";
import { estimates } from "./report-estimates.ts";
import { fixed, numberTable, REPORT_STYLES, RUN_KINDS, shownTime, signed } from "./report-parts.ts";
import { checkList, folds, notesOf, provenance } from "./report-sections.ts";
import { judge, verdict } from "./report-verdict.ts";

const NAME_CHARACTERS = 100;
const STYLES = `${REPORT_STYLES}
article > :not(.scroll, pre) { max-width: 46rem; }
article table { width: auto; }
article img { background: #fff; border-radius: 6px; }
.caption { display: block; }
blockquote { margin: 1rem 0; padding-left: 1rem; border-left: 3px solid var(--line); color: var(--muted); }
.align-right { text-align: right; font-variant-numeric: tabular-nums; }
.align-center { text-align: center; }
section { margin-top: 2.5rem; border-top: 1px solid var(--line); }
section > h2 { margin-top: 1.25rem; }
@media print { .actions { display: none; } figure, tr { break-inside: avoid; } }
`;

type Entry = WriteUpView["runs"][number];
/** Gives "Run 2" for a run's id, with its notes where there is room. */
type Namer = (runId: string, form?: "short") => string;

function namerOf(runs: Entry[]): Namer {
  return (runId, form) => {
    const at = runs.findIndex((each) => each.runId === runId);
    const entry = runs[at];
    const notes = form !== "short" && entry?.state === "live" && entry.run.notes;
    return entry ? `Run ${at + 1}${notes ? `: ${cutText(notes, NAME_CHARACTERS)}` : ""}` : runId;
  };
}

/** What a reader must know before the text, which was written before it may have happened. */
function cautions(runs: Entry[], nameOf: Namer): Markup | false {
  const items = runs.flatMap((entry) => {
    const link = html`<a href="#run-${entry.runId}">${nameOf(entry.runId)}</a>`;
    if (entry.state === "deleted") return html`<li>${link} has since been deleted.</li>`;
    if (entry.state === "withdrawn") return html`<li>${link} has since been withdrawn: its numbers were wrong.</li>`;
    const { tone, headline } = judge(entry);
    return tone === "bad" ? html`<li>${link}. ${headline}</li>` : [];
  });
  return (
    items.length > 0 &&
    html`<div class="notice warn" role="alert"><strong>Take care with what the text says of these runs.</strong><ul>${items}</ul></div>`
  );
}

function comparisonTable({ metric, message, ranking, set_apart }: Comparison, nameOf: Namer): Markup {
  const [heading, decimals] = metric === "nlpd" ? ["NLPD", 4] : ["ELPD", 1];
  const rows = ranking.map(({ run_id, nlpd, elpd, diff, diff_se, verdict }) => [
    html`${nameOf(run_id)} ${badge(verdict === "best" ? "good" : verdict === "worse" ? "warn" : "plain", verdict)}`,
    fixed(nlpd ?? elpd, decimals),
    verdict === "best" ? "–" : signed(diff, decimals),
    verdict === "best" ? "–" : fixed(diff_se, decimals),
  ]);
  const named = message.replace(/\b[0-9a-f]{12}\b/g, (runId) => nameOf(runId, "short"));
  return html`<p>${ranking.length > 1 ? named : "Fewer than two of these runs can be ranked."}</p>
${rows.length > 0 && numberTable(["Run", heading, "From the best", "Paired SE"], rows)}
${set_apart.map(({ run_id, reason }) => html`<p>${nameOf(run_id)} ${badge("bad", "not ranked")}<br><small>${reason}</small></p>`)}`;
}

function comparisonSection({ comparisons, runs }: WriteUpView, nameOf: Namer): Markup | false {
  const names = (runIds: string[]) => runIds.map((runId) => nameOf(runId, "short")).join(", ");
  const fits = runs.flatMap((entry) => (entry.state === "live" && entry.run.kind !== "prediction" ? entry.runId : []));
  const alone = fits.filter((runId) => !comparisons.some(({ runIds }) => runIds.includes(runId)));
  const tables = comparisons.map(({ runIds, comparison }) =>
    comparison
      ? comparisonTable(comparison, nameOf)
      : html`<p class="muted">${names(runIds)} have not been compared yet. That needs the computer that holds their scores: open this page again when it is online.</p>`,
  );
  return (
    fits.length > 1 &&
    html`<section><h2>Comparison</h2>${tables}
${alone.length > 0 && html`<p class="muted">Not compared, for want of another run with a score on the same rows: ${names(alone)}.</p>`}</section>`
  );
}

function runDetails(entry: Entry): Markup {
  if (entry.state === "deleted")
    return html`<p class="notice">The run ${entry.runId} has been deleted, so its tables, plots and program are gone.</p>`;
  if (entry.state === "withdrawn") {
    const replacement = entry.replacedBy && ` It was made again as run ${entry.replacedBy}.`;
    return html`<p class="notice bad"><strong>The run ${entry.runId} was withdrawn.</strong> ${entry.reason}${replacement}</p>`;
  }
  const { run, url, code, checks } = entry;
  const name = `${RUN_KINDS[run.kind]} ${run.run_id}`;
  const isNamedInFull = !run.rationale && (run.notes ?? "").length <= NAME_CHARACTERS;
  return html`<p class="muted">${url ? html`<a href="${url}">${name}</a>` : name}${run.dataset && ` · ${run.dataset.name}`} · ${shownTime(run.created_at)}</p>
${verdict(entry)}
${!isNamedInFull && notesOf(run)}
<h3>Estimates</h3>${estimates(run)}
${checks.length > 0 && html`<h3>Checks</h3>${checkList(checks)}`}
${run.validation && html`<details><summary>Cross-validation</summary>${folds(run.validation)}</details>`}
<details><summary>The program</summary><pre tabindex="0"><code>${code}</code></pre></details>
<details><summary>Data and settings</summary>${provenance(run)}</details>`;
}

/** As a `file` it links to nothing on the server, and says when its runs were looked up. */
export function writeUpPage(view: WriteUpView, form: "page" | "file"): Page {
  const { title, markdown, images, created_at, runs, url } = view;
  const nameOf = namerOf(runs);
  const ending =
    form === "page"
      ? html`<p class="actions"><a class="button" href="${writeUpFile(url)}">Download as one HTML file</a></p>`
      : html`<p class="muted">This file shows the report as it stood at ${shownTime(new Date().toISOString())}.</p>`;
  const body = html`<h1>${title}</h1>
<p class="muted">Written ${shownTime(created_at)}</p>
${cautions(runs, nameOf)}
<article>${renderMarkdown(markdown, title, images)}</article>
${runs.length > 0 && html`<p class="muted">What follows comes from the runs themselves, not from the report's writer.</p>`}
${comparisonSection(view, nameOf)}
${runs.map((entry) => html`<section id="run-${entry.runId}"><h2>${nameOf(entry.runId)}</h2>${runDetails(entry)}</section>`)}
${ending}`;
  return { title, body, styles: STYLES };
}

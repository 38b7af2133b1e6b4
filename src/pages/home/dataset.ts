import { html } from "hono/html";
import type { ColumnSummary } from "../../protocol/datasets.ts";
import { HOME_PATHS, withQuery } from "../../protocol/home-paths.ts";
import { cutText } from "../../protocol/limits.ts";
import type { DatasetView } from "../../tools/account/lists.ts";
import type { RunList } from "../../tools/search/list-runs.ts";
import { count, type Markup, type Page } from "../layout.ts";
import { type Refusal, refusalNotice } from "./forms.ts";
import { heading, type Link, tokenField } from "./frame.ts";
import { rowList } from "./list.ts";
import { deleteLink, runRow } from "./rows.ts";

const MOST_RUNS = 5;
const MOST_COLUMNS = 200;

const brief = (value: number) => String(Number(value.toPrecision(6)));

function valuesOf({ levels, n_levels = 0, min, max, type }: ColumnSummary): string {
  if (levels) return cutText(levels.join(", ") + (n_levels > levels.length ? ", …" : ""), 120);
  if (typeof min !== "number" || typeof max !== "number") return "";
  const show = type === "date" ? (days: number) => new Date(days * 86_400_000).toISOString().slice(0, 10) : brief;
  return `${show(min)} to ${show(max)}`;
}

function columnTable(columns: ColumnSummary[]): Markup {
  const rows = columns.slice(0, MOST_COLUMNS).map(
    (
      column,
    ) => html`<tr><th scope="row">${column.name}</th><td>${column.type}</td><td class="number">${column.n_missing}</td>
<td>${valuesOf(column)}${column.warning && html`<br><small>${column.warning}</small>`}</td></tr>`,
  );
  return html`<div class="scroll"><table>
<thead><tr><th>Column</th><th>Type</th><th class="number">Missing</th><th>Values</th></tr></thead><tbody>${rows}</tbody></table></div>
${columns.length > MOST_COLUMNS && html`<p class="muted">And ${count(columns.length - MOST_COLUMNS, "more column")}.</p>`}`;
}

export interface ShareForm {
  formToken: string;
  /** What was typed, and why it was refused. */
  typed?: string;
  refusal?: Refusal;
}

function sharing({ readers, sharedAs }: DatasetView, { formToken, typed, refusal }: ShareForm): Markup {
  return html`<h2>Sharing</h2>${refusalNotice(refusal)}
<form method="post">${tokenField(formToken)}
<label for="users">Users who can read it</label>
<div class="inline"><input id="users" name="users" value="${typed ?? readers.join(", ")}" placeholder="Nobody else" aria-describedby="how" autocomplete="off"><button>Save</button></div>
<small id="how">User names, separated by commas. They see it as <code>${sharedAs}</code> and cannot change it. Remove a name to stop sharing.</small></form>`;
}

export function datasetPage(view: DatasetView, { runs }: RunList, form: ShareForm): Page {
  const { name, isOwn, owner, rows, columns, isStaged, hasHistory, notes, remarks, summaries } = view;
  const links: Link[] = [
    { label: "Download", href: HOME_PATHS.download(name) },
    ...(hasHistory ? [{ label: "History of scores", href: HOME_PATHS.history(name) }] : []),
    ...(isOwn && !isStaged ? [{ label: "Replace", href: HOME_PATHS.upload({ name: name.replace(/.*\//, "") }) }] : []),
    ...(isOwn ? [deleteLink("dataset", { dataset: name })] : []),
  ];
  const body = html`${heading(name, links)}
<p class="muted">${count(rows, "row")}, ${count(columns, "column")} · ${isOwn ? "yours" : `shared by ${owner ?? "the operator"}`}${isStaged && " · has sealed test rows"}</p>
${remarks.map((remark) => html`<p class="notice">${remark}</p>`)}
${isOwn && sharing(view, form)}
<div class="heading"><h2>Your runs</h2>${runs.length > 0 && html`<a href="${withQuery(HOME_PATHS.list("runs"), { dataset: name })}">All runs on it</a>`}</div>
${rowList(runs.slice(0, MOST_RUNS).map(runRow), "No model has been fitted to it yet.")}
<h2>Columns</h2>${columnTable(summaries)}
${notes && html`<h2>Notes</h2><pre class="text">${notes}</pre>`}`;
  return { title: name, body };
}

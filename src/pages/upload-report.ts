// Shows how an upload was read, so that its sender can spot a misreading.
import { html } from "hono/html";
import { type ColumnSummary, type StoredDataset, type UploadResult, warningsOf } from "../protocol/datasets.ts";
import { badge, count, type Markup, type Page } from "./layout.ts";

const alignmentOf = (column: ColumnSummary | undefined): string => (column?.type === "text" ? "" : "number");

function heading(column: ColumnSummary, isResponse: boolean): Markup {
  const { name, type, n_levels, n_missing } = column;
  const facts = [type, n_levels !== undefined && count(n_levels, "level"), n_missing > 0 && `${n_missing} missing`];
  return html`<th scope="col" class="${alignmentOf(column)}">${name} ${isResponse && badge("good", "response")}<br><small>${facts.filter(Boolean).join(", ")}</small></th>`;
}

export function uploadReport({ ref, profile }: StoredDataset, replaced?: UploadResult["replaced"]): Page {
  const { rows, columns, preview, remarks, responses, suggestedRead } = profile;
  const shown = columns.slice(0, preview[0]?.length);
  const warnings = warningsOf(profile);
  const body = html`<h1>Uploaded</h1>
<p class="notice good" role="status" data-read="${JSON.stringify(ref.read ?? {})}" data-suggested="${JSON.stringify(suggestedRead)}">${count(rows, "row")} and ${count(columns.length, "column")} are stored as <code>${ref.name}</code>. Tell your assistant that name.</p>
${replaced && html`<p>They replace an earlier table of ${count(replaced.n_train, "row")} with that name${replaced.notes_kept && ", whose notes were kept"}.</p>`}
<h2>How the file was read</h2>
${warnings.map((warning) => html`<p class="notice warn">${warning}</p>`)}
${remarks.length > 0 && html`<ul>${remarks.map((remark) => html`<li>${remark.replace("keep_rows", "“Lines to keep”")}</li>`)}</ul>`}
<div class="scroll"><table>
  <thead><tr>${shown.map((column) => heading(column, responses.includes(column.name)))}</tr></thead>
  <tbody>${preview.map((cells) => html`<tr>${cells.map((cell, at) => html`<td class="${alignmentOf(shown[at])}">${cell}</td>`)}</tr>`)}</tbody>
</table></div>
<p class="muted">The first ${count(preview.length, "row")}${shown.length < columns.length && ` and ${shown.length} columns`}.</p>`;
  return { title: "Uploaded", body };
}

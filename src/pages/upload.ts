import { html } from "hono/html";
import { formatBytes, LIMITS } from "../protocol/limits.ts";
import type { ReadOptions } from "../protocol/read-options.ts";
import type { Markup, Page } from "./layout.ts";
import { UPLOAD_SCRIPT } from "./upload-script.ts";

export const DROP_STYLES = `
form { max-width: 40rem; }
#drop { padding: 2.5rem 1rem; border: 2px dashed var(--line); border-radius: 10px; background: var(--surface); text-align: center; cursor: pointer; }
#drop.over, #drop:hover, #drop:focus-within { border-color: var(--accent); }
#drop input { position: absolute; width: 1px; padding: 0; opacity: 0; }
#drop small { display: block; font-weight: 400; }
details { margin-top: 1rem; }
textarea { margin-top: 0.5rem; }
`;

const STYLES = `${DROP_STYLES}
#options div { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: 0 1rem; }
#status, #report { overflow-wrap: anywhere; scroll-margin: 1rem; }
#report table { overflow-wrap: normal; }
[hidden] { display: none !important; }
`;

/** `kind` says how the script turns the field into the option's value. Choices are by value. */
const CONTROLS: Record<
  keyof ReadOptions,
  { label: string; kind?: "number" | "lines" | "texts"; help?: string; choices?: Record<string, string> }
> = {
  header: { label: "Line with the column names", kind: "number", help: "0 if there is none" },
  last_row: { label: "Last line", kind: "number", help: "If another table follows" },
  first_column: { label: "First column", kind: "number", help: "1 for A" },
  last_column: { label: "Last column", kind: "number", help: "If another table stands beside it" },
  sheet: { label: "Sheet", help: "The name on its tab" },
  delimiter: {
    label: "Separator",
    choices: { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces" },
  },
  decimal: { label: "Decimal mark", choices: { ".": "Point, as in 1.5", ",": "Comma, as in 1,5" } },
  dates: { label: "Dates", choices: { dmy: "Day first, as in 31/01/2024", mdy: "Month first, as in 01/31/2024" } },
  encoding: { label: "Encoding", help: "Such as windows-1252" },
  drop_rows: { label: "Lines to leave out", kind: "lines", help: "Such as 2, 40" },
  keep_rows: { label: "Lines to keep", kind: "lines", help: "Data that look like totals or notes" },
  missing: { label: "Texts that mean no value", kind: "texts", help: "One on each line" },
  text: { label: "Columns to keep as typed", kind: "texts", help: "One on each line" },
};

function control([key, { label, kind, help, choices }]: [string, (typeof CONTROLS)["header"]]): Markup {
  const options = Object.entries({ "": "Automatic", ...choices }).map(
    ([value, text]) => html`<option value="${value}">${text}</option>`,
  );
  const pattern = kind === "number" ? "\\d+" : kind === "lines" ? "[\\d, ]*" : ".*";
  const field = choices
    ? html`<select id="${key}">${options}</select>`
    : kind === "texts"
      ? html`<textarea id="${key}" data-kind="texts" rows="2" placeholder="${help}"></textarea>`
      : html`<input id="${key}" data-kind="${kind}" pattern="${pattern}" placeholder="${help}">`;
  return html`<p><label for="${key}">${label}</label>${field}</p>`;
}

/** With no `name`, the user chooses one. A link that `isUsed` shows what became of its file. */
export function uploadPage(name: string | undefined, { isUsed = false } = {}): Page {
  const limit = formatBytes(LIMITS.requestUploadBytes);
  const body = html`<div id="report"><h1>Upload a dataset</h1></div>
<form data-most-bytes="${LIMITS.requestUploadBytes}" data-limit="${limit}" data-used="${isUsed && "yes"}">
  <div id="sending" ${isUsed ? "hidden" : ""}>
    <p class="muted">Send the training rows only. This link takes one table.</p>
    <label id="drop">
      <input id="file" type="file">
      <span id="chosen">Drop a file here, or click to choose one</span>
      <small>CSV, TSV, .xlsx or Parquet, up to ${limit}</small>
    </label>
    <label for="name">Name</label>
    <input id="name" value="${name}" placeholder="The file's name" pattern="[A-Za-z0-9_\\-]{1,64}" ${name ? "readonly" : ""}>
    <small>Letters, digits, _ and -. An earlier upload of this name is replaced.</small>
    <details>
      <summary>Notes (dataset.md)</summary>
      <textarea id="notes" rows="5" aria-label="Notes" placeholder="response_col: y"></textarea>
    </details>
  </div>
  <details id="options">
    <summary>How to read the file</summary>
    <div>${Object.entries(CONTROLS).map(control)}</div>
  </details>
  <p id="status" role="status" hidden></p>
  <progress max="1" aria-label="Upload progress" hidden></progress>
  <div class="actions">
    <button id="upload" class="primary" ${isUsed ? "hidden" : ""}>Upload</button>
    <button id="apply" type="button" class="primary" hidden></button>
    <button id="again" type="button" hidden>Read it again</button>
  </div>
</form>
<noscript><p class="notice bad">This page needs JavaScript.</p></noscript>`;
  return { title: "Upload a dataset", body, styles: STYLES, script: UPLOAD_SCRIPT };
}

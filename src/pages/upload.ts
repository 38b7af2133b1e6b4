import { html } from "hono/html";
import { formatBytes, LIMITS } from "../protocol/limits.ts";
import type { Page } from "./layout.ts";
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

/** With no `name`, the user chooses one. */
export function uploadPage(name: string | undefined): Page {
  const limit = formatBytes(LIMITS.requestUploadBytes);
  const body = html`<h1>Upload a dataset</h1>
<form data-most-bytes="${LIMITS.requestUploadBytes}" data-limit="${limit}">
  <p class="muted">Send the training rows only, under one header row. This link works once.</p>
  <label id="drop">
    <input id="file" type="file" required>
    <span id="chosen">Drop a file here, or click to choose one</span>
    <small>CSV, TSV, .xlsx or Parquet, up to ${limit}</small>
  </label>
  <label for="name">Name</label>
  <input id="name" value="${name}" required pattern="[A-Za-z0-9_\\-]{1,64}" ${name ? "readonly" : ""}>
  <small>Letters, digits, _ and -. An earlier upload of this name is replaced.</small>
  <details>
    <summary>Notes (dataset.md)</summary>
    <textarea id="notes" rows="5" aria-label="Notes" placeholder="response_col: y"></textarea>
  </details>
  <div class="actions"><button class="primary">Upload</button></div>
  <progress max="1" aria-label="Upload progress" hidden></progress>
  <p id="status" role="status" hidden></p>
</form>
<noscript><p class="notice bad">This page needs JavaScript.</p></noscript>`;
  return { title: "Upload a dataset", body, styles: DROP_STYLES, script: UPLOAD_SCRIPT };
}

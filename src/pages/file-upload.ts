// The page on which a user drops files for a Python workspace.
import { html } from "hono/html";
import { formatBytes, LIMITS } from "../protocol/limits.ts";
import { FILE_PART_BYTES } from "../protocol/workspace-files.ts";
import type { Page } from "./layout.ts";
import { DROP_STYLES } from "./upload.ts";

/**
 * Runs in the browser. `sendFile(url, file, onProgress)` sends a file in parts, goes on from what the server already
 * has, and resolves with the result. It uses XMLHttpRequest because fetch does not report an upload's progress.
 */
const SEND_FILE_SCRIPT = `
function sendPart(url, part, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = () => resolve(request.response);
    request.send(part);
  });
}

async function sendFile(url, file, onProgress) {
  const upload = file.lastModified + " " + file.name;
  // An empty part asks how much has arrived, and gets any refusal before the file is on its way.
  for (let offset = 0, length = 0, failures = 0; ; ) {
    const query = new URLSearchParams({ upload, offset, size: file.size });
    const part = file.slice(offset, offset + length);
    const answer = await sendPart(url + "?" + query, part, (sent) => onProgress((offset + sent) / file.size));
    if (answer?.status === "ok") return answer;
    if (answer?.received > offset) failures = 0;
    if (answer?.received !== undefined) [offset, length] = [answer.received, ${FILE_PART_BYTES}];
    else if (answer?.code === "no_node") throw new Error("The computer that holds the workspace is offline. Try again later.");
    else if (answer?.code === "link_expired") throw new Error("This link has expired. Ask your assistant for a new one.");
    else if (answer && answer.code !== "transfer_broken") throw new Error(answer.message);
    else if (++failures > 3) throw new Error("The upload broke off. Send it again, and it goes on where it stopped.");
    else await new Promise((resolve) => setTimeout(resolve, 1000 * failures, (length = 0)));
  }
}
`;

const SCRIPT = `${SEND_FILE_SCRIPT}
const [form, drop, picker, chosen, results, bar, button] =
  ["form", "#drop", "#file", "#chosen", "#status", "progress", "button"].map((selector) => document.querySelector(selector));
const invitation = chosen.textContent;

function say(tone, text) {
  results.append(Object.assign(document.createElement("p"), { className: "notice " + tone, textContent: text }));
}

function showChoice() {
  chosen.textContent = Array.from(picker.files, ({ name }) => name).join(", ") || invitation;
}

picker.addEventListener("change", showChoice);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type !== "drop" || button.disabled) return;
    if (event.dataTransfer.files.length > 1 && !picker.multiple) return say("bad", "This link takes one file.");
    picker.files = event.dataTransfer.files;
    showChoice();
  });
}
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  let hasFailed = false;
  for (const file of Array.from(picker.files)) {
    Object.assign(bar, { hidden: false, value: 0 });
    try {
      const url = location.pathname + "/" + encodeURIComponent(file.name);
      const { path, bytes } = await sendFile(url, file, (share) => (bar.value = share || 0));
      say("good", "Uploaded " + path + " (" + bytes.toLocaleString("en") + " bytes). Tell your assistant that it is there.");
    } catch (error) {
      hasFailed = true;
      say("bad", file.name + " was not uploaded. " + error.message);
    }
  }
  if (!hasFailed) form.reset();
  [bar.hidden, button.disabled] = [true, false];
  showChoice();
});
`;

/** In a folder, files keep their own names. Otherwise the one file is saved as `path`. */
export function fileUploadPage({
  workspace,
  path,
  isFolder,
}: {
  workspace: string;
  path: string;
  isFolder: boolean;
}): Page {
  const title = isFolder ? "Upload files" : "Upload a file";
  const body = html`<h1>${title}</h1>
<form>
  <p class="muted">To the workspace <b>${workspace}</b>${path && html`, ${isFolder ? "in" : "as"} <b>${path}</b>`}. A file of the same name is replaced.</p>
  <label id="drop">
    <input id="file" type="file" required ${isFolder ? "multiple" : ""}>
    <span id="chosen">Drop ${isFolder ? "files" : "a file"} here, or click to choose</span>
    <small>Any kind, up to ${formatBytes(LIMITS.resumableUploadBytes)}</small>
  </label>
  <div class="actions"><button class="primary">Upload</button></div>
  <progress max="1" aria-label="Upload progress" hidden></progress>
  <div id="status" role="status"></div>
</form>
<noscript><p class="notice bad">This page needs JavaScript.</p></noscript>`;
  return { title, body, styles: DROP_STYLES, script: SCRIPT };
}

/** Runs in the browser. It uses XMLHttpRequest because fetch does not report an upload's progress. */
export const UPLOAD_SCRIPT = String.raw`
const [form, drop, picker, name, notes, status, bar, button] =
  ["form", "#drop", "#file", "#name", "#notes", "#status", "progress", "button"].map((selector) => document.querySelector(selector));
let isNamed = name.readOnly;

function say(tone, text) {
  Object.assign(status, { className: "notice " + tone, textContent: text, hidden: !text });
}

function showChoice() {
  const [file] = picker.files;
  if (!file) return;
  document.querySelector("#chosen").textContent = file.name;
  if (!isNamed) name.value = file.name.replace(/\.\w+$/, "").replace(/[^\w-]+/g, "_").slice(0, 64);
  say("", "");
}

function showAnswer(request) {
  bar.hidden = true;
  if (request.status === 200) {
    const report = new DOMParser().parseFromString(request.responseText, "text/html");
    document.title = report.title;
    return document.querySelector("main").replaceWith(report.querySelector("main"));
  }
  const answer = request.getResponseHeader("content-type")?.includes("json") ? JSON.parse(request.responseText) : undefined;
  if (request.status === 202) return say("warn", "The file is stored, and is waiting for a compute node to read it. Your assistant can check on it with wait_job " + answer.job_id + ".");
  button.disabled = false;
  say("bad", answer ? answer.message + " " + answer.hint : "The upload broke off. Try again.");
}

function send(file) {
  const body = new FormData();
  body.append("dataset_md", new Blob([notes.value]));
  body.append("train", file);
  const request = new XMLHttpRequest();
  request.open("POST", location.pathname + "?name=" + encodeURIComponent(name.value));
  request.setRequestHeader("accept", "text/html");
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.upload.onload = () => say("", "Reading the table…");
  request.onloadend = () => showAnswer(request);
  Object.assign(bar, { hidden: false, value: 0 });
  button.disabled = true;
  say("", "Uploading…");
  request.send(body);
}

picker.addEventListener("change", showChoice);
name.addEventListener("input", () => (isNamed = name.value !== ""));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type !== "drop" || button.disabled) return;
    if (event.dataTransfer.files.length !== 1) return say("bad", "Drop one file: the training rows.");
    picker.files = event.dataTransfer.files;
    showChoice();
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [file] = picker.files;
  if (file.size <= Number(form.dataset.mostBytes)) send(file);
  else say("bad", "The file is over the limit of " + form.dataset.limit + ". The command fermiac upload takes larger ones.");
});
`;

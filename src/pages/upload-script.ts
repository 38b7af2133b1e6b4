/** Runs in the browser. It uses XMLHttpRequest because fetch does not report an upload's progress. */
export const UPLOAD_SCRIPT = String.raw`
const find = (selector) => document.querySelector(selector);
const [form, drop, picker, status, bar, apply, again] = ["form", "#drop", "#file", "#status", "progress", "#apply", "#again"].map(find);
const controls = [...document.querySelectorAll("#options :is(input, select, textarea)")];
const POLL_MS = 1000;
const NEW_LINK = "Ask your assistant for a new upload link.";
/** In place of hints that name tools. */
const ADVICE = { link_used: NEW_LINK, link_expired: NEW_LINK, too_large: "Send fewer rows, or ask your assistant how to send a larger file." };
let file, suggested;
let isBusy = false;

function say(tone, text) {
  Object.assign(status, { className: "notice " + tone, textContent: text, hidden: !text });
  if (text) (tone === "bad" ? find(".actions") : status).scrollIntoView({ block: "nearest" });
  if (text) status.scrollIntoView({ block: "nearest" });
}

function readOptions() {
  const parse = { number: Number, lines: (text) => text.match(/\d+/g)?.map(Number) ?? [], texts: (text) => text.split("\n").filter(Boolean) };
  const filled = controls.filter(({ value }) => value !== "");
  return Object.fromEntries(filled.map(({ id, value, dataset }) => [id, (parse[dataset.kind] ?? String)(value)]));
}

function showOptions(options) {
  for (const each of controls) each.value = [options[each.id] ?? []].flat().join(each.dataset.kind === "texts" ? "\n" : ", ");
}

/** Offers the options that would settle a refusal or a warning, in the words of their controls. */
function suggest(options) {
  suggested = options;
  const current = readOptions();
  const changed = controls.filter(({ id }) => options?.[id] !== undefined && String(options[id]) !== String(current[id]));
  const shown = (each) => [...(each.options ?? [])].find(({ value }) => value === options[each.id])?.text ?? [options[each.id]].flat().slice(0, 10).join(", ");
  const words = changed.map((each) => (each.id === "header" && options.header === 0 ? "no line of column names" : each.labels[0].textContent + ": " + shown(each)));
  Object.assign(apply, { hidden: words.length === 0, textContent: "Read it with “" + words.join("; ") + "”" });
}

function showReport(text) {
  const page = new DOMParser().parseFromString(text, "text/html");
  document.title = page.title;
  find("#report").replaceChildren(...page.querySelector("main").children);
  const { read, suggested } = find("#report .good").dataset;
  showOptions(JSON.parse(read));
  suggest(suggested ? JSON.parse(suggested) : undefined);
  find("#sending").hidden = find("#upload").hidden = true;
  again.hidden = false;
  say("", "");
  scrollTo(0, 0);
}

function showRefusal({ code, message, hint, advice, suggested_read }) {
  const isKept = code === "invalid_table" || code === "invalid_dataset_md";
  if (isKept) again.hidden = false;
  if (isKept && !find("#report .good")) find("#sending").hidden = find("#upload").hidden = false;
  suggest(suggested_read);
  const unchanged = find("#report .good") ? " The stored table is unchanged." : "";
  say("bad", message + " " + (ADVICE[code] ?? advice ?? hint).replace("keep_rows", "“Lines to keep”") + unchanged);
}

/** Resolves to the page or the JSON that came back, or to nothing if the answer was lost. */
function ask(method, path, query, body) {
  const request = new XMLHttpRequest();
  request.open(method, location.pathname + path + "?" + new URLSearchParams(query));
  request.setRequestHeader("accept", "text/html");
  request.timeout = body ? 0 : 20_000;
  if (body?.has("train")) {
    request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { hidden: false, value: loaded / total });
    request.upload.onload = () => say("", "Reading the table…");
  }
  request.send(body);
  return new Promise((resolve) => (request.onloadend = resolve)).then(() => {
    bar.hidden = true;
    if (request.status === 200) return { page: request.responseText };
    const answer = request.getResponseHeader("content-type")?.includes("json") ? JSON.parse(request.responseText) : undefined;
    return answer?.code === "interrupted" ? undefined : answer;
  });
}

/** Asks what became of the file until that is settled. */
async function follow(first, query) {
  // A file whose answer was lost may still be on its way in, so one "not arrived" proves nothing.
  let checksLeft = 3;
  for (let answer = first; ; answer = await ask("GET", "/state", query)) {
    if (answer?.page) return showReport(answer.page);
    if (answer?.status === "error" && (answer === first || answer.code !== "unknown_upload" || --checksLeft === 0)) return showRefusal(answer);
    if (answer?.status === "pending") say("warn", "The file has arrived, but the computer that reads it is offline. It will be read when that is back, even if you close this page.");
    else if (answer?.status === "running") say("", "The file has arrived and is still being read. This page will show the result.");
    else say("warn", "The connection was lost. Checking whether the file arrived…");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function whileBusy(work) {
  const setBusy = (value) => form.querySelectorAll("button").forEach((button) => (button.disabled = isBusy = value));
  setBusy(true);
  await work().finally(() => setBusy(false));
}

/** With no file, the one that was sent is read again. */
function send(train) {
  const body = new FormData();
  if (find("#notes").value) body.append("dataset_md", new Blob([find("#notes").value]));
  body.append("read", JSON.stringify(readOptions()));
  if (train) body.append("train", train);
  const attempt = String(Math.random()).slice(2);
  apply.hidden = true;
  say("", train ? "Uploading…" : "Reading the table…");
  const query = { attempt, ...(train ? { name: find("#name").value } : { reread: "" }) };
  return whileBusy(async () => follow(await ask("POST", "", query, body), { attempt }));
}

function choose(chosen) {
  // Line numbers belong to the file that they were given for.
  if (file) showOptions({ ...readOptions(), drop_rows: [], keep_rows: [], last_row: [] });
  file = chosen;
  find("#chosen").textContent = file.name;
  apply.hidden = again.hidden = true;
  say("", "");
}

picker.addEventListener("change", () => {
  if (picker.files[0]) choose(picker.files[0]);
  // Otherwise choosing the same file again, once it is mended, would go unnoticed.
  picker.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type !== "drop" || isBusy || find("#sending").hidden) return;
    if (event.dataTransfer.files.length === 1) choose(event.dataTransfer.files[0]);
    else say("bad", "Drop one file: the training rows.");
  });
}
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isBusy) return;
  if (find("#sending").hidden) return send();
  if (!file) return say("bad", "Choose a file first.");
  if (file.size > Number(form.dataset.mostBytes)) return say("bad", "The file is over the limit of " + form.dataset.limit + ". " + ADVICE.too_large);
  // A browser will not read a file that has been saved since it was chosen.
  const isReadable = await file.slice(0, 1).arrayBuffer().then(() => true, () => false);
  if (isReadable) return send(file);
  say("bad", "The file has changed since you chose it, so nothing was sent. Choose it again.");
});
again.addEventListener("click", () => form.reportValidity() && send());
apply.addEventListener("click", () => {
  showOptions(suggested);
  send();
});
if (form.dataset.used) {
  say("", "This link has been used. Looking for its file…");
  whileBusy(async () => follow(await ask("GET", "/state", {}), {}));
}
`;

// get_run inside a chat, as an MCP App: a shell that the host loads once, and that fills itself from the tool's result.
import { html } from "hono/html";
import { PRODUCT } from "../protocol/product.ts";
import type { Page } from "./layout.ts";
import { REPORT_STYLES } from "./report-parts.ts";

export const REPORT_URI_TEMPLATE = "fermiac://runs/{run_id}/report";

const MOST_ROWS = 10;

const SCRIPT = `
const main = document.querySelector("main");
const waiting = new Map();
let asked = {};
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const request = (method, params) =>
  new Promise((resolve, reject) => {
    const id = waiting.size + 1;
    waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
    send({ id, method, params });
  });
const setTheme = ({ theme }) => theme && (document.documentElement.style.colorScheme = theme);

// The host's own connection also reaches a server on localhost, which this frame cannot.
async function readReport({ run_id, report_url }) {
  if (!(await host).hostCapabilities.serverResources) return (await fetch(report_url)).text();
  const { contents } = await request("resources/read", { uri: "${REPORT_URI_TEMPLATE}".replace("{run_id}", run_id) });
  return contents[0].text;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function table({ expressions, param_summary = {}, prob = 0.9 }) {
  const wantsVariables = !expressions || asked.variables?.length > 0;
  const cells = [...Object.entries(expressions ?? {}), ...(wantsVariables ? Object.entries(param_summary) : [])];
  if (cells.length === 0) return [];
  const row = (tag, name, ...numbers) =>
    element("tr", "", element(tag, "", ...name), ...numbers.map((number) => element(tag, "number", number ?? "")));
  const tails = [50 - 50 * prob, 50 + 50 * prob].map((percent) => Number(percent.toPrecision(6)) + "%");
  const rows = cells.slice(0, ${MOST_ROWS}).map(([name, cell]) => {
    const inputs = Object.entries(cell.inputs ?? {}).map((pair) => pair.join(" "));
    const label = element("bdi", "muted", [...inputs, cell.label ?? []].flat().join(", "));
    return row("td", [name, " ", label], cell.mean, cell.lower ?? cell.q5, cell.upper ?? cell.q95, ...(expressions ? [cell.p_positive] : []));
  });
  const head = element("thead", "", row("th", ["Quantity"], "Mean", ...tails, ...(expressions ? ["P(> 0)"] : [])));
  const more = cells.length - rows.length;
  return [element("table", "numbers", head, element("tbody", "", ...rows)), more > 0 ? element("p", "muted", more + " more are not shown here.") : ""];
}

// The numbers are those of the call. Only the verdict comes from the report, which knows of later checks and runs.
async function show({ structuredContent: result = {} }) {
  if (!result.report_url) return main.replaceChildren(element("p", "", result.message ?? "There is no report yet."));
  const page = new DOMParser().parseFromString(await readReport(result).catch(() => ""), "text/html");
  const verdict = page.querySelector("[role=status]") ?? (result.converged === false ? element("p", "notice bad", "Did not converge.") : "");
  const link = Object.assign(element("a", "button", "Open the full report"), { href: result.report_url });
  main.replaceChildren(verdict, ...table(result), element("p", "actions", link));
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (!data.method) waiting.get(data.id)?.(data);
  else if (data.method === "ui/notifications/tool-input") asked = data.params.arguments ?? {};
  else if (data.method === "ui/notifications/tool-result") show(data.params);
  else if (data.method === "ui/notifications/host-context-changed") setTheme(data.params);
  else if (data.id !== undefined) send({ id: data.id, result: {} });
});
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  request("ui/open-link", { url: link.href });
});

const host = request("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: ${JSON.stringify(PRODUCT)},
  appCapabilities: {},
});
setTheme((await host).hostContext);
send({ method: "ui/notifications/initialized", params: {} });
new ResizeObserver(() => {
  const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}).observe(document.body);
`;

export const reportApp = (): Page => ({
  title: "Report",
  body: html`<p class="muted">Loading the report…</p>`,
  script: SCRIPT,
  styles: `${REPORT_STYLES} body > header { display: none; } main { padding-bottom: 0.1rem; }`,
});

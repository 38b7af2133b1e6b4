// The report as an MCP App: a shell that a chat host loads once, and that fills itself from a tool's result.
import { html } from "hono/html";
import { PRODUCT } from "../protocol/product.ts";
import type { Page } from "./layout.ts";
import { REPORT_STYLES } from "./report-parts.ts";

export const REPORT_URI_TEMPLATE = "fermiac://runs/{run_id}/report";

const SCRIPT = `
const main = document.querySelector("main");
const waiting = new Map();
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

async function show({ structuredContent: result = {} }) {
  if (!result.report_url) return main.replaceChildren(result.message ?? "There is no report yet.");
  try {
    const page = new DOMParser().parseFromString(await readReport(result), "text/html");
    main.replaceChildren(...page.querySelector("main").childNodes);
  } catch {
    main.replaceChildren(Object.assign(document.createElement("a"), { href: result.report_url, text: "Open the report" }));
  }
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (!data.method) waiting.get(data.id)?.(data);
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
  styles: `${REPORT_STYLES} body > header { display: none; } main { padding-bottom: 1rem; }`,
});

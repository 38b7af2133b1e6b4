// A user's first page, and how to connect an app.
import { html } from "hono/html";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import { formatBytes } from "../../protocol/limits.ts";
import { formatDuration } from "../../protocol/sizes.ts";
import type { Usage } from "../../protocol/usage.ts";
import { count, type Markup, type Page } from "../layout.ts";
import { keyFigure } from "../report-parts.ts";
import { heading, sizeText } from "./frame.ts";
import { type Row, rowList, searchForm } from "./list.ts";

export function connectSteps(origin: string): Markup {
  const url = `${origin}/mcp`;
  const configuration = {
    mcpServers: { fermiac: { type: "http", url, headers: { Authorization: "Bearer YOUR_KEY" } } },
  };
  const needsHttps = html`<p class="notice warn">ChatGPT and Claude connect from the internet, so they need a public HTTPS
address, which this is not. Whoever runs this server can deploy it or put it behind a tunnel.</p>`;
  return html`<p>You work with Fermiac through an assistant. Give your app this address, and type your key when Fermiac's page opens.</p>
<pre class="copy">${url}</pre>
${!origin.startsWith("https:") && needsHttps}
<dl class="card">
<dt>ChatGPT</dt><dd>Under Plugins, choose <strong>Add custom MCP server</strong>, with that address and OAuth. It may need developer mode.</dd>
<dt>Claude</dt><dd>Under Customize → Connectors, choose <strong>Add custom connector</strong>, with that address.</dd>
<dt>Claude Code</dt><dd><code class="copy">claude mcp add --transport http fermiac ${url}</code></dd>
<dt>Cursor and others</dt><dd><code class="copy">${JSON.stringify(configuration)}</code></dd>
</dl>
<p>Then ask it something like “Fit a regression to benchmarks/regression_1d and check it”, or
<a href="${HOME_PATHS.upload()}">upload a table of your own</a>.</p>`;
}

export function usageFigures(usage: Usage): Markup {
  const { storage_bytes, memory_bytes, cores } = usage.limits;
  const computeLimits = [
    memory_bytes && `${formatBytes(memory_bytes)} of memory`,
    cores && count(cores, "core"),
  ].filter(Boolean);
  const isFull = storage_bytes !== null && usage.storage_bytes > storage_bytes;
  return html`${isFull && html`<p class="notice bad">Over the storage limit. No new upload or fit is accepted until something is deleted.</p>`}
<div class="totals">
${keyFigure("Storage", formatBytes(usage.storage_bytes), storage_bytes ? `of ${formatBytes(storage_bytes)}` : "no limit")}
${keyFigure("Uploads", usage.datasets.toLocaleString("en"), sizeText(usage.upload_bytes))}
${keyFigure("Runs", usage.runs.toLocaleString("en"), sizeText(usage.run_bytes))}
${keyFigure("Workspace files", formatBytes(usage.workspace_bytes), "with packages")}
${keyFigure("Compute time", formatDuration(usage.compute_seconds), computeLimits.length > 0 ? `up to ${computeLimits.join(", ")}` : "in all")}
</div>`;
}

export interface Section {
  title: string;
  href: string;
  /** The first few. */
  rows: Row[];
}

export interface Overview {
  usage: Usage;
  sections: Section[];
  query: string;
  origin: string;
  isNodeOnline: boolean;
  /** They have stored nothing and connected nothing. */
  isNew: boolean;
}

export function overviewPage({ usage, sections, query, origin, isNodeOnline, isNew }: Overview): Page {
  const lists = sections
    .filter(({ rows }) => rows.length > 0)
    .map(
      ({ title, href, rows }) =>
        html`<div class="heading"><h2>${title}</h2><a href="${href}">All ${query && "matching "}${title.toLowerCase()}</a></div>${rowList(rows, "")}`,
    );
  const title = isNew ? "Welcome to Fermiac" : "Overview";
  const body = html`${heading(title, [{ label: "Upload a dataset", href: HOME_PATHS.upload(), tone: "primary" }])}
${!isNodeOnline && html`<p class="notice warn">No computer is connected to this server, so nothing can run now. You can still read, download and delete datasets and runs.</p>`}
${isNew && !query ? connectSteps(origin) : html`${!query && usageFigures(usage)}${searchForm("Search names and notes", query)}`}
${lists.length === 0 && query ? rowList([], `Nothing matches “${query}”.`) : lists}`;
  return { title, body };
}

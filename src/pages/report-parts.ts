// What a report, a write-up and a history have in common.

import { html } from "hono/html";
import { cutText } from "../protocol/limits.ts";
import type { Statistic } from "../protocol/statistics.ts";
import type { Markup, Tone } from "./layout.ts";

export const REPORT_STYLES = `
.plot { display: block; width: 100%; overflow: visible; font-size: 11px; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)); gap: 0.75rem; align-items: start; }
.charts.pairs { grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); }
figure.card { margin: 0; padding: 0.75rem 1rem; }
figure.card figcaption { color: var(--text); font-weight: 600; }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem; }
.grid { grid-template-columns: repeat(auto-fit, minmax(min(8.5rem, 100%), 1fr)); }
.grid .card { padding: 0.7rem 0.9rem; }
.figure { display: block; font-size: 1.35rem; font-weight: 620; font-variant-numeric: tabular-nums; }
.card.bad { border-color: var(--bad); }
.card.bad .figure { color: var(--bad); }
figcaption small { font-weight: 400; }
.check img { display: block; background: #fff; border-radius: 6px; }
.history .run { white-space: nowrap; }
.history details { margin: 0; white-space: normal; }
.history pre { white-space: pre-wrap; }
.numbers td:first-child { overflow-wrap: anywhere; }
td.text { overflow-wrap: anywhere; }
.legend span { margin-right: 0.75rem; white-space: nowrap; }
.text { white-space: pre-wrap; }
details { margin-top: 1rem; }
.on-phones { display: none; }
@media (min-width: 56rem) { .pairs .plot { font-size: 9px; } }
@media (max-width: 40rem) {
  .on-phones { display: block; }
  .off-phones, .history thead { display: none; }
  .history tr { display: grid; grid-template-columns: auto 1fr auto; border-bottom: 1px solid var(--line); }
  .history td { border: none; padding-inline: 0.3rem; }
  .history .run { white-space: normal; }
  .history .text, .history .gap { grid-column: 2 / -1; padding-top: 0; text-align: left; }
  .history .gap:empty, .history .gap br { display: none; }
  .history .gap { white-space: normal; }
  .history .gap::before { content: "From the best: "; color: var(--muted); }
  .numbers { font-size: 0.82rem; }
  .numbers tr { display: flex; flex-wrap: wrap; padding: 0.35rem 0; border-bottom: 1px solid var(--line); }
  .numbers :is(th, td) { flex: 1 1 0; padding: 0.1rem 0.25rem; border: none; }
  .numbers thead th { white-space: normal; align-self: end; }
  .numbers td:first-child { flex-basis: 100%; font-weight: 560; }
  .numbers th:first-child { display: none; }
  .check ul, .remarks { padding-left: 1.2rem; }
}
`;

export const fixed = (value: Statistic | null | undefined, decimals: number): string =>
  typeof value === "number" ? value.toFixed(decimals) : (value ?? "–");

export const signed = (value: number, decimals: number): string => (value > 0 ? "+" : "") + fixed(value, decimals);

export const RUN_KINDS = { sample: "Fit", evaluation: "Evaluation", prediction: "Prediction" };

/** A cell such as `alpha[2]`, with the level that its index stands for. */
export const cellName = (name: string, label?: string): Markup =>
  html`${name}${label && html` <bdi class="muted">${label}</bdi>`}`;

export const cut = (text: string, most: number): string => cutText(text, most, "… (cut)");

export const shownTime = (iso: string): string => `${iso.slice(0, 16).replace("T", " ")} UTC`;

export const keyFigure = (label: string, value: string, detail = "", tone?: Tone): Markup =>
  html`<div class="card ${tone}"><small>${label}</small><span class="figure">${value}</span><small>${detail}</small></div>`;

/** The first column names the row, and the others hold numbers. On a phone the name has a line of its own. */
export const numberTable = ([first, ...headings]: string[], rows: (string | number | Markup)[][]): Markup =>
  html`<div class="scroll"><table class="numbers">
<thead><tr><th>${first}</th>${headings.map((heading) => html`<th class="number">${heading}</th>`)}</tr></thead>
<tbody>${rows.map(
    ([name, ...cells]) => html`<tr><td>${name}</td>${cells.map((cell) => html`<td class="number">${cell}</td>`)}</tr>`,
  )}</tbody></table></div>`;

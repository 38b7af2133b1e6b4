// Charts as SVG text, so that a page needs no script. Import this lazily: the libraries are large.
import * as Plot from "@observablehq/plot";
import { html, raw } from "hono/html";
import { parseHTML } from "linkedom/worker";
import type { Score } from "../hub/tables/evaluations.ts";
import type { Traces } from "../protocol/statistics.ts";
import type { Markup } from "./layout.ts";

/** Fits a phone; charts lie side by side on anything wider. */
const WIDTH = 340;
const ACCENT = "var(--accent)";
const MUTED = "var(--muted)";
const CHAIN_COLOURS = ["#4c78dd", "#e69f00", "#2aa876", "#d95f8d", "#56b4e9", "#9d6fd8", "#d55e00", "#8d929b"];

const { document } = parseHTML("<html></html>");

function tickFormat(value: number): string {
  const rounded = Number(value.toPrecision(12));
  const [plain, exponential] = [String(rounded), rounded.toExponential()];
  return plain.length <= Math.max(6, exponential.length) ? plain : exponential;
}

/** Values that are close together and far from zero need long labels. */
function hasLongLabels(values: number[]): boolean {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return high > low && Math.abs(high) > 1e4 * (high - low);
}

function chart(label: string, options: Plot.PlotOptions): Markup {
  const svg = Plot.plot({ document, width: WIDTH, className: "plot", ...options });
  // The page's policy allows only its own style sheet.
  svg.querySelector("style")?.remove();
  return html`<div role="img" aria-label="${label}">${raw(svg.outerHTML)}</div>`;
}

export interface Interval {
  name: string;
  /** What stands beside it on the axis. Empty for a scalar. */
  label: string;
  q5: number;
  q50: number;
  q95: number;
}

const LABEL_CHARACTERS = 24;
const CHARACTER_WIDTH = 6;

/** Cuts the middle out of a long label, since names often differ only at their ends. */
function shortened(label: string): string {
  const characters = [...label.replace(/\s+/g, " ")];
  const half = LABEL_CHARACTERS / 2;
  if (characters.length > LABEL_CHARACTERS) characters.splice(half - 1, characters.length - 2 * half + 1, "…");
  return characters.join("");
}

export function intervalChart(variable: string, intervals: Interval[]): Markup {
  const labels = new Map(intervals.map(({ name, label }) => [name, shortened(label)]));
  const longest = Math.max(...Array.from(labels.values(), ({ length }) => length));
  const ends = intervals.flatMap(({ q5, q95 }) => [q5, q95]);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const ticks = low === high ? [low] : hasLongLabels(ends) || longest > 14 ? 2 : 4;
  return chart(`The median and 90% interval of ${variable}`, {
    width: 290,
    height: 34 + 17 * intervals.length,
    marginTop: 6,
    marginBottom: 26,
    marginLeft: 16 + CHARACTER_WIDTH * longest,
    x: { ticks, tickFormat, grid: true, nice: true, label: null },
    y: {
      domain: [...labels.keys()],
      tickFormat: (name: string) => labels.get(name),
      axis: longest > 0 ? "left" : null,
      tickSize: 0,
      tickPadding: 8,
      label: null,
    },
    marks: [
      // On an axis of one value, a rule would be drawn across the whole chart.
      low < high && Plot.ruleY(intervals, { y: "name", x1: "q5", x2: "q95", stroke: ACCENT, strokeWidth: 2 }),
      Plot.dot(intervals, { y: "name", x: "q50", fill: ACCENT, r: 3.5 }),
    ].filter((mark) => mark !== false),
  });
}

const chainColour = (chain: number): string => CHAIN_COLOURS[chain % CHAIN_COLOURS.length] ?? ACCENT;

export const chainLegend = (chains: number): Markup[] =>
  Array.from(
    { length: chains },
    (_, chain) =>
      html`<span><svg width="10" height="10"><circle cx="5" cy="5" r="5" fill="${chainColour(chain)}"/></svg> chain ${chain + 1}</span> `,
  );

type Cell = Traces["cells"][number];
const CHAIN_CHART = { height: 130, marginTop: 8, marginBottom: 34, marginLeft: 52 };

export function traceChart({ name, draws }: Cell, step: number): Markup {
  const x = (_: number, index: number) => index * step + 1;
  return chart(`The trace of ${name} in each chain`, {
    ...CHAIN_CHART,
    ...(hasLongLabels(draws.flat()) && { marginLeft: 90 }),
    x: { ticks: 4, tickFormat, label: "draw", labelArrow: "none" },
    y: { ticks: 3, tickFormat, label: null },
    marks: draws.map((values, chain) =>
      Plot.lineY(values, { x, stroke: chainColour(chain), strokeWidth: 0.7, strokeOpacity: 0.85 }),
    ),
  });
}

export function rankChart({ name, ranks }: Cell): Markup {
  const counts = ranks.flat();
  const even = counts.reduce((sum, count) => sum + count, 0) / counts.length;
  return chart(`The ranks of ${name} in each chain`, {
    ...CHAIN_CHART,
    x: { ticks: 4, tickFormat: "%", label: "rank among all draws", labelArrow: "none" },
    y: { ticks: 3, tickFormat, domain: [0, Math.max(2 * even, ...counts)], label: null },
    marks: [
      Plot.ruleY([even], { stroke: MUTED, strokeDasharray: "3 3" }),
      ...ranks.map((bins, chain) =>
        Plot.lineY([...bins, bins.at(-1)], {
          x: (_, bin) => bin / bins.length,
          curve: "step-after",
          stroke: chainColour(chain),
          strokeWidth: 1.2,
        }),
      ),
    ],
  });
}

/**
 * The highest score that the chart shows. Scores far above the rest are pinned to the top edge, or they would flatten
 * the others.
 */
function ceilingOf(points: Score[]): number {
  const tops = points.map(({ nlpd, se }) => nlpd + se).sort((a, b) => a - b);
  const bottom = Math.min(...points.map(({ nlpd, se }) => nlpd - se));
  const typical = tops[Math.floor((tops.length - 1) / 2)] ?? bottom;
  return tops.findLast((top) => top <= bottom + 6 * (typical - bottom)) ?? typical;
}

export function scoreChart(points: Score[], width: number): Markup {
  const ceiling = ceilingOf(points);
  const shown = points.filter(({ nlpd }) => nlpd <= ceiling);
  const tone = ({ counts }: Score) => (counts ? ACCENT : MUTED);
  const [first = 0, last = 0] = [points[0]?.iter, points.at(-1)?.iter];
  let best = Number.POSITIVE_INFINITY;
  const bestSoFar = shown.flatMap(({ iter, nlpd, counts }) => {
    if (counts) best = Math.min(best, nlpd);
    return Number.isFinite(best) ? [[iter, best]] : [];
  });
  return chart("Held-out NLPD with its standard error, by iteration", {
    width,
    height: 280,
    marginLeft: 48,
    marginTop: 32,
    marginBottom: 36,
    x: {
      domain: [first - 0.5, last + 0.5],
      ticks: Math.min(last - first + 1, width / 60),
      tickFormat: (iter: number) => (Number.isInteger(iter) ? String(iter) : ""),
      label: "iteration",
      labelArrow: "none",
    },
    y: { grid: true, nice: true, ticks: 5, tickFormat, label: "NLPD (lower is better)", labelArrow: "none" },
    color: { type: "identity" },
    marks: [
      Plot.line(bestSoFar, { curve: "step-after", stroke: "var(--good)" }),
      Plot.ruleX(shown, {
        x: "iter",
        y1: ({ nlpd, se }) => nlpd - se,
        y2: ({ nlpd, se }) => Math.min(nlpd + se, ceiling),
        stroke: tone,
      }),
      Plot.dot(shown, { x: "iter", y: "nlpd", r: 4, stroke: tone, fill: (p) => (p.counts ? ACCENT : "var(--page)") }),
      Plot.dot(
        points.filter(({ nlpd }) => nlpd > ceiling),
        { x: "iter", frameAnchor: "top", symbol: "triangle", r: 4, fill: tone },
      ),
    ],
  });
}

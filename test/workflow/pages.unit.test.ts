import * as fc from "fast-check";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { historyPage } from "../../src/pages/history.ts";
import { renderMarkdown } from "../../src/pages/markdown.ts";
import { estimates } from "../../src/pages/report-estimates.ts";
import { judge } from "../../src/pages/report-verdict.ts";
import { writeUpPage } from "../../src/pages/write-up.ts";
import { instructions } from "../../src/tools/instructions.ts";
import { prompts } from "../../src/tools/workflow/prompts.ts";

const parse = (markup) => parseHTML(`<html><body>${markup}</body></html>`).document.body;
const cell = (q50, width = 1) => ({ mean: q50, sd: width, q5: q50 - width, q50, q95: q50 + width });
const runWith = (statistics, more = {}) => ({
  statistics: { converged: true, sampler_diagnostics: { flags: [] }, ...statistics },
  withheld: [],
  config: { method: "nuts" },
  ...more,
});

test("every variable of a summary is drawn, or named as left out", () => {
  const scalars = Array.from({ length: 29 }, (_, at) => [`s${at}`, cell(at)]);
  const effects = Array.from({ length: 40 }, (_, at) => [`u[${at + 1}]`, { ...cell(at), label: `pond <${at}>` }]);
  const param_summary = { ...Object.fromEntries([...scalars, ...effects]), odd: { ...cell(0), q95: "Infinity" } };
  const page = parse(estimates(runWith({ param_summary, param_summary_omitted: { u: 458, z: 498 } })));
  expect(page.querySelectorAll("figure")).toHaveLength(30);
  expect(page.querySelectorAll("circle")).toHaveLength(69);
  expect(page.querySelector("p").textContent).toMatch(/u \(458 of 498\), z \(498 of 498\).*not finite: odd/);
  expect([...page.querySelectorAll("svg text")].map((text) => text.textContent)).toContain("pond <39>");
  expect(page.querySelector("tbody").textContent).toContain("u[40] pond <39>");
});

test.each([0, 3.25, -1e6])("the constant %f is a dot at its value, with no interval", (value) => {
  const chart = parse(estimates(runWith({ param_summary: { c: cell(value, 0) } }))).querySelector("svg");
  expect([chart.querySelectorAll("circle").length, chart.querySelector("[aria-label=rule]")]).toEqual([1, null]);
  expect(Number(chart.querySelector("text").textContent)).toBe(value);
});

test("only a checked run that is still the best is green", () => {
  const [passed, failed] = ["passed", "failed"].map((verdict) => ({ kind: "predictions", verdict }));
  const toneOf = (checks, isBest = true) => judge({ run: runWith({}), checks, standing: { isBest } }).tone;
  expect([toneOf([passed]), toneOf([]), toneOf([passed], false)]).toEqual(["good", "plain", "plain"]);
  expect([toneOf([passed, failed]), toneOf([passed, { ...failed, kind: "priors" }])]).toEqual(["bad", "bad"]);
});

test.each([150, 1000])("the best so far runs through all of a history of %i", (total) => {
  const scores = Array.from({ length: total }, (_, at) => ({
    iter: at + 1,
    nlpd: at ? 1.1 : 1,
    se: 0.1,
    counts: true,
  }));
  const entries = scores.slice(-100).map((score) => ({ ...score, notes: "", rationale: "", place: "main" }));
  const chart = parse(historyPage({ dataset: "d", total, entries, scores }).body).querySelector("svg");
  const heights = [
    ...chart
      .querySelector("[aria-label=line] path")
      .getAttribute("d")
      .matchAll(/,([\d.]+)/g),
  ];
  const first = Number(chart.querySelector("circle").getAttribute("cy"));
  expect(heights.length).toBeGreaterThan(100);
  for (const [, height] of heights) expect(Number(height)).toBeCloseTo(first, 1);
});

test("no Markdown makes markup that runs or loads anything", async () => {
  const pieces = [
    ...[
      "<script>",
      "<img src=x onerror=a>",
      "<a href=",
      '"',
      "'",
      "[",
      "]",
      "(",
      ")",
      "![",
      "`",
      "```",
      "\n",
      " ",
      "<",
      ">",
    ],
    ...["javascript:a", "JaVa&#115;cript:a", "data:text/html,a", "https://example.org/a", "//example.org", "[a]: "],
    ...["|a|b|\n|-:|:-:|\n", "# ", "[a](", "![a](", "&lt;"],
  ];
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (chosen) => {
      for (const element of parse(renderMarkdown(chosen.join(""), "", [])).querySelectorAll("*")) {
        expect(element.localName).toMatch(/^(p|a|h2|pre|code|div|span|blockquote|table|thead|tbody|t[rhd]|ul|li|br)$/);
        for (const { name, value } of element.attributes)
          expect(`${name} ${value}`).toMatch(/^(class |title |href (https:\/\/|$))/);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a write-up says above its text which runs are gone", () => {
  const runs = [
    { runId: "a".repeat(12), state: "withdrawn", reason: "It was wrong.", replacedBy: "c".repeat(12) },
    { runId: "b".repeat(12), state: "deleted" },
  ];
  const view = { title: "T", markdown: "# T\nText", images: [], created_at: "", runs, comparisons: [], url: "" };
  expect(parse(writeUpPage(view, "file").body).textContent).toMatch(
    /Run 1 has since been withdrawn.*Run 2 has since been deleted.*\sText\s.*made again as run c{12}.*b{12} has been deleted/s,
  );
});

test("the instructions give the whole workflow in order, and nothing of Stan when it is off", () => {
  const steps =
    "upload_dataset priors fit_and_evaluate check_predictions check_priors compare_runs effects write_report";
  for (const text of [instructions(true), prompts(true).at(-1).text({})])
    expect(text).toMatch(new RegExp(steps.replaceAll(" ", ".*"), "s"));
  expect(instructions(true).length).toBeLessThanOrEqual(2048);
  const withoutStan = instructions(false) + prompts(false).map((prompt) => JSON.stringify(prompt) + prompt.text({}));
  expect(withoutStan).not.toMatch(/\bstan\b|bayes|_runs?\b|fit_and|check_|sample/i);
});

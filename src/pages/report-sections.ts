// The parts of a run's report that a write-up shows too.
import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import type { AttemptRecord } from "../protocol/stan-config.ts";
import { describeValidation, UNITS, type Validation } from "../protocol/validation.ts";
import type { RunView } from "../tools/workflow/views.ts";
import { badge, type Markup, type Tone } from "./layout.ts";
import { cut, fixed, numberTable, shownTime } from "./report-parts.ts";

const NOTE_CHARACTERS = 5000;

const CHECK_BADGES: Record<RunView["checks"][number]["verdict"], [Tone, string]> = {
  passed: ["good", "passed"],
  failed: ["bad", "failed"],
  inconclusive: ["warn", "inconclusive"],
};

/** Failures come first. */
export const checkList = (checks: RunView["checks"]): Markup =>
  html`<div class="stack">${checks
    .toSorted((a, b) => Number(b.verdict === "failed") - Number(a.verdict === "failed"))
    .map(
      ({ title, verdict, message, findings, plot, checked_at }) =>
        html`<figure class="card check"><figcaption>${title} ${badge(...CHECK_BADGES[verdict])} <small>${shownTime(checked_at)}</small></figcaption>
${(verdict !== "failed" || findings.length === 0) && html`<p>${message}</p>`}
${findings.length > 0 && html`<ul>${findings.map((finding) => html`<li>${finding}</li>`)}</ul>`}
${plot && html`<img src="data:image/png;base64,${plot}" alt="The plot of: ${title}">`}</figure>`,
    )}</div>`;

export function folds(validation: Validation): Markup {
  const rows = validation.folds.map(({ n_test, nlpd, converged, problem }, at) => [
    html`Fold ${at + 1}${problem && html`<br><small>${problem}</small>`}`,
    n_test,
    fixed(nlpd, 4),
    nlpd === null
      ? badge("bad", "failed")
      : converged === null
        ? "not checked"
        : converged
          ? "yes"
          : badge("bad", "no"),
  ]);
  return html`<p class="muted">${describeValidation(validation)}. The standard error is over ${validation.n_units} ${UNITS[validation.scheme]}.
The estimates are from the fit to all rows.</p>
${numberTable(["Fold", "Held-out rows", "NLPD", "Converged"], rows)}`;
}

const pairs = (record: object): string =>
  Object.entries(record)
    .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");

const definitions = (facts: Record<string, string | undefined>): Markup =>
  html`<dl>${Object.entries(facts).map(
    ([term, text]) => text && html`<dt>${term}</dt><dd class="text">${cut(text, NOTE_CHARACTERS)}</dd>`,
  )}</dl>`;

export const notesOf = ({ notes, rationale }: RunRecord): Markup | undefined =>
  notes || rationale ? definitions({ Notes: notes, Rationale: rationale }) : undefined;

const ENGINE_CHECKS: Record<NonNullable<RunRecord["engine_check"]>, string> = {
  pending: "Pending: these numbers have yet to be checked against the compiled program.",
  agreed: "Agreed with the compiled program.",
  disagreed: "Disagreed with the compiled program.",
  not_needed: "Not needed: the compiled program made this run.",
  not_checked: "These numbers could not be checked against the compiled program.",
};

const attemptLine = ({ sampler, settings, seconds, outcome }: AttemptRecord, at: number): string =>
  `${at + 1}. ${sampler}: ${outcome.replaceAll("_", " ")}, in ${seconds} s (${pairs(settings)})`;

export function provenance(run: RunRecord): Markup {
  const { seed, engine: _, ...settings } = run.config;
  const bound = Object.entries(run.bound_columns).map(([variable, columns]) => `${variable} ← ${columns}`);
  return definitions({
    Dataset: run.dataset ? `${run.dataset.name}, ${run.n_train} training rows` : "Given in the call",
    "Rows left out": run.n_dropped ? `${run.n_dropped}, for missing values` : undefined,
    "SHA-256 of the data": run.dataset?.sha256,
    "SHA-256 of the response": run.dataset ? undefined : run.response_digest,
    Columns: bound.join("; "),
    Seed: String(seed),
    "Settings asked for": pairs(settings),
    Sampler: run.sampler,
    Attempts: run.attempts?.map(attemptLine).join("\n"),
    Engine: `${run.engine}, ${run.runtime_sec} s`,
    "Engine check": run.engine_check && ENGINE_CHECKS[run.engine_check],
    Versions: pairs(run.versions),
  });
}

// The top of a report: how far the run can be trusted as of now, and its main figures.
import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import { foldTrouble } from "../protocol/validation.ts";
import type { RunView } from "../tools/workflow/views.ts";
import type { Markup, Tone } from "./layout.ts";
import { fixed, keyFigure } from "./report-parts.ts";

export interface Judgement {
  tone: Tone;
  headline: string;
  detail: string;
}

const judgement = (tone: Tone, headline: string, detail = ""): Judgement => ({ tone, headline, detail });

function caveatOf({ statistics, score, validation, density_check, config }: RunRecord): Judgement | undefined {
  if (statistics.converged === null) {
    const detail = `The ${config.method} method has no convergence check. Confirm it with NUTS.`;
    return judgement("warn", "An approximation.", detail);
  }
  const trouble = validation && foldTrouble(validation);
  if (trouble) return judgement("warn", "Converged, but the run is not ranked.", trouble);
  if (statistics.loo?.comparable === false) return judgement("warn", "Converged, but its LOO is not comparable.");
  if (score && density_check?.status !== "passed")
    return judgement("warn", "Converged, but the score is unchecked.", density_check?.reason);
  return statistics.sampler_diagnostics.flags.length > 0 ? judgement("warn", "Converged, with warnings.") : undefined;
}

/** Green only for a run that converged, passed a predictive check, failed none, and has not been beaten. */
export function judge({ run, checks, standing, hasParentFailed }: RunView): Judgement {
  if (run.statistics.converged === false)
    return judgement("bad", "Did not converge.", "Do not rely on these estimates yet.");
  const caveat = caveatOf(run);
  const failed = new Set(checks.flatMap(({ kind, verdict }) => (verdict === "failed" ? kind : [])));
  if (failed.size > 0 || hasParentFailed) {
    const findings = [
      failed.has("predictions") && "A predictive check found misfits.",
      failed.has("priors") && "A prior conflicts with the data.",
      hasParentFailed && "The fit that it came from failed a check.",
    ];
    const convergence = caveat
      ? `${caveat.headline} ${caveat.detail}`
      : "It converged, but that does not mean that it fits.";
    return judgement("bad", findings.filter(Boolean).join(" "), convergence);
  }
  const hasPassed = (wanted: string) => checks.some(({ kind, verdict }) => kind === wanted && verdict === "passed");
  const priors = hasPassed("priors") ? "no prior conflicts with the data" : "its priors have passed no check";
  const fit = hasPassed("predictions")
    ? `A predictive check found no misfit, and ${priors}.`
    : `That does not mean that the model fits${run.parent_run_id ? "" : ": its predictions have passed no check yet"}.`;
  if (caveat) return { ...caveat, detail: `${caveat.detail} ${run.statistics.converged ? fit : ""}`.trim() };
  const isGood = hasPassed("predictions") && standing?.isBest !== false;
  return judgement(isGood ? "good" : "plain", "Converged.", `The chains agree. ${fit}`);
}

function describeStanding({ isBest, difference, place, bestUrl }: NonNullable<RunView["standing"]>): Markup {
  const rows = place === "earlier data" ? "the same rows, which the dataset has since replaced" : "the same rows";
  if (isBest) return html`It has the best score so far among the runs scored on ${rows}.`;
  const margin =
    difference &&
    (difference.verdict === "worse" ? " The gap is beyond noise." : " The gap is within noise, so they are tied.");
  return html`It is not the best: ${bestUrl ? html`<a href="${bestUrl}">another run</a>` : "another run"} scores better on ${rows}.${margin}`;
}

function remarksOn({ run, standing }: RunView): (string | Markup)[] {
  const { statistics, warnings, attempts = [], engine_check, n_dropped } = run;
  const tries = attempts.map(({ sampler, outcome }) => `${sampler} (${outcome.replaceAll("_", " ")})`);
  const remarks = [
    standing && describeStanding(standing),
    ...statistics.sampler_diagnostics.flags,
    ...warnings,
    attempts.length > 1 && `Sampling took ${attempts.length} attempts: ${tries.join(", ")}.`,
    Boolean(n_dropped) && `Rows left out for missing values: ${n_dropped}.`,
    engine_check === "pending" &&
      "Its engine check is pending: the run is withdrawn if the compiled program disagrees.",
    engine_check === "not_checked" && "Its numbers could not be checked against the compiled program.",
  ];
  return remarks.filter((remark) => remark !== undefined && remark !== false);
}

function figures({ run: { score, validation, statistics }, standing }: RunView): (Markup | false | undefined)[] {
  const { loo, r_hat_max, ess_bulk_min, ess_tail_min, n_divergences } = statistics;
  const failing = (hasFailed: boolean) => (hasFailed ? "bad" : undefined);
  const leastEss = Math.max(400, 100 * statistics.sampler_diagnostics.per_chain.length);
  const rank = standing ? (standing.isBest ? ", the best" : ", not the best") : ", not ranked";
  return [
    score &&
      keyFigure(
        `${validation ? "Cross-validated" : "Held-out"} NLPD`,
        fixed(score.nlpd, 4),
        `± ${fixed(score.nlpd_se, 4)}${rank}`,
      ),
    loo &&
      keyFigure(
        "LOO ELPD",
        fixed(loo.elpd, 1),
        `± ${fixed(loo.se, 1)}, ${loo.n_high_k > 0 ? "unreliable" : `p_loo ${fixed(loo.p_loo, 1)}`}`,
        failing(loo.n_high_k > 0),
      ),
    r_hat_max !== null &&
      keyFigure("Largest R-hat", fixed(r_hat_max, 4), "should be ≤ 1.01", failing(!(Number(r_hat_max) <= 1.01))),
    ess_bulk_min !== null &&
      keyFigure(
        "Smallest bulk ESS",
        fixed(ess_bulk_min, 0),
        `tail ${fixed(ess_tail_min, 0)}; should be ≥ ${leastEss}`,
        failing(!(Math.min(Number(ess_bulk_min), Number(ess_tail_min)) >= leastEss)),
      ),
    n_divergences !== null &&
      keyFigure("Divergences", String(n_divergences), "should be 0", failing(n_divergences > 0)),
  ];
}

export function verdict(view: RunView): Markup {
  const { tone, headline, detail } = judge(view);
  const remarks = remarksOn(view);
  return html`<p class="notice ${tone}" role="status"><strong>${headline}</strong> ${detail}</p>
${remarks.length > 0 && html`<ul class="remarks">${remarks.map((remark) => html`<li>${remark}</li>`)}</ul>`}
<div class="grid">${figures(view)}</div>`;
}

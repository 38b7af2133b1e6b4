// The top of a report: whether the run can be trusted, and its main figures.
import { html } from "hono/html";
import type { RunRecord } from "../protocol/runs.ts";
import { foldTrouble } from "../protocol/validation.ts";
import type { Markup, Tone } from "./layout.ts";
import { fixed, keyFigure } from "./report-parts.ts";

function judge({ statistics, score, validation, density_check, config }: RunRecord): [Tone, string, string] {
  if (statistics.converged === false) return ["bad", "Did not converge.", "Do not rely on these estimates yet."];
  if (statistics.converged === null) {
    return ["warn", "An approximation.", `The ${config.method} method has no convergence check. Confirm it with NUTS.`];
  }
  const trouble = validation && foldTrouble(validation);
  if (trouble) return ["warn", "Converged, but the run is not ranked.", trouble];
  if (statistics.loo?.comparable === false) return ["warn", "Converged, but its LOO is not comparable.", ""];
  if (score && density_check?.status !== "passed") {
    return ["warn", "Converged, but the score is unchecked.", density_check?.reason ?? ""];
  }
  if (statistics.sampler_diagnostics.flags.length > 0) return ["warn", "Converged, with warnings.", ""];
  return ["good", "Converged.", `The chains agree${score ? ", and log_lik passed the density check" : ""}.`];
}

function figures({ score, validation, statistics, improved }: RunRecord): (Markup | false | undefined)[] {
  const { loo, r_hat_max, ess_bulk_min, ess_tail_min, n_divergences } = statistics;
  const improvement = improved ? ", a new best" : "";
  return [
    score &&
      keyFigure(
        `${validation ? "Cross-validated" : "Held-out"} NLPD`,
        fixed(score.nlpd, 4),
        `± ${fixed(score.nlpd_se, 4)}${improvement}`,
      ),
    loo && keyFigure("LOO ELPD", fixed(loo.elpd, 1), `± ${fixed(loo.se, 1)}, p_loo ${fixed(loo.p_loo, 1)}`),
    r_hat_max !== null && keyFigure("Largest R-hat", fixed(r_hat_max, 4), "should be ≤ 1.01"),
    ess_bulk_min !== null && keyFigure("Smallest bulk ESS", fixed(ess_bulk_min, 0), `tail ${fixed(ess_tail_min, 0)}`),
    n_divergences !== null && keyFigure("Divergences", String(n_divergences), "should be 0"),
  ];
}

export function verdict(run: RunRecord): Markup {
  const [tone, headline, detail] = judge(run);
  const remarks = [...run.statistics.sampler_diagnostics.flags, ...run.warnings];
  return html`<p class="notice ${tone}" role="status"><strong>${headline}</strong> ${detail}</p>
${remarks.length > 0 && html`<ul>${remarks.map((remark) => html`<li>${remark}</li>`)}</ul>`}
<div class="grid">${figures(run)}</div>`;
}

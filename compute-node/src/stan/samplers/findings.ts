// What the samplers know of a fit that its draws do not show.
import type { z } from "zod";
import type { diagnosticsSchema } from "../../../../src/protocol/statistics.ts";
import type { Fit } from "../engines/types.ts";

const HIGH_DELTA = 0.99;
const WARNINGS_SHOWN = 3;
const WARNING_CHARACTERS = 300;

/** An approximate method's own warnings, as flags. */
export const flagsOfWarnings = (method: string, warnings: string[]): string[] =>
  warnings.slice(-WARNINGS_SHOWN).map((warning) => {
    const text = warning.replace(/\s+/g, " ").trim().slice(0, WARNING_CHARACTERS);
    return `The result of ${method} is unreliable. Stan warned: "${text}" Use config.method "nuts".`;
  });

/** Whether smaller steps are still worth trying. The flag for the divergences says how to change the model. */
function stepAdvice({ attempts }: Fit): string {
  const ended = attempts.filter(({ outcome }) => outcome !== "out_of_time" && outcome !== "crashed");
  const delta = Math.max(...ended.map(({ settings }) => settings.adapt_delta));
  return delta < HIGH_DELTA
    ? `A few divergences may also go with smaller steps: set config.adapt_delta to ${HIGH_DELTA}.`
    : `Smaller steps did not remove the divergences: adapt_delta was already ${delta}.`;
}

/**
 * Adds the fit's own flags, and any disagreement between its attempts, to the diagnostics of its draws. Call it for
 * every fit: the final draws do not show what earlier attempts found.
 */
export function withFindings<Diagnostics extends z.infer<typeof diagnosticsSchema>>(
  diagnostics: Diagnostics,
  fit: Fit,
): Diagnostics {
  const { disagreement } = fit;
  const flags = [...(diagnostics.n_divergences ? [stepAdvice(fit)] : []), ...fit.flags];
  const all = [...(disagreement ? [disagreement] : []), ...diagnostics.sampler_diagnostics.flags, ...flags];
  return {
    ...diagnostics,
    converged: disagreement ? false : diagnostics.converged,
    sampler_diagnostics: { ...diagnostics.sampler_diagnostics, flags: all },
  };
}

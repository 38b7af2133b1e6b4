// How a fold is sampled. Its posterior is close to that of all the rows, so that fit has done most of the work.
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { RunStatistics } from "../../../../src/protocol/statistics.ts";
import type { Fit } from "../engines/types.ts";
import type { Attempt } from "./fold.ts";

/** The effective sample size that a fold aims at: twice what convergence needs. */
const WANTED_ESS = 800;
const CHAINS = 2;

/**
 * The attempts to make on a fold. The first has two chains that start where the whole fit's ended, and only the draws
 * that its efficiency says are needed. If that does not converge, the second uses the caller's config.
 */
export function attemptsFor(asked: StanConfig, fold: number, fit: Fit, whole: RunStatistics): [Attempt, Attempt?] {
  const config = { ...asked, seed: (asked.seed + fold) % 2 ** 32 };
  const ess = Math.min(Number(whole.ess_bulk_min), Number(whole.ess_tail_min));
  if (!whole.converged || fit.adaptations.length < CHAINS || !(ess > 0)) return [{ config }];
  const share = Math.min(1, WANTED_ESS / ess);
  const iter_sampling = Math.ceil((share * config.iter_sampling * config.chains) / CHAINS);
  const inits = Array.isArray(config.inits) ? config.inits.slice(0, CHAINS) : config.inits;
  return [
    { config: { ...config, chains: CHAINS, iter_sampling, inits }, start: fit.adaptations.slice(0, CHAINS) },
    { config },
  ];
}

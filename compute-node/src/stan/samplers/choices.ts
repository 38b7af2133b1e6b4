// Chooses the sampler and settings of each attempt. No choice depends on timing, so a call with a seed repeats exactly.
import {
  type SamplerName,
  type SamplerSettings,
  STAN_TUNING,
  type StanConfig,
} from "../../../../src/protocol/stan-config.ts";
import { countDraws } from "../count-draws.ts";
import type { Assessment } from "./assess.ts";
import type { Choice, EarlyStop } from "./sampler.ts";

export const MOST_ATTEMPTS = 3;
const NUTPIE_TUNING = { iter_warmup: 300, adapt_delta: 0.8, max_treedepth: 10 };
const CAUTIOUS_WARMUP = 500;
const [SECOND_DELTA, CAUTIOUS_DELTA] = [0.9, 0.95];
const [NUTPIE_LAST_DELTA, STAN_LAST_DELTA] = [0.995, 0.99];
/** Nothing can follow the last attempt, so it must not be lost to a chance divergence, whatever led to it. */
const LEAST_LAST_DELTA = 0.99;
/** Up to this share of draws, still smaller steps are likely to be enough, and nutpie's cost a fraction of Stan's. */
const FEW_DIVERGENCES = 0.005;
/** Where nutpie needs more steps than this for a draw, Stan's diagonal metric would be at the greatest depth for minutes. */
const MANY_STEPS = 50;
/** An attempt runs at most this many times longer than was asked. */
const LONGEST = 8;
/** Chains that would have to run this many times longer have some other fault than their length. */
const HOPELESS = 30;
/** R-hat passes reliably only at an ESS well above the least that convergence allows. */
const ESS_MARGIN = 3;

export interface PastAttempt extends Choice {
  result: EarlyStop | Assessment;
  /** Each chain's last point, if the sampler gave them. */
  endedAt?: number[][];
  distantPoints?: number[][];
}

function settingsFor(sampler: SamplerName, config: StanConfig): SamplerSettings {
  const { iter_sampling, thin } = config;
  const usual = sampler === "stan" ? STAN_TUNING : { ...NUTPIE_TUNING, metric: undefined };
  const { iter_warmup = usual.iter_warmup, adapt_delta = usual.adapt_delta } = config;
  const { max_treedepth = usual.max_treedepth, metric = usual.metric } = config;
  return { iter_warmup, iter_sampling, thin, adapt_delta, max_treedepth, ...(metric && { metric }) };
}

/** Runs longer, and thins to the same number of draws. */
export const lengthen = (settings: SamplerSettings, times: number): SamplerSettings => ({
  ...settings,
  iter_sampling: settings.iter_sampling * times,
  thin: settings.thin * times,
});

/** The one attempt that a config asks for, or nothing if it leaves the choice open. */
export function fixedChoice(config: StanConfig, hasParameters: boolean): Choice | undefined {
  const isTuned = Object.keys(STAN_TUNING).some((name) => config[name as keyof typeof STAN_TUNING] !== undefined);
  const isNuts = config.method === "nuts" && hasParameters;
  if (config.sampler === "auto" && isNuts && !isTuned) return undefined;
  const sampler = config.sampler === "nutpie" && isNuts ? "nutpie" : "stan";
  return { sampler, settings: settingsFor(sampler, config) };
}

/**
 * Whether the config has enough chains and draws to show convergence. If not, only a failure of the sampler leads to
 * another attempt.
 */
export const canConverge = (config: StanConfig): boolean => config.chains > 1 && countDraws(config) >= 800;

/** A caller who gives starting values has chosen the mode. */
const looksForModes = (config: StanConfig): boolean => canConverge(config) && typeof config.inits !== "object";

export const firstChoice = (config: StanConfig): Choice => ({
  sampler: "nutpie",
  settings: settingsFor("nutpie", config),
  scouts: looksForModes(config),
  givesUpIf: canConverge(config) ? ["diverged", "stuck", "crashed"] : ["stuck", "crashed"],
});

/** How many times longer an attempt should have run. */
function shortfall({ ess, least_ess, has_mixed }: Assessment): number {
  return has_mixed ? 1 : Math.max(2, Math.ceil((ESS_MARGIN * least_ess) / Math.max(1, ess)));
}

const wasStuck = ({ result }: PastAttempt): boolean =>
  (typeof result === "string" ? result : result.outcome) === "stuck";

/** The next attempt, or nothing if the last one converged or no setting would help. */
export function nextChoice(config: StanConfig, history: PastAttempt[]): Choice | undefined {
  if (history.length === MOST_ATTEMPTS) return undefined;
  const { sampler, settings, startsAt, result, endedAt = [], distantPoints = [] } = history.at(-1) as PastAttempt;
  const { adapt_delta } = settings;
  const length = settings.thin / config.thin;

  function choose(next: SamplerName, delta: number, times = length, points = startsAt): Choice {
    const usual = settingsFor(next, config);
    const iter_warmup = Math.max(usual.iter_warmup, CAUTIOUS_WARMUP);
    const isLast = history.length === MOST_ATTEMPTS - 1;
    const target = Math.max(delta, isLast ? LEAST_LAST_DELTA : 0);
    const chosen = lengthen({ ...usual, iter_warmup, adapt_delta: target }, Math.min(times, LONGEST));
    if (next === "stan") return { sampler: next, settings: chosen };
    const scouts = looksForModes(config) && history.every((each) => typeof each.result === "string");
    // The last attempt's small steps can make its warm-up look stuck for a while.
    const givesUpIf: EarlyStop[] = isLast ? ["crashed"] : ["stuck", "crashed"];
    return { sampler: next, settings: chosen, givesUpIf, startsAt: points, scouts };
  }

  if (result === "diverged") return choose("nutpie", CAUTIOUS_DELTA);
  if (typeof result === "string") return choose("stan", adapt_delta);
  const times = length * shortfall(result);
  const turnToStan = () => (history.some((each) => each.sampler === "stan") ? undefined : choose("stan", adapt_delta));
  if (distantPoints.length > 0 && !["several_modes", "stuck"].includes(result.outcome)) {
    // Full chains from both places show whether that is another mode.
    const delta = Math.max(adapt_delta, result.outcome === "diverged" ? CAUTIOUS_DELTA : SECOND_DELTA);
    return choose("nutpie", delta, Math.min(times, 2), [...distantPoints.slice(0, 1), ...endedAt.slice(1)]);
  }
  switch (result.outcome) {
    case "diverged":
      // Stan's sampler could not use `startsAt`, and its own starts might strand a chain again.
      return startsAt ||
        result.divergent_share <= FEW_DIVERGENCES ||
        (sampler === "nutpie" && result.steps > MANY_STEPS)
        ? choose("nutpie", NUTPIE_LAST_DELTA, Math.min(times, 4 * length))
        : choose("stan", STAN_LAST_DELTA, Math.min(times, 2 * length));
    case "stuck": {
      const healthy = endedAt.filter((_, chain) => !result.stranded.includes(chain));
      const canRestart = !history.slice(0, -1).some(wasStuck) && healthy.length > 0 && result.stranded.length > 0;
      return canRestart ? choose("nutpie", Math.max(adapt_delta, CAUTIOUS_DELTA), 2 * length, healthy) : turnToStan();
    }
    case "too_short":
      if (times > HOPELESS || length === LONGEST) return turnToStan();
      return choose(sampler, Math.max(adapt_delta, SECOND_DELTA), times);
    default:
      return undefined;
  }
}

// nutpie's NUTS, which learns the posterior's scales and correlations from gradients as well as draws.
// `native/nutpie` runs it inside the host.
import type { Launcher } from "../../launchers/step.ts";
import { runChains } from "./chains.ts";
import type { Sampler } from "./sampler.ts";

/** A chain that starts where another fit ended is already in the posterior, and has only the metric to learn. */
const RESUMED_WARMUP = 150;
/** Warm-up is stuck when its trajectories average this share of the longest allowed. */
const STUCK_SHARE = 0.7;
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

export const createNutpieSampler =
  (launch: Launcher): Sampler =>
  (attempt) => {
    const { run, settings, givesUpIf = [] } = attempt;
    const fields = {
      chains: run.config.chains,
      scouts: attempt.scouts ?? false,
      mostSteps: givesUpIf.includes("stuck") ? STUCK_SHARE * 2 ** settings.max_treedepth : NO_LIMIT,
      // The keywords of `sample` in `nutpie_chain.py`.
      nutpie: {
        num_draws: settings.iter_sampling,
        thin: settings.thin,
        is_low_rank: settings.metric && settings.metric !== "diag_e",
        stops_at_divergence: givesUpIf.includes("diverged"),
        target_accept: settings.adapt_delta,
        maxdepth: settings.max_treedepth,
      },
    };
    // Readers of Stan CSV learn from `metric` how many lines of comment to expect.
    const heading = { sampler: "nutpie", metric: "diag_e" };
    return runChains(launch, attempt, { algorithm: "nuts", resumedWarmup: RESUMED_WARMUP, fields, heading });
  };

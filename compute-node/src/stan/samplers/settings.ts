// A config as the host's settings. They have CmdStan's names, and become the head of the Stan CSV
// file, where CmdStanPy and ArviZ look for them.
import type { SamplerSettings, StanConfig } from "../../../../src/protocol/stan-config.ts";
import { countDraws } from "../count-draws.ts";
import type { Draws } from "../engines/types.ts";

const DEFAULT_INIT_RADIUS = 2;

type Config = StanConfig & SamplerSettings;

function methodSettings(algorithm: Draws["algorithm"], config: Config): object {
  const { chains, iter_sampling, iter_warmup, thin } = config;
  const draws = countDraws(config);
  const sample = {
    ...{ method: "sample", num_samples: iter_sampling, num_warmup: iter_warmup, save_warmup: false, thin },
    refresh: Math.ceil((iter_warmup + iter_sampling) / 10),
  };
  switch (algorithm) {
    case "nuts":
      return {
        ...sample,
        ...{ engaged: iter_warmup > 0, delta: config.adapt_delta, algorithm: "hmc", engine: "nuts" },
        ...{ max_depth: config.max_treedepth, metric: config.metric },
      };
    case "fixed_param":
      return { ...sample, algorithm };
    case "optimize":
      return { method: algorithm, algorithm: "lbfgs", jacobian: false, save_iterations: false, refresh: 100 };
    case "laplace":
      return { method: algorithm, jacobian: true, draws, refresh: 100 };
    case "pathfinder": {
      const num_draws = chains === 1 ? draws : iter_sampling;
      return { method: algorithm, num_paths: chains, num_draws, num_psis_draws: draws, refresh: 100 };
    }
  }
}

/** For one process. NUTS has one for each chain; the other methods have one in all. */
export function hostSettings(algorithm: Draws["algorithm"], config: Config, chain: number, heading?: object) {
  const { inits = DEFAULT_INIT_RADIUS, seed } = config;
  const [init, given] = typeof inits === "number" ? [inits, {}] : [DEFAULT_INIT_RADIUS, inits];
  const values = Array.isArray(given) ? given : Array<object>(config.chains).fill(given);
  return {
    settings: { model: "model", ...methodSettings(algorithm, config), ...heading, id: chain, init, seed },
    inits: algorithm === "pathfinder" ? values : [values[chain - 1]],
  };
}

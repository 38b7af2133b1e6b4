import type { StanConfig } from "../../../src/protocol/stan-config.ts";

/** How many rows a run's Stan CSV files hold in all. */
export const countDraws = (config: StanConfig): number =>
  config.method === "optimize" ? 1 : config.chains * Math.ceil(config.iter_sampling / config.thin);

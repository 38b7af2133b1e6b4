import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import { drawsPerChain } from "../engines/commands.ts";

/** How many rows a run's Stan CSV files hold in all. */
export const countDraws = (config: StanConfig): number =>
  config.method === "optimize" ? 1 : config.chains * drawsPerChain(config);

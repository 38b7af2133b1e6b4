import type { StanConfig } from "../../../../src/protocol/stan-config.ts";

/** How many rows a run's Stan CSV files hold in all. */
export const countDraws = ({ method, chains, iter_sampling, thin }: StanConfig): number =>
  method === "optimize" ? 1 : chains * Math.ceil(iter_sampling / thin);

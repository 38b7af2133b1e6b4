import type { StanConfig } from "../../../../src/protocol/stan-config.ts";

/** How many rows a run's Stan CSV files hold in all. */
export function countDraws({ method, iter_sampling, thin }: StanConfig, files: number): number {
  if (method === "optimize") return 1;
  return method === "nuts" ? files * Math.ceil(iter_sampling / thin) : iter_sampling;
}

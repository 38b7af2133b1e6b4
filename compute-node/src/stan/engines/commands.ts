import type { StanConfig } from "../../../../src/protocol/stan-config.ts";

export const drawsPerChain = (config: StanConfig): number => Math.ceil(config.iter_sampling / config.thin);

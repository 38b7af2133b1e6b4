// Stan's own algorithms: NUTS, L-BFGS, Laplace and Pathfinder. They run inside the host.
import type { Launcher } from "../../launchers/step.ts";
import { runChains } from "./chains.ts";
import type { Sampler } from "./sampler.ts";

/** A chain that starts from another's adaptation has only its step size to settle. */
const RESUMED_WARMUP = 100;

export const createStanSampler =
  (launch: Launcher): Sampler =>
  (attempt) => {
    const { program, config } = attempt.run;
    const algorithm = Object.keys(program.parameters).length > 0 ? config.method : "fixed_param";
    return runChains(launch, attempt, { algorithm, resumedWarmup: RESUMED_WARMUP });
  };

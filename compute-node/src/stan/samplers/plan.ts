// Which sampler makes a fit's draws.
import type { Launcher } from "../../launchers/step.ts";
import type { Fitter } from "../engines/host.ts";
import { createStanSampler } from "./stan/sampler.ts";

export function createFitter(launch: Launcher): Fitter {
  const stan = createStanSampler(launch);
  return (run, host, request) => stan.sample({ run, host, request, signal: host.signal });
}

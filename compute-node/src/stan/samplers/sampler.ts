// A sampler makes draws from a program that an engine has loaded. Everything particular to one is in its own file.
import type { SamplerName, SamplerSettings } from "../../../../src/protocol/stan-config.ts";
import type { EngineRun, Host } from "../engines/host.ts";
import type { Draws, FitRequest } from "../engines/types.ts";

/** Why an attempt ended with no draws, when the program is not at fault. */
export type EarlyStop = "diverged" | "stuck" | "crashed";

export interface Choice {
  sampler: SamplerName;
  settings: SamplerSettings;
  /** The reasons for which the attempt may stop early, because another can follow. */
  givesUpIf?: EarlyStop[];
  /** Points for nutpie's chains to start from in turn, on the sampler's scale. They warm up in full. */
  startsAt?: number[][];
  /** Whether each of nutpie's chains also searches for other modes, and reports them as `distantPoints`. */
  scouts?: boolean;
}

/** One try at a fit. */
export interface Attempt extends Choice {
  run: EngineRun;
  host: Host;
  request: FitRequest;
  /** Stops this attempt alone. It is aborted whenever `host.signal` is. */
  signal: AbortSignal;
}

/**
 * Writes Stan CSV files into `request.outputFolder`, replacing any that are there, and adds to `request.logFile`
 * whatever happens. It throws `sampling_failed`, `output_too_large`, or the reason of the attempt's signal.
 */
export type Sampler = (attempt: Attempt) => Promise<Draws | EarlyStop>;

// A sampler makes draws from a program that an engine has loaded. Everything particular to one is in its own folder.
import type { Host, Run } from "../engines/host.ts";
import type { Fit, FitRequest } from "../engines/types.ts";

/** One try at a fit. `run.config` has its settings. */
export interface Attempt {
  run: Run;
  host: Host;
  request: FitRequest;
  /** Stops this attempt alone. It is aborted whenever `host.signal` is. */
  signal: AbortSignal;
}

export interface Sampler {
  name: string;
  /**
   * Writes Stan CSV files into `request.outputFolder`, replacing any that are there, and adds to `request.logFile`
   * whatever happens. It throws `sampling_failed`, `output_too_large`, or the reason of the attempt's signal.
   */
  sample(attempt: Attempt): Promise<Fit>;
}

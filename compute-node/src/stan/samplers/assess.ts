// Judges an attempt's draws, by calling `fermiac/statistics/attempts.py`.
import { z } from "zod";
import type { EngineRun } from "../engines/host.ts";
import type { StatisticsWorkers } from "../statistics/workers.ts";

const assessmentSchema = z.object({
  outcome: z.enum(["converged", "disagreed", "several_modes", "stuck", "diverged", "too_short"]),
  /** Whether R-hat and ESS pass. */
  has_mixed: z.boolean(),
  /** The lowest, of bulk and tail. */
  ess: z.number(),
  least_ess: z.number(),
  divergent_share: z.number(),
  /** The mean length of a trajectory. */
  steps: z.number(),
  /** The chains, from 0, that stayed where the posterior has next to no mass. */
  stranded: z.array(z.number()),
  /** How an earlier attempt contradicts this one. */
  disagreement: z.string().nullable(),
});
export type Assessment = z.infer<typeof assessmentSchema>;

export function createAssessor(workers: StatisticsWorkers) {
  return {
    /** `earlier` has the files of the attempts before this one. */
    ofChains(
      { job, program }: EngineRun,
      files: string[],
      earlier: string[],
      signal: AbortSignal,
    ): Promise<Assessment> {
      const args = { parameters: Object.keys(program.parameters), n_chains: files.length };
      const call = { user: job.user, files: [...files, ...earlier], signal, args };
      return workers.call({ ...call, name: "statistics.attempts.assess_chains" }, assessmentSchema);
    },

    /** Flags for draws from an approximation, which have not been resampled. */
    ofApproximation({ job }: EngineRun, files: string[], signal: AbortSignal): Promise<string[]> {
      const call = { user: job.user, files, signal, args: {}, name: "statistics.attempts.assess_approximation" };
      return workers.call(call, z.array(z.string()));
    },
  };
}

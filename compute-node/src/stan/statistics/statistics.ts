import {
  type RunStatistics,
  runStatisticsSchema,
  type Summary,
  summarySchema,
} from "../../../../src/protocol/statistics.ts";
import type { DrawFiles, StatisticsWorkers } from "./workers.ts";

export interface SummaryRequest extends DrawFiles {
  /** Variables (`beta`) or cells (`beta[2]`), the most important first. An unknown name is an error. */
  report: string[];
  /** The most that `param_summary` may take as JSON. Small variables are kept whole, and large ones share the rest. */
  summaryBytes: number;
}

/** Where to keep one log density for each row, as little-endian doubles. */
export interface RowScores {
  rows: number;
  path: string;
  /**
   * The row (from 0) of each `log_lik` column, when there are several responses. Without it, the row is the index that
   * runs to `rows`, or the position modulo `rows` in a flat vector.
   */
  rowOfEntry?: number[];
}

export interface RunRequest extends SummaryRequest {
  method: "nuts" | "optimize" | "laplace" | "pathfinder";
  /** The variables of the `parameters` block. */
  parameters: string[];
  maxTreedepth: number;
  /** Asks for PSIS-LOO. There is none unless `log_lik` has `entries` columns, all finite. */
  loo?: RowScores & { entries: number };
  /** Where to write the run's `TRACES_ASSET`. */
  tracesPath?: string;
}

/** Numbers from Stan CSV files, which may lie anywhere that the daemon can read. */
export function createStatistics(workers: StatisticsWorkers) {
  return {
    /** Call it when a run begins, so that the user's worker is ready by the time the draws are. */
    warm: workers.warm,

    ofRun({ user, files, signal, tracesPath, ...request }: RunRequest): Promise<RunStatistics> {
      const { report, summaryBytes, method, parameters, maxTreedepth, loo } = request;
      const args = {
        report,
        summary_bytes: summaryBytes,
        method,
        parameters,
        max_treedepth: maxTreedepth,
        loo: loo && { rows: loo.rows, entries: loo.entries, row_of_entry: loo.rowOfEntry },
      };
      const saveAs = { rows: loo?.path, traces: tracesPath };
      return workers.call(
        { user, files, signal, name: "statistics.run.describe_run", args, saveAs },
        runStatisticsSchema,
      );
    },

    summary({ report, summaryBytes, ...draws }: SummaryRequest): Promise<Summary> {
      const args = { report, summary_bytes: summaryBytes };
      return workers.call({ ...draws, name: "statistics.run.summarise_run", args }, summarySchema);
    },

    /** For variables that were just generated: one of size zero is no error, and replicates yield room to the rest. */
    summaryOfNew({ report, summaryBytes, ...draws }: SummaryRequest): Promise<Summary> {
      const args = { report, summary_bytes: summaryBytes };
      return workers.call({ ...draws, name: "statistics.run.summarise_generated", args }, summarySchema);
    },
  };
}

export type Statistics = ReturnType<typeof createStatistics>;

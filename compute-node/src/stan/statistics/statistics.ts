import { STAN_TUNING } from "../../../../src/protocol/stan-config.ts";
import {
  diagnosticsSchema,
  type RunStatistics,
  runStatisticsSchema,
  type Summary,
  summarySchema,
} from "../../../../src/protocol/statistics.ts";
import type { WorkerCall } from "./worker.ts";
import type { DrawFiles, StatisticsWorkers } from "./workers.ts";

export interface SummaryRequest extends DrawFiles {
  /** Variables (`beta`) or cells (`beta[2]`), the most important first. An unknown name is an error. */
  report: string[];
  /** The most that `param_summary` may take as JSON. Small variables are kept whole, and large ones share the rest. */
  summaryBytes: number;
}

export interface LooRequest {
  /** With another number of entries than this, each entry is left out on its own. */
  entries: number;
  /** An entry's row is the index that runs to `rows`, or its position modulo `rows` in a flat vector. */
  rows: number;
  /** Where to write each row's ELPD, as little-endian doubles. */
  path: string;
  /** Evaluates the model for moment matching. */
  answer?: WorkerCall["answer"];
}

interface FitRequest extends DrawFiles {
  method: "nuts" | "optimize" | "laplace" | "pathfinder";
  /** The variables of the `parameters` block. */
  parameters: string[];
  maxTreedepth?: number;
}

export interface RunRequest extends SummaryRequest, FitRequest {
  /** Any other variable that does not fit whole shows only its first cells. Without it, the parameters. */
  favoured?: string[];
  /** Asks for `loo`, or else `no_loo`. */
  loo?: LooRequest;
  /** Where to write the run's `TRACES_ASSET`. */
  tracesPath?: string;
}

const fitArguments = ({ method, parameters, maxTreedepth = STAN_TUNING.max_treedepth }: FitRequest) => ({
  method,
  parameters,
  max_treedepth: maxTreedepth,
});

/** Numbers from Stan CSV files, which may lie anywhere that the daemon can read. */
export function createStatistics(workers: StatisticsWorkers) {
  return {
    /** Call it when a run begins, so that the user's worker is ready by the time the draws are. */
    warm: workers.warm,

    ofRun(request: RunRequest): Promise<RunStatistics> {
      const { user, files, signal, tracesPath, report, summaryBytes, favoured, loo } = request;
      const summary = { report, summary_bytes: summaryBytes, favoured };
      const args = { ...fitArguments(request), ...summary, loo: loo && { rows: loo.rows, entries: loo.entries } };
      const saveAs = { rows: loo?.path, traces: tracesPath };
      return workers.call(
        { user, files, signal, name: "statistics.run.describe_run", args, saveAs, answer: loo?.answer },
        runStatisticsSchema,
      );
    },

    /** Diagnoses a fit, and writes one draw in `keepEvery` to `keptPath` as a Stan CSV. */
    ofFold({ keepEvery, keptPath, ...request }: FitRequest & { keepEvery: number; keptPath: string }) {
      const args = { ...fitArguments(request), keep_every: keepEvery };
      const call = { ...request, name: "statistics.run.describe_fold", args, saveAs: { draws: keptPath } };
      return workers.call(call, diagnosticsSchema);
    },

    /** With `prob`, each cell also has the central interval of that mass. */
    summary({ report, summaryBytes, prob, ...draws }: SummaryRequest & { prob?: number }): Promise<Summary> {
      const args = { report, summary_bytes: summaryBytes, prob };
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

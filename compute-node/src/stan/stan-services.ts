import type { Datasets } from "../datasets/datasets.ts";
import type { ComputeNode } from "../service.ts";
import type { Formulas } from "./binding/formula-worker.ts";
import type { Engines } from "./engines/types.ts";
import type { RunStore } from "./runs/run-store.ts";
import type { Statistics } from "./statistics/statistics.ts";

/** What fitting a model, or working on a finished run, is handed. */
export interface StanServices {
  node: ComputeNode;
  datasets: Datasets;
  engines: Engines;
  formulas: Formulas;
  runs: RunStore;
  statistics: Statistics;
  /** Of the programs that make a run's draws. */
  versions: Promise<Record<string, string>>;
}

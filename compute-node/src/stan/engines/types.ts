// What the rest of the node sees of the engines.
import type { Run } from "../../../../src/protocol/runs.ts";
import type { AttemptRecord, SamplerName, StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { CoreJob } from "../../launchers/cores.ts";
import type { Job } from "../../service.ts";
import type { Program } from "../syntax/program.ts";

export type { Program };

export interface Engines {
  /** Throws `stan_syntax_error` with `line`, `column` and `excerpt`. Answers are remembered for each user. */
  check(user: string, code: string, options?: { pedantic?: boolean; signal?: AbortSignal }): Promise<Program>;
  /** Gets ready in the background for a fit that is likely to follow. Never throws. */
  anticipate(user: string, program: Program): void;
  /**
   * Chooses the engine, starts any build, and starts the clock of `max_runtime_sec`. The node's limits on memory,
   * processes and disk hold for everything that the model then does, and for the size of `folders`.
   */
  open(request: { job: RunJob; program: Program; config: StanConfig; folders?: string[] }): Model;
}

export type RunJob = CoreJob & Pick<Job, "signal" | "progress">;

export type EngineRecord = Pick<Run, "engine" | "engine_reason" | "compile_cached">;

export type Sampled = Fit & { madeBy: EngineRecord };

/** One run's use of a program. Disposing of it ends every process that it started. */
export interface Model extends AsyncDisposable {
  /** Under `auto` this and `compiles` change when one engine fails and the other takes over, so read them last. */
  madeBy(): EngineRecord;
  /** Whether another program would cost this engine a build. */
  readonly compiles: boolean;
  /** Aborted with a `FermiacError` by a cancel, the time limit (`timeout`) or a limit of the node. */
  readonly signal: AbortSignal;
  /** Gives all further work to the reference engine. */
  handOver(reason: string): void;
  /** Throws `sampling_failed` or `output_too_large`. The log is written whatever happens. */
  fit(request: FitRequest): Promise<Sampled>;
  /** Generated quantities for each draw: one Stan CSV for each of `drawFiles`, with the same name. */
  generate(request: GenerateRequest): Promise<string[]>;
  /** Returns at once; the sandbox starts on first use. Each probe has a sandbox of its own. */
  probe(request: ProbeRequest): Probe;
}

export interface FitRequest {
  /** Stan JSON. */
  dataFile: string;
  /** An existing folder for `chain-1.csv` and so on. */
  outputFolder: string;
  logFile: string;
  /** Transformed parameters and generated quantities to leave out of the files. */
  omit?: string[];
  /** Keeps the text of the program's `print`, and of exceptions in generated quantities, out of the log. */
  silencePrints?: boolean;
  /** Asks for `Fit.adaptations`. */
  reportAdaptation?: boolean;
  /**
   * Another fit's `adaptations`. The fit is then one attempt like that one's last, with a brief warm-up. A chain whose
   * start has other sizes, or a density of zero, warms up in full.
   */
  start?: Adaptation[];
}

/** Where a NUTS chain ended, on the sampler's scale. */
export interface Adaptation {
  point: number[];
  madeBy: Pick<AttemptRecord, "sampler" | "settings">;
  /** This and the metric are for Stan's sampler alone. */
  stepSize?: number;
  /** Its diagonal, all of it for `dense_e`, and nothing for `unit_e`. */
  inverseMetric?: number[];
}

/** What one attempt made. */
export interface Draws {
  /** One for each chain. `optimize` (one row), `laplace` and `pathfinder` write one file in all. */
  files: string[];
  /** `fixed_param` is NUTS asked of a program with no parameters. */
  algorithm: StanConfig["method"] | "fixed_param";
  /** The first exception in generated quantities, unless prints were silenced. */
  generatingError?: string;
  /** One for each NUTS chain, if they were asked for. */
  adaptations: Adaptation[];
  /** Where a search from other starts found high density far from a chain's draws, on the sampler's scale. */
  distantPoints: number[][];
  /** The algorithm's own. */
  warnings: string[];
}

export interface Fit extends Draws {
  sampler: SamplerName;
  attempts: AttemptRecord[];
  /** How an earlier attempt contradicts these draws. `withFindings` adds this and `flags` to their diagnostics. */
  disagreement?: string;
  flags: string[];
}

export interface GenerateRequest {
  dataFile: string;
  /** Stan CSV files that hold at least the program's parameters. */
  drawFiles: string[];
  outputFolder: string;
  omit?: string[];
  /** Called as each file is finished. Several are written at once. */
  onFile?(path: string): void;
}

export interface ProbeRequest {
  dataFile: string;
  /** Stan CSV files, for `Points` that are draws. */
  drawFiles?: string[];
  /** For real labels: every error has one fixed text, and nothing is logged. Prints never leave any probe. */
  sealed?: boolean;
  /** If its engine fails, so does the probe. Otherwise the reference engine takes over. */
  pinned?: boolean;
}

export type Points =
  /** Rows of `drawFiles`, counted from 0 through the files in order. */
  | { draws: number[] | "all" }
  /** On the sampler's scale, each of length `Layout.unconstrained`. */
  | { unconstrained: number[][] };

/** The base data with some of it replaced. */
export interface Case {
  /** Whole variables as in Stan JSON. Sizes may change. */
  data?: Record<string, unknown>;
  /** Single numbers: `index` counts from 0 in the order of the JSON text (last index fastest). */
  cells?: [name: string, index: number, value: number][];
}

export interface Query {
  points: Points;
  /**
   * Variables of any output block, or `lp__` (the log density as the sampler sees it), `gradient__`, or
   * `unconstrained__` (the point on the sampler's scale).
   * The generator starts from the run's seed in each case.
   */
  outputs: string[];
  /** An exception moves the probe to the reference engine, which alone gives its line. That may take a build. */
  located?: boolean;
}

export interface CaseResult {
  /** A row for each point: the outputs in the order asked, each in Stan CSV order (first index fastest). */
  values: Float64Array;
  /** The numbers in a row. It is 0, and `values` is empty, when the data itself was refused. */
  width: number;
  /** The first exception. A point that threw has NaN throughout its row. */
  error?: string;
}

export interface Layout {
  unconstrained: number;
  /** The Stan CSV columns (`theta.2.1`) of each output variable. A variable with no cells has none. */
  columns: Record<string, string[]>;
}

/** Calls are answered one at a time, in order. */
export interface Probe extends AsyncDisposable {
  /** For the base data. Throws `sampling_failed` if the program refuses that data. */
  layout(): Promise<Layout>;
  /** One result for each case; `{}` is the base data. */
  evaluate(query: Query, cases: Case[]): Promise<CaseResult[]>;
  /** The base data at every draw, in order, as blocks of whole rows of a few MB at most. */
  stream(outputs: string[]): AsyncIterable<CaseResult>;
}

// The node's side of `native/host.cpp`.
import { availableParallelism } from "node:os";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { formatBytes } from "../../../../src/protocol/limits.ts";
import type { EngineName, StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Guard } from "../../sandbox/watchdog.ts";
import type { ComputeNode } from "../../service.ts";
import { callsAny } from "../syntax/walk.ts";
import type { LoadedProgram } from "./engine.ts";
import type { Fit, FitRequest, Program, RunJob } from "./types.ts";

/** Where in `out/` the host writes Stan CSV. */
export const DRAWS_FILE = "draws.csv";
/** The size of a typical number in Stan CSV, with its comma. */
const BYTES_PER_NUMBER = 20;

/** A loaded program, with the limits of the run that uses it. */
export interface Host extends LoadedProgram {
  engine: EngineName;
  /** The run's signal, and the guard's. */
  signal: AbortSignal;
  guard: Guard;
  /** When the run's time limit falls, by `performance.now()`. */
  deadline: number;
}

/** The job, program and config for which an engine is used. */
export interface EngineRun {
  node: ComputeNode;
  job: RunJob;
  program: Program;
  config: StanConfig;
}

/** Does `work` on the run's engine. If the quick engine fails at it, the reference engine does it again, and all that follows. */
export type WithHost = <Result>(work: (host: Host) => Promise<Result>) => Promise<Result>;

/** Makes a fit's draws. The samplers supply it. */
export type Fitter = (run: EngineRun, withHost: WithHost, request: FitRequest) => Promise<Fit>;

/**
 * The threads for `reduce_sum`: by default, each chain's share of the cores. It ignores the machine's load, so that a
 * seed always gives the same draws.
 */
export function threadsPerChain({ node, job, program, config }: EngineRun): number {
  if (node.settings.slurm || job.background || !callsAny(program.tree, /^reduce_sum/)) return 1;
  const cores = Math.min(availableParallelism(), node.userLimits.coresOf(job.user));
  const share = Math.floor(cores / (config.method === "nuts" ? config.chains : 1));
  // A user with a limit on cores keeps within it over all chains together.
  const most = cores < availableParallelism() ? share : cores;
  return Math.max(1, Math.min(most, config.threads_per_chain ?? share));
}

/** Writes a request to the host as one line of JSON. JSON has no infinities or NaN, so Stan takes them as text. */
export function toRequest(request: object): string {
  const keepNumbers = (_: string, value: unknown) => {
    if (value instanceof Float64Array || value instanceof Int32Array) return Array.from(value);
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  };
  return `${JSON.stringify(request, keepNumbers)}\n`;
}

/** The last block that holds any of the variables, as the host's `Through`. */
export function lastBlockOf(program: Program, variables: string[]): number {
  const blocks = [program.parameters, program.transformedParameters, program.generatedQuantities];
  return Math.max(
    0,
    blocks.findLastIndex((block) => variables.some((name) => Object.hasOwn(block, name))),
  );
}

/** Which columns a fit of so many rows writes, as `Outputs` in `native/sampler/fit.hpp` reads it. */
export function outputsOf({ node, program }: EngineRun, { omit = [], silencePrints }: FitRequest, rows: number) {
  const kept = program.derived.filter((name) => !omit.includes(name));
  const mostColumns = node.settings.limits.diskBytes / (rows * BYTES_PER_NUMBER);
  return { omit, through: lastBlockOf(program, kept), prints: !silencePrints, mostColumns };
}

/** Throws if `rows` of `columns` would pass the disk limit. */
export function checkOutputSize({ node }: EngineRun, columns: number, rows: number): void {
  const [size, limit] = [columns * rows * BYTES_PER_NUMBER, node.settings.limits.diskBytes];
  if (size <= limit) return;
  throw new FermiacError(
    "output_too_large",
    `${rows} draws of ${columns} values would take about ${formatBytes(size)}, past the disk limit of ${formatBytes(limit)}.`,
    "Take fewer draws, set config.thin, or declare large variables inside a local block.",
  );
}

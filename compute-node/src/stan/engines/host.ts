// The node's side of `native/host.cpp`.

import type { EngineName, StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Inputs, Recipe } from "../../launchers/recipe.ts";
import type { Guard } from "../../sandbox/watchdog.ts";
import type { ComputeNode } from "../../service.ts";
import type { EngineTools } from "./engine-tools.ts";
import type { Program, RunJob } from "./types.ts";

export const EXIT_OUTPUT_TOO_LARGE = 3;

/** A program made ready for one engine. */
export interface Host {
  engine: EngineName;
  recipe: Recipe;
  inputs: Inputs;
  /** The request's `source`. */
  source: object;
  /** The run's signal, and the guard's. */
  signal: AbortSignal;
  guard: Guard;
}

export interface Run {
  node: ComputeNode;
  tools: EngineTools;
  job: RunJob;
  program: Program;
  config: StanConfig;
}

/** One line. JSON has no infinities or NaN, so Stan takes them as text. */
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

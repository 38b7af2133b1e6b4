// The node's side of `native/host.cpp`.
import type { EngineName, StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Inputs, Recipe } from "../../launchers/recipe.ts";
import type { Guard } from "../../sandbox/watchdog.ts";
import type { ComputeNode } from "../../service.ts";
import { type BlockName, splitBlocks } from "../syntax/blocks.ts";
import type { Program, RunJob } from "./types.ts";

export const EXIT = { outputTooLarge: 3, beyondStanli: 4 } as const;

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

export function stanliSource({ code }: Program): object {
  const blocks = splitBlocks(code);
  const without = (name: BlockName) => {
    const block = blocks[name];
    return block ? code.slice(0, block.bodyStart) + code.slice(block.bodyEnd) : code;
  };
  return { halves: [without("generated quantities"), without("model")], rejects: /\breject\b/.test(code) };
}

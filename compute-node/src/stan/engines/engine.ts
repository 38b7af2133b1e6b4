// An engine evaluates a program inside the host. Everything that is particular to one is in its own folder.
import type { EngineName, StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Inputs, SandboxTemplate } from "../../launchers/sandbox-template.ts";
import type { Step } from "../../launchers/step.ts";
import type { Case, Program, Query } from "./types.ts";

export interface Objection {
  reason: string;
  /**
   * Set when the engine is only unproven or slow for this program. A user who asks for the engine by name still gets
   * it.
   */
  waivable?: boolean;
}

export interface Engine {
  name: EngineName;
  /** Whether each new program costs it a C++ build. */
  compiles: boolean;
  /** Why it should not run this, or nothing. It depends on its arguments alone, so a call repeats on one engine. */
  objection(program: Program, config: StanConfig): Objection | undefined;
  /** `onBuild` is called if the caller will have to wait for a build. `threads` is for `reduce_sum`. */
  load(
    program: Program,
    job: Step["job"],
    signal: AbortSignal,
    onBuild?: () => void,
    threads?: number,
  ): Promise<LoadedProgram>;
}

/** What the host needs to evaluate one program. */
export interface LoadedProgram {
  template: SandboxTemplate;
  inputs: Inputs;
  /** The `source` of the host's request. */
  source: object;
  /** True when nothing had to be compiled. */
  cached: boolean;
  /** Whether an exception's text has its line in the program. */
  locatesErrors: boolean;
  /** Fields to add to a probe's query, which let the host answer it sooner. */
  shortcuts(query: Query, cases: Case[]): object;
}

/** `quick` runs whatever it has no objection to. `reference` runs the rest, and takes over when `quick` fails. */
export interface EnginePair {
  quick: Engine;
  reference: Engine;
}

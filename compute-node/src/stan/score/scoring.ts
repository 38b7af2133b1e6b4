// What is known about a program and its test rows before anything is sampled.
import type { Binding } from "../binding/types.ts";
import { createLabels, type Labels } from "../density/labels.ts";
import { analyseFlow, type Flow } from "../flow/analyse.ts";
import { LOG_LIK, requireScorable } from "../log-lik.ts";
import type { Program } from "../syntax/program.ts";

export interface Scoring {
  program: Program;
  binding: Binding;
  labels: Labels;
  flow: Flow;
  /** Variables that are computed from the labels, and so are never stored. */
  withheld: string[];
}

/** Throws `invalid_log_lik` for a program that cannot be scored on these rows. */
export function planScoring(program: Program, binding: Binding): Scoring {
  requireScorable(program, binding);
  const labels = createLabels(binding.labelSlots, binding.nTest, binding.responses);
  const flow = analyseFlow(program, binding.labelSlots, binding.responses);
  return { program, binding, labels, flow, withheld: [...new Set([...flow.withheld, LOG_LIK])] };
}

// Which programs stanli runs. Anything that gets past this and then fails on stanli goes to CmdStan too.
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Program, VariableInfo } from "./types.ts";

export interface Objection {
  reason: string;
  /** Set when stanli would be right but no better, so that a user who asks for it still gets it. */
  waivable?: boolean;
}

const isPlain = ({ type }: VariableInfo): boolean => type === "real" || type === "int";

/** Why CmdStan should run this, or nothing. It depends on its arguments alone, so a call repeats on one engine. */
export function objectionToStanli(program: Program, config: StanConfig): Objection | undefined {
  if (config.method === "optimize") return { reason: "stanli cannot optimize without the Jacobian" };
  const { inputs, parameters, transformedParameters, generatedQuantities } = program;
  if (!Object.values({ ...inputs, ...parameters, ...transformedParameters, ...generatedQuantities }).every(isPlain)) {
    return { reason: "stanli lacks tuples and complex numbers" };
  }
  return undefined;
}

/** With and without its constants, a density is one function. */
export const libraryCalls = ({ functions, distributions }: Program): string[] =>
  [...functions, ...distributions].map((name) => name.replace(/_lup([dm]f)$/, "_lp$1"));

import { parse } from "./parse.ts";
import type { BlockName, Variable } from "./tree.ts";

/** What only stanc can tell of a program. */
interface CompilerFacts {
  warnings: string[];
  /** The library functions and distributions that it calls. */
  functions: string[];
  distributions: string[];
}

/** A program that stanc accepts. Variables are in the order of their declarations. */
export type Program = ReturnType<typeof toProgram>;

/** The caller answers for stanc accepting the code. */
export function toProgram(code: string, { warnings, functions, distributions }: CompilerFacts) {
  const tree = parse(code);
  function variablesOf(block: BlockName): Record<string, Variable> {
    const declared = tree.blocks[block]?.statements.flatMap((each) => (each.kind === "declare" ? each.variables : []));
    return Object.fromEntries(declared?.map((variable) => [variable.name, variable]) ?? []);
  }
  const [inputs, parameters] = [variablesOf("data"), variablesOf("parameters")];
  const transformedParameters = variablesOf("transformed parameters");
  const generatedQuantities = variablesOf("generated quantities");
  return {
    ...{ code, tree, warnings, functions, distributions },
    ...{ inputs, parameters, transformedParameters, generatedQuantities },
    /** The names of the transformed parameters and the generated quantities. */
    derived: Object.keys({ ...transformedParameters, ...generatedQuantities }),
  };
}

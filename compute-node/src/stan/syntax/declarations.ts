// The variables at the top of a block, in the form that binding data and reading draws need.
import { textOf } from "./edits.ts";
import type { Formula } from "./formulas.ts";
import type { BlockName, Expression, Tree, Variable } from "./tree.ts";

export interface Declaration {
  name: string;
  /** What the names that mean it point to. */
  variable: Variable;
  /** The type under any `array`, such as `int`, `vector` or `simplex`. */
  type: string;
  scalar: "int" | "real" | "complex" | "tuple";
  /** The array's sizes, then the type's own: `array[N] cov_matrix[K]` has N, K, K. */
  sizes: Formula[];
  lower?: Formula;
  upper?: Formula;
  line: number;
  /** Offsets into the program of the whole statement, which may declare several names. */
  start: number;
  end: number;
}

function scalarOf(type: string): Declaration["scalar"] {
  if (type === "int" || type === "tuple") return type;
  return type.startsWith("complex") ? "complex" : "real";
}

/** The variables that a block declares at its top level, in order. */
export function declarationsIn({ code, blocks }: Tree, block: BlockName): Declaration[] {
  const formula = (expression: Expression): Formula => ({ ...expression, text: textOf(code, expression) });
  return (blocks[block]?.statements ?? []).flatMap((statement) => {
    if (statement.kind !== "declare") return [];
    const { type, variables, start, end } = statement;
    const { lower, upper } = type.constraints;
    const isSquare = type.element === "matrix" && type.sizes.length === 1;
    const shared = {
      type: type.name,
      scalar: scalarOf(type.name),
      sizes: [...type.arraySizes, ...type.sizes, ...(isSquare ? type.sizes : [])].map(formula),
      lower: lower && formula(lower),
      upper: upper && formula(upper),
      start,
      end,
    };
    return variables.map((variable) => ({ name: variable.name, variable, line: variable.line, ...shared }));
  });
}

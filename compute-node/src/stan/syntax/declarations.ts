// The variables at the top of a block, in the form that binding data and reading draws need.
import { textOf } from "./edits.ts";
import type { Formula } from "./formulas.ts";
import type { BlockName, Expression, Tree, Type, Variable } from "./tree.ts";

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

/** A name is spelt without any parentheses around it, so `text` can tell which it is. */
export const toFormula = (code: string, expression: Expression): Formula => ({
  ...expression,
  text: expression.kind === "name" ? expression.name : textOf(code, expression),
});

/** The array's sizes, then the type's own. */
const allSizes = ({ element, arraySizes, sizes }: Type): Expression[] => [
  ...arraySizes,
  ...sizes,
  ...(element === "matrix" && sizes.length === 1 ? sizes : []),
];

/** A parameter's type without its constraints, so that it takes a stored draw as it is. */
export function unconstrainedType(code: string, type: Type): string {
  if (type.element === "other") return textOf(code, type);
  const own = allSizes(type).map((size) => textOf(code, size));
  const outer = own.splice(0, type.arrayDimensions);
  return `${outer.length > 0 ? `array[${outer}] ` : ""}${own.length > 0 ? `${type.element}[${own}]` : "real"}`;
}

/** The variables that a block declares at its top level, in order. */
export function declarationsIn({ code, blocks }: Tree, block: BlockName): Declaration[] {
  return (blocks[block]?.statements ?? []).flatMap((statement) => {
    if (statement.kind !== "declare") return [];
    const { type, variables, start, end } = statement;
    const { lower, upper } = type.constraints;
    const shared = {
      type: type.name,
      scalar: scalarOf(type.name),
      sizes: allSizes(type).map((size) => toFormula(code, size)),
      lower: lower && toFormula(code, lower),
      upper: upper && toFormula(code, upper),
      start,
      end,
    };
    return variables.map((variable) => ({ name: variable.name, variable, line: variable.line, ...shared }));
  });
}

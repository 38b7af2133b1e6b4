// The shape of an expression, where that is certain. `normal_lpdf(y | mu, 1)` is one density only if `mu` is one number.
import type { Expression, Node, NodeOf, Shape } from "./tree.ts";

const plain = (element: Shape["element"]): Shape => ({ arrayDimensions: 0, element });
const SCALAR = plain("scalar");
export const isPlain = (shape: Shape | undefined, element: Shape["element"]): boolean =>
  shape?.arrayDimensions === 0 && shape.element === element;

/** Whether it calls a library function that reads only the size of its argument. */
export const isSizeQuery = (node: Node): node is NodeOf<"call"> =>
  node.kind === "call" && ["size", "num_elements", "rows", "cols", "dims"].includes(node.name);

const REDUCTION =
  /^(dot_product|dot_self|sum|prod|mean|sd|variance|min|max|size|num_elements|rows|cols|pi|e|norm[12]|(positive|negative)_infinity|\w+_(lu?p[dm]f|lc?cdf|cdf))$/;
const ELEMENTWISE =
  /^(exp|exp2|expm1|log|log2|log10|log1p|log1m|log1p_exp|log1m_exp|log_sum_exp|log_inv_logit|logit|inv_logit|inv_cloglog|Phi|Phi_approx|inv_Phi|erf|erfc|sqrt|cbrt|square|pow|inv|inv_sqrt|inv_square|abs|fmin|fmax|fmod|fdim|fma|hypot|floor|ceil|round|step|int_step|a?(sin|cos|tan)h?|atan2|[lt]gamma|(normal|std_normal|student_t|lognormal|gamma)_rng)$/;
const PRODUCTS = new Map<string, Shape["element"]>([
  ["row_vector vector", "scalar"],
  ["matrix vector", "vector"],
  ["row_vector matrix", "row_vector"],
  ["matrix matrix", "matrix"],
]);

function afterIndexing({ arrayDimensions, element }: Shape, single: boolean[]): Shape {
  const left = arrayDimensions - single.slice(0, arrayDimensions).filter(Boolean).length;
  const [row, column] = single.slice(arrayDimensions);
  if (element !== "matrix") return { arrayDimensions: left, element: row && element !== "other" ? "scalar" : element };
  return { arrayDimensions: left, element: row ? (column ? "scalar" : "row_vector") : column ? "vector" : "matrix" };
}

function elementwise(shapes: Shape[]): Shape | undefined {
  const [first = SCALAR, ...others] = shapes.filter((shape) => !isPlain(shape, "scalar"));
  return others.every((shape) => first.arrayDimensions === 0 && isPlain(shape, first.element)) ? first : undefined;
}

function operated(symbol: string, shapes: Shape[]): Shape | undefined {
  const [left, right] = shapes;
  if (symbol === "'") {
    return isPlain(left, "vector") ? plain("row_vector") : isPlain(left, "row_vector") ? plain("vector") : left;
  }
  if (symbol === "?") return elementwise(shapes);
  if (["*", "/", "\\"].includes(symbol) && !shapes.some((shape) => isPlain(shape, "scalar"))) {
    const product = symbol === "*" ? PRODUCTS.get(`${left?.element} ${right?.element}`) : undefined;
    return product && plain(product);
  }
  return elementwise(shapes);
}

export function shapeOf(expression: Expression): Shape | undefined {
  if (expression.kind === "number") return SCALAR;
  if (expression.kind === "name") return expression.variable?.type;
  if (expression.kind === "range") return { arrayDimensions: 1, element: "scalar" };
  if (expression.kind === "call") {
    const { definitions } = expression;
    if (definitions) return definitions.every(({ returns }) => isPlain(returns, "scalar")) ? SCALAR : undefined;
    if (REDUCTION.test(expression.name)) return SCALAR;
    if (!ELEMENTWISE.test(expression.name)) return undefined;
  } else if (expression.kind !== "operator" && expression.kind !== "index") return undefined;
  const shapes = expression.parts.map((part) => shapeOf(part));
  if (!shapes.every((shape) => shape !== undefined)) return undefined;
  if (expression.kind === "operator") return operated(expression.symbol, shapes);
  if (expression.kind === "index") {
    return afterIndexing(
      shapes[0] as Shape,
      shapes.slice(1).map((shape) => isPlain(shape, "scalar")),
    );
  }
  // Over containers these two give another shape than their arguments'.
  const keepsShape = !/^log_sum_exp$|_rng$/.test(expression.name);
  return keepsShape || shapes.every((shape) => isPlain(shape, "scalar")) ? elementwise(shapes) : undefined;
}

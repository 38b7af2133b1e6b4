import type { Cursor } from "./cursor.ts";
import { parseBound, parseExpression, parseOptional } from "./parse-expression.ts";
import type { Expression, Shape, Type } from "./tree.ts";

const ELEMENTS: [RegExp, Shape["element"]][] = [
  [/^(int|real)$/, "scalar"],
  [/^(vector|simplex|unit_vector|ordered|positive_ordered|sum_to_zero_vector)$/, "vector"],
  [/^row_vector$/, "row_vector"],
  [/^((cov_|corr_|sum_to_zero_|row_stochastic_|column_stochastic_)?matrix|cholesky_factor_co(v|rr))$/, "matrix"],
  [/^(tuple|complex(_vector|_row_vector|_matrix)?)$/, "other"],
];

const elementOf = (name = ""): Shape["element"] | undefined => ELEMENTS.find(([names]) => names.test(name))?.[1];

export const seesType = (cursor: Cursor): boolean =>
  cursor.sees("array") || elementOf(cursor.peek()?.text) !== undefined;

function parseConstraint(cursor: Cursor): [string, Expression] {
  const { text } = cursor.name();
  cursor.expect("=");
  return [text, parseBound(cursor)];
}

/** One entry for each dimension. They are empty in a function's signature, as in `array[,] real`. */
export function parseDimensions(cursor: Cursor): (Expression | undefined)[] {
  cursor.expect("[");
  return cursor.take("]") ? [undefined] : cursor.list("]", parseOptional);
}

export function parseType(cursor: Cursor): Type {
  const node = cursor.mark();
  const dimensions = cursor.take("array") ? parseDimensions(cursor) : [];
  const element = elementOf(cursor.peek()?.text) ?? cursor.fail();
  const name = cursor.next().text;
  const members = cursor.take("(") ? cursor.list(")", parseType) : [];
  const constraints = Object.fromEntries(cursor.take("<") ? cursor.list(">", parseConstraint) : []);
  const isSized = element !== "scalar" && cursor.sees("[") && !["]", ","].includes(cursor.peek(1)?.text ?? "");
  const sizes = isSized && cursor.next() ? cursor.list("]", parseExpression) : [];
  const arraySizes = dimensions.filter((size) => size !== undefined);
  return node({ name, element, arrayDimensions: dimensions.length, arraySizes, sizes, constraints, members });
}

/** A type in a function's signature, where an array used to be written `real[]`. */
export function parseUnsizedType(cursor: Cursor): Type {
  const [type, element] = cursor.quoting(parseType);
  if (!cursor.sees("[")) return type;
  const [, dimensions] = cursor.quoting(parseDimensions);
  cursor.outdate(type.line, element + dimensions, `array${dimensions} ${element}`);
  return type;
}

/** The type's sizes and constraints, in the order of the text. */
export const expressionsOfType = ({ arraySizes, members, constraints, sizes }: Type): Expression[] => [
  ...arraySizes,
  ...members.flatMap(expressionsOfType),
  ...Object.values(constraints),
  ...sizes,
];

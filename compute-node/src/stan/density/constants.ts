// The numbers that a program names, as literals or as data. A truncation or a point mass is likely to lie at one.
import { numbersIn, type StanData } from "../binding/stan-data.ts";
import { evaluateScalar } from "../syntax/formulas.ts";
import type { Expression, Tree } from "../syntax/tree.ts";
import { findAll } from "../syntax/walk.ts";

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];

function valuesOf(expressions: Expression[], data: StanData): number[] {
  // Adding 0 turns -0 into 0.
  const values = expressions.map((expression) => evaluateScalar(expression, numbersIn(data)) + 0);
  return [...new Set(values)].filter(Number.isFinite);
}

export function namedConstants(tree: Tree, data: StanData): number[] {
  const negated = findAll(tree, "operator").filter(({ symbol, parts }) => symbol === "-" && parts.length === 1);
  return [...new Set([0, 1, ...valuesOf([...findAll(tree, "number"), ...findAll(tree, "name"), ...negated], data)])];
}

export function comparedConstants(tree: Tree, data: StanData): number[] {
  const sides = findAll(tree, "operator").flatMap(({ symbol, parts }) => (COMPARISONS.includes(symbol) ? parts : []));
  return valuesOf(sides, data);
}

const NEAREST = 3;

/** The few of `values` that lie nearest to `end`, at it or past it. */
export const nearestBeyond = (values: number[], end: number, direction: 1 | -1): number[] =>
  values
    .filter((value) => direction * (value - end) >= 0)
    .sort((a, b) => direction * (a - b))
    .slice(0, NEAREST);

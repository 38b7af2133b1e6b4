// Writes into a program the checks of sizes that stanli lacks. It settles them as it loads, at no cost to a gradient.
// One that fails sends the program to CmdStan, which names the fault and its line.

import { type Edit, insert, textOf } from "../../syntax/edits.ts";
import { isPlain, shapeOf } from "../../syntax/shapes.ts";
import { type Expression, type NodeOf, partsOf, type Statement, type Tree, type Variable } from "../../syntax/tree.ts";
import { UnanalysableError } from "../../syntax/unanalysable.ts";
import { callsAny, expressionsOf, statementsIn } from "../../syntax/walk.ts";
import { type Rule, sizeRulesOf } from "./size-rules.ts";

/** `native/stanli/engine.hpp` looks for this text. */
const FAILURE = 'reject("the sizes of two containers differ");';
const [SIZED, LENGTH] = ["fermiac_sized_", "fermiac_length_"];

/** Checks to go around an assignment. stanli has its own in the model block; elsewhere it may resize the variable. */
function keepingSize(variable: Variable | undefined): [before: string, after: string] | undefined {
  if (!variable || variable.block === "model" || isPlain(variable.type, "scalar")) return undefined;
  const { name, type: shape } = variable;
  const isList = shape?.arrayDimensions === (shape?.element === "scalar" ? 1 : 0);
  const measures = isPlain(shape, "matrix") ? ["rows", "cols"] : isList ? ["size"] : ["size", "num_elements"];
  return [
    `{${measures.map((measure) => `int fermiac_${measure}_ = ${measure}(${name});`).join("")}`,
    `${measures.map((measure) => `if (fermiac_${measure}_ != ${measure}(${name})) ${FAILURE}`).join("")}}`,
  ];
}

/**
 * `SIZED` passes a value on if it has length `n`, or is a scalar, or `n` is a scalar's `LENGTH`.
 * stanli checks an assignment to a slice everywhere. A matrix must be square.
 */
const HELPERS = [
  ...["real", "int"].map(
    (type) => `${type} ${SIZED}(${type} v, int n) { return v; } int ${LENGTH}(${type} v) { return -1; }`,
  ),
  ...["vector[$]", "row_vector[$]", "array[$] real", "array[$] int"].map((sized) => {
    const type = sized.replace("vector[$]", "vector").replace("$", "");
    return `${type} ${SIZED}(${type} v, int n) { ${sized.replace("$", "n < 0 ? size(v) : n")} r; r[:] = v; return r; }
      int ${LENGTH}(${type} v) { int n = size(v); return n; }`;
  }),
  `matrix ${SIZED}(matrix v, int n) { matrix[n, n] r; r[:, :] = v; return r; }`,
].join("\n");

interface Rewrite {
  code: string;
  /** Those at one offset are in the order of the text. */
  edits: Edit[];
}

/** The arguments that the rule binds, each with the Stan expression of its length. */
function lengthsUnder({ sized, length }: Rule, parts: Expression[], code: string): [Expression, string][] {
  const containers = sized.flatMap((at) => parts.at(at) ?? []).filter((part) => !isPlain(shapeOf(part), "scalar"));
  // The argument that sets the length is computed twice, so it should be a variable, or else short and of a known shape.
  const cost = (part: Expression) => (part.kind === "name" ? 0 : shapeOf(part) ? part.end - part.start : 1e9);
  const measured = length ? parts[length.at] : containers.toSorted((a, b) => cost(a) - cost(b))[0];
  const bound = containers.filter((part) => length || part !== measured);
  if (!measured || bound.length === 0) return [];
  if (callsAny(measured, /_(rng|lp|jacobian)$/)) throw new UnanalysableError();
  const formula = length?.formula ?? (shapeOf(measured) ? "size($)" : `${LENGTH}($)`);
  return bound.map((part) => [part, formula.replace("$", () => `(${textOf(code, measured)})`)]);
}

function checkCalls(expression: Expression, rewrite: Rewrite): void {
  const parts = partsOf(expression);
  const rules = expression.kind === "call" && !expression.definitions ? sizeRulesOf(expression.name) : [];
  const lengths = rules.flatMap((rule) => lengthsUnder(rule, parts, rewrite.code));
  for (const part of parts) {
    const own = lengths.filter(([bound]) => bound === part);
    for (const _ of own) rewrite.edits.push(insert(part.start, `${SIZED}(`));
    checkCalls(part, rewrite);
    for (const [, length] of own) rewrite.edits.push(insert(part.end, `, ${length})`));
  }
}

/** `vector[N] a = x, b;` becomes `vector[N] a; { a = x; } vector[N] b;`, with the checks inside the braces. */
function checkDeclaration({ variables, type, parts }: NodeOf<"declare">, rewrite: Rewrite): void {
  for (const part of parts) checkCalls(part, rewrite);
  for (const [i, variable] of variables.entries()) {
    const { name, value, start } = variable;
    if (!value) continue;
    const [before, after] = keepingSize(variable) ?? [];
    if (before) rewrite.edits.push(insert(start, `${name}; ${before}`));
    checkCalls(value, rewrite);
    const next = variables[i + 1];
    const text = `; ${after}${next ? `${textOf(rewrite.code, type)} ` : ""}`;
    if (after) rewrite.edits.push({ start: value.end, end: next?.start ?? value.end, text });
  }
}

function check(statement: Statement, rewrite: Rewrite): void {
  const target = statement.kind === "assign" ? statement.target : undefined;
  const [before, after] = keepingSize(target?.kind === "name" ? target.variable : undefined) ?? [];
  if (before) rewrite.edits.push(insert(statement.start, before));
  if (statement.kind === "declare") checkDeclaration(statement, rewrite);
  else for (const expression of expressionsOf(statement)) checkCalls(expression, rewrite);
  for (const inner of statementsIn(statement)) check(inner, rewrite);
  if (after) rewrite.edits.push(insert(statement.end, after));
}

/** Throws `UnanalysableError` if a check has no safe place. */
export function sizeCheckEdits({ code, functions, blocks }: Tree): Edit[] {
  const rewrite: Rewrite = { code, edits: [] };
  for (const { body } of functions) check(body, rewrite);
  for (const { statements } of Object.values(blocks)) for (const statement of statements) check(statement, rewrite);
  return rewrite.edits;
}

/** The functions that the edits call. */
export const sizeCheckHelpers = (edits: Edit[]): string =>
  edits.some(({ text }) => text.startsWith(SIZED)) ? HELPERS : "";

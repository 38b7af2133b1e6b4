// Writes into a program the checks of sizes that stanli lacks. It settles them as it loads, at no cost to a gradient.
// One that fails sends the program to CmdStan, which names the fault and its line.

import { splitBlocks } from "../../syntax/blocks.ts";
import { applyEdits, type Edit } from "../../syntax/edits.ts";
import { Unfollowable, unlessUnfollowable } from "../../syntax/parse-expression.ts";
import { parseFunctions, parseStatements, scalarReturns } from "../../syntax/parse-statement.ts";
import { isPlain, type Names, SCALAR, shapeOf } from "../../syntax/shapes.ts";
import { calls, type Expression, partsOf, type Shape, type Statement } from "../../syntax/tree.ts";
import { expressionsOf, statementsIn } from "../../syntax/walk.ts";
import { type Rule, sizeRulesOf } from "./size-rules.ts";

/** `native/stanli.hpp` looks for this text. */
const FAILURE = 'reject("the sizes of two containers differ");';
const [SIZED, LENGTH] = ["fermiac_sized_", "fermiac_length_"];

/** stanli checks an assignment in the model block. Elsewhere it may give the variable the size of its value. */
const mayResize = (name: string, place: Place): boolean => !place.isModel && !isPlain(place.shapeOf(name), "scalar");

function keepingSize(name: string, place: Place): [before: string, after: string] {
  const shape = place.shapeOf(name);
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

interface Place extends Names {
  code: string;
  /** Stan has no shadowing, so a later declaration of a name can replace an earlier one. */
  scope: Map<string, Shape | undefined>;
  isModel: boolean;
  /** In the order of the text. */
  edits: Edit[];
}

const insert = ({ edits }: Place, at: number, text: string) => edits.push({ start: at, end: at, text });

/** The arguments that the rule binds, each with the Stan expression of its length. */
function lengthsUnder({ sized, length }: Rule, parts: Expression[], place: Place): [Expression, string][] {
  const containers = sized
    .flatMap((at) => parts.at(at) ?? [])
    .filter((part) => !isPlain(shapeOf(part, place), "scalar"));
  // The yardstick is computed twice, so it should be a plain variable, or else a short expression of a known shape.
  const cost = (part: Expression) => (part.kind === "name" ? 0 : shapeOf(part, place) ? part.end - part.start : 1e9);
  const yardstick = length ? parts[length.at] : containers.toSorted((a, b) => cost(a) - cost(b))[0];
  const bound = containers.filter((part) => length || part !== yardstick);
  if (!yardstick || bound.length === 0) return [];
  if (calls(yardstick, /_(rng|lp|jacobian)$/)) throw new Unfollowable();
  const formula = length?.formula ?? (shapeOf(yardstick, place) ? "size($)" : `${LENGTH}($)`);
  return bound.map((part) => [
    part,
    formula.replace("$", () => `(${place.code.slice(yardstick.start, yardstick.end)})`),
  ]);
}

function checkCalls(expression: Expression, place: Place): void {
  const parts = partsOf(expression);
  const rules = expression.kind === "call" && !place.functions.has(expression.name) ? sizeRulesOf(expression.name) : [];
  const lengths = rules.flatMap((rule) => lengthsUnder(rule, parts, place));
  for (const part of parts) {
    const own = lengths.filter(([bound]) => bound === part);
    for (const _ of own) insert(place, part.start, `${SIZED}(`);
    checkCalls(part, place);
    for (const [, length] of own) insert(place, part.end, `, ${length})`);
  }
}

/** `vector[N] a = x, b;` becomes `vector[N] a; { a = x; } vector[N] b;`, with the checks inside the braces. */
function checkDeclaration({ variables, shape, parts, start }: Statement & { kind: "declare" }, place: Place): void {
  const type = place.code.slice(start, variables[0]?.start);
  for (const part of parts) checkCalls(part, place);
  for (const [i, { name, value, start: named }] of variables.entries()) {
    place.scope.set(name, shape);
    if (!value) continue;
    const [before, after] = keepingSize(name, place);
    if (mayResize(name, place)) insert(place, named, `${name}; ${before}`);
    checkCalls(value, place);
    const next = variables[i + 1];
    if (mayResize(name, place))
      place.edits.push({ start: value.end, end: next?.start ?? value.end, text: `; ${after}${next ? type : ""}` });
  }
}

function check(statement: Statement, place: Place): void {
  const name = statement.kind === "assign" && statement.target.kind === "name" ? statement.target.name : "";
  const [before, after] = name && mayResize(name, place) ? keepingSize(name, place) : ["", ""];
  insert(place, statement.start, before);
  if (statement.kind === "declare") checkDeclaration(statement, place);
  else for (const expression of expressionsOf(statement)) checkCalls(expression, place);
  if (statement.kind === "for")
    place.scope.set(statement.variable, statement.over.kind === "range" ? SCALAR : undefined);
  for (const inner of statementsIn(statement)) check(inner, place);
  insert(place, statement.end, after);
}

function rewrite(code: string): string {
  const { functions: functionBlock, ...blocks } = splitBlocks(code);
  const definitions = parseFunctions(functionBlock?.tokens ?? []);
  const shared = { code, functions: scalarReturns(definitions), edits: [] as Edit[] };
  const placeOf = (scope: Place["scope"], isModel = false) => ({
    ...shared,
    scope,
    isModel,
    shapeOf: scope.get.bind(scope),
  });
  for (const { parameters, body } of definitions) check(body, placeOf(new Map(parameters)));
  const globals = new Map();
  for (const [name, { tokens }] of Object.entries(blocks)) {
    const place = placeOf(globals, name === "model");
    for (const statement of parseStatements(tokens)) check(statement, place);
  }
  return applyEdits(code, shared.edits);
}

/** Nothing if a check has no safe place, which leaves the program to CmdStan. */
export function withSizeChecks(code: string): string | undefined {
  const checked = unlessUnfollowable(() => rewrite(code));
  if (!checked?.includes(SIZED)) return checked;
  const at = splitBlocks(checked).functions?.bodyStart;
  return at ? checked.slice(0, at) + HELPERS + checked.slice(at) : `functions {${HELPERS}}${checked}`;
}

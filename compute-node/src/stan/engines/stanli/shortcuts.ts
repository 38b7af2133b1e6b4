// A rewritten program that gives a probe the same generated quantities sooner. The host compares it with the real
// program before it trusts it: see `native/probe/shortcut.hpp`.
import { type Declaration, declarationsIn, unconstrainedType } from "../../syntax/declarations.ts";
import { replace, textOf } from "../../syntax/edits.ts";
import { parse } from "../../syntax/parse.ts";
import type { Program } from "../../syntax/program.ts";
import type { Tree, Type, Variable } from "../../syntax/tree.ts";
import { assignedIn, callsAny, findAll, type Roots } from "../../syntax/walk.ts";
import type { Case, Query } from "../types.ts";
import { findUnproven } from "./admission.ts";
import { assemble, bodiesOf, createWriter, declaredAlone, variablesIn } from "./source.ts";

/** The real transformed data that is declared from `sources` and would have the same value after the rest of its block. */
function derivedFrom(sources: Variable[], tree: Tree): Declaration[] {
  const block = tree.blocks["transformed data"];
  const assigned = findAll(block, "assign").flatMap(({ target }) => assignedIn(target));
  const reached = new Set<Variable | undefined>(sources);
  return declaredAlone(tree, "transformed data").filter(({ variable, scalar, end }) => {
    const statement = block?.statements.find((each) => each.end === end);
    const read = variablesIn(statement);
    const isDerived =
      scalar === "real" &&
      !read.isDisjointFrom(reached) &&
      !callsAny(statement, /_rng$/) &&
      !assigned.some((later) => later.start >= end && (later.variable === variable || read.has(later.variable)));
    if (isDerived) reached.add(variable);
    return isDerived;
  });
}

/**
 * The generator with plain parameters, which takes a draw as it is. The real data in `names` becomes parameters too, so
 * that new values for it need no new model. Only generated quantities may read that data, directly or through
 * transformed data, and the declarations of both move there, bounds and all.
 */
export function liftedSource(tree: Tree, names: string[]): object | undefined {
  const { code, blocks } = tree;
  const lifted = declaredAlone(tree, "data").filter(
    ({ name, scalar, sizes }) => names.includes(name) && scalar === "real" && sizes.length < 2,
  );
  if (lifted.length < names.length) return undefined;
  const derived = derivedFrom(
    lifted.map(({ variable }) => variable),
    tree,
  );
  const moved = [...lifted, ...derived];
  const staying: Roots = [
    blocks.data,
    blocks["transformed data"]?.statements.filter(({ start }) => !derived.some((each) => each.start === start)),
    blocks.parameters,
    blocks["transformed parameters"],
  ];
  const read = variablesIn(staying);
  if (moved.some(({ variable }) => read.has(variable))) return undefined;

  const cuts = moved.map((declaration) => replace(declaration, ""));
  const bodies = { ...bodiesOf(tree, cuts), model: "" };
  const plain = (suffix: string) => (each: Declaration) =>
    `${unconstrainedType(code, each.variable.type as Type)} ${each.name}${suffix};`;
  bodies.parameters = [...declarationsIn(tree, "parameters").map(plain("")), ...lifted.map(plain("_lifted_"))].join("");
  bodies["generated quantities"] =
    lifted.map((each) => `${textOf(code, each).slice(0, -1)} = ${each.name}_lifted_;`).join("") +
    derived.map((each) => textOf(code, each)).join("") +
    bodies["generated quantities"];
  // A branch on that data is now a choice at run time.
  const rewritten = parse(assemble(bodies));
  if (lifted.length > 0 && findUnproven(rewritten)) return undefined;
  return { variants: ["", createWriter(rewritten)({})], rejections: [], variables: lifted.map(({ name }) => name) };
}

export function createShortcuts({ tree, generatedQuantities }: Program) {
  const byNames = new Map<string, object | undefined>();
  return ({ points, outputs }: Query, cases: Case[]): object => {
    const isGenerated = outputs.length > 0 && outputs.every((name) => Object.hasOwn(generatedQuantities, name));
    if (!isGenerated || !("draws" in points) || cases.some(({ data }) => data)) return {};
    const names = new Set<string>();
    for (const { cells = [] } of cases) for (const [name] of cells) names.add(name);
    const key = [...names].sort().join();
    if (!byNames.has(key)) byNames.set(key, liftedSource(tree, [...names]));
    return { shortcut: byNames.get(key) };
  };
}

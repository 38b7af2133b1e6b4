// Which variables the value of an expression is computed from.
import { isSizeQuery } from "./shapes.ts";
import { type Expression, type NodeOf, partsOf, type Tree, type Variable } from "./tree.ts";
import { assignmentsIn } from "./walk.ts";

export type Sources = ReturnType<typeof sourcesIn>;

export function sourcesIn(tree: Tree) {
  const assigned = assignmentsIn(tree);

  /** The expression's own nodes, and those of all that is assigned to its variables. A size is no part of a value. */
  function reach(expressions: Expression[], { withIndices = false, stopsAt = (_: Expression): boolean => false } = {}) {
    const reached = new Set(expressions);
    for (const node of reached) {
      if (isSizeQuery(node) || stopsAt(node)) continue;
      const parts = partsOf(node).slice(0, node.kind === "index" && !withIndices ? 1 : undefined);
      for (const next of node.kind === "name" ? (assigned.get(node.variable) ?? []) : parts) reached.add(next);
    }
    return [...reached];
  }

  /** The variables of one block that the expressions are computed from. */
  const from = (block: "data" | "parameters", expressions: Expression[], { withIndices = false } = {}): Variable[] =>
    reach(expressions, { withIndices }).flatMap((node) =>
      node.kind === "name" && node.variable?.block === block ? [node.variable] : [],
    );
  return { assigned, reach, from };
}

/** A log density, mass or tail, whose first argument is its variate. */
export const isDensity = (node: { kind: string; name?: string }): node is NodeOf<"call"> =>
  node.kind === "call" && /_(lu?p[dm]f|lc?cdf)$/.test(node.name ?? "");

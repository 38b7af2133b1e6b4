// What stanli can settle from the data as it loads a program, and what it must leave to each evaluation.

import { isSizeQuery } from "../../syntax/shapes.ts";
import { conditionOf, type Node, partsOf, type Tree } from "../../syntax/tree.ts";
import { functionsReachedFrom, isStatement, type Visit, walk } from "../../syntax/walk.ts";
import { calleesOf, type Dependence, dependenceIn, isDraw, type Subject } from "../dependence.ts";

export type Variation = ReturnType<typeof variationIn>;

/** What may hold a value, in any cell, that is known at loading. */
function constantsIn({ nodes, assignments, spread }: Dependence, varying: Set<Subject>): Set<Subject> {
  const isSettled = (node: Node) => node.kind !== "function" && !isStatement(node) && !varying.has(node);
  // `x += 1` makes nothing constant that was not.
  const updates = assignments.filter(({ visit: { node } }) => node.kind === "assign" && node.symbol !== "=");
  const added = new Set<Subject>(updates.map(({ value }) => value));
  return spread(
    nodes.filter((node) => isSettled(node) || isSizeQuery(node)),
    (from, to, reached) => {
      if (!("kind" in to)) return !added.has(from);
      if (to.kind === "function") return true;
      if (isStatement(to) || isDraw(to)) return false;
      if (to.kind === "operator" && to.symbol === "?") return from !== to.parts[0];
      const passesCells = to.kind === "array" || to.kind === "row" || calleesOf(to).length > 0;
      return passesCells || partsOf(to).every((part) => reached.has(part));
    },
  );
}

export function variationIn(tree: Tree) {
  const dependence = dependenceIn(tree);
  const { visits, nodes, spread } = dependence;
  const { parameters, "transformed parameters": transformed, model } = tree.blocks;
  const varying = spread([
    ...(parameters?.statements.flatMap((each) => (each.kind === "declare" ? each.variables : [])) ?? []),
    ...nodes.filter((node) => isDraw(node) || (node.kind === "call" && node.name === "target")),
  ]);
  const varies = (subject: Subject | undefined) => subject !== undefined && varying.has(subject);
  const calls = visits.flatMap((visit) => calleesOf(visit.node).map((callee) => ({ callee, visit })));
  const callers = Map.groupBy(calls, ({ callee }): Node => callee);

  /** The nodes that pass `test`, with all that holds or calls them. */
  function enclosersOf(test: (node: Node) => boolean): Set<Node> {
    const holders = new Set<Visit>(visits.filter(({ node }) => test(node)));
    for (const { node, parent } of holders) {
      if (parent) holders.add(parent);
      for (const { visit } of callers.get(node) ?? []) holders.add(visit);
    }
    return new Set(holders.values().map(({ node }) => node));
  }

  const density = [transformed, model];
  return {
    ...dependence,
    /** For a statement: whether it runs, or which cell it writes, is decided at each evaluation. */
    varies,
    isChoice: (node: Node) => varies(conditionOf(node)),
    constants: constantsIn(dependence, varying),
    enclosersOf,
    inDensity: new Set(walk([density, functionsReachedFrom(density)]).map(({ node }) => node)),
  };
}

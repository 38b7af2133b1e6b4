// stanli records a loop afresh whenever a branch in it goes another way, if the loop also assigns to something outside
// itself. A change point written so takes it fifty times as long as CmdStan.
import type { Expression, Statement } from "../../syntax/tree.ts";
import { expressionsOf, nodesOf, pathsFrom, type Runtime } from "../../syntax/walk.ts";
import { stemOf, type Variation } from "./variation.ts";

/** Whether the density has such a loop. */
export function hasSlowLoop({ functions, sampled }: Runtime, { assignments, late, mayVary }: Variation): boolean {
  const branching = new Set<string>();
  function chooses(node: Expression): boolean {
    if (node.kind === "call") return branching.has(stemOf(node.name));
    return node.kind === "operator" && node.symbol === "?" && node.parts.slice(0, 1).some(mayVary);
  }
  const isChoice = (statement: Statement) =>
    late.has(statement) || expressionsOf(statement).flatMap(nodesOf).some(chooses);
  for (const { name, body } of functions) {
    if (pathsFrom(body).some((path) => path.slice(-1).some(isChoice))) branching.add(stemOf(name));
  }
  const choosing = new Set(sampled.filter((path) => path.slice(-1).some(isChoice)).flat());
  return assignments.some(({ within }) => within.some((loop) => loop.kind === "for" && choosing.has(loop)));
}

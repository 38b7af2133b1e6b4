// stanli has no graph for `bernoulli_rng(p) ? 0 : poisson_rng(rate)`. It then walks the syntax tree for all generated
// quantities, which is ten times slower and lacks many functions. Written with `if`, the same draws get a graph.
import { applyEdits, type Edit, replace, textOf } from "../../syntax/edits.ts";
import { parse } from "../../syntax/parse.ts";
import type { Expression, Node, Tree } from "../../syntax/tree.ts";
import { callsAny, walk } from "../../syntax/walk.ts";
import { findUnproven } from "./admission.ts";

const isDrawnChoice = (value?: Expression): value is Expression & { kind: "operator" } =>
  value?.kind === "operator" && value.symbol === "?" && callsAny(value.parts[0], /_rng$/);

/** `store` is the text that takes the value, such as `y_rep[n] =`. */
function branches(code: string, store: string, value: Expression): string {
  if (!isDrawnChoice(value)) return `{ ${store} ${textOf(code, value)}; }`;
  const [condition, yes, no] = value.parts as [Expression, Expression, Expression];
  return `{ if (${textOf(code, condition)}) ${branches(code, store, yes)} else ${branches(code, store, no)} }`;
}

function asBranches(code: string, node: Node): Edit[] {
  if (node.kind === "assign" && isDrawnChoice(node.value) && !callsAny(node.target, /_rng$/))
    return [replace(node, branches(code, `${textOf(code, node.target)} ${node.symbol}`, node.value))];
  if (node.kind !== "declare") return [];
  const [{ name = "", value = undefined } = {}, another] = node.variables;
  if (another || !isDrawnChoice(value)) return [];
  return [replace(node, `${textOf(code, node.type)} ${name}; ${branches(code, `${name} =`, value)}`)];
}

/** The program with such choices as branches, unless stanli is not known to get those right. */
export function withDrawnChoicesAsBranches(tree: Tree): Tree {
  const { code, functions, blocks } = tree;
  const edits = [...walk([functions, blocks["generated quantities"]])].flatMap(({ node }) => asBranches(code, node));
  if (edits.length === 0) return tree;
  const rewritten = parse(applyEdits(code, edits));
  return findUnproven(rewritten) ? tree : rewritten;
}

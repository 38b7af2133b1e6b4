// The one way through a tree.
import {
  type Block,
  type Expression,
  type FunctionDefinition,
  type Node,
  type NodeOf,
  partsOf,
  type Statement,
  type Tree,
  type Variable,
} from "./tree.ts";

/** Where a walk starts. A block that the program lacks is `undefined`, and holds nothing. */
export type Roots = Tree | Block | Node | undefined | Roots[];

export interface Visit {
  node: Node;
  parent?: Visit;
}

/** The statement's own expressions, in the order of the text. */
export function expressionsOf(statement: Statement): Expression[] {
  if (statement.kind === "declare")
    return [...statement.parts, ...statement.variables.flatMap(({ value }) => value ?? [])];
  if (statement.kind === "assign") return [statement.target, statement.value];
  if (statement.kind === "increment") return statement.parts;
  if (statement.kind === "effect") return [statement.call];
  if (statement.kind === "return") return statement.value ? [statement.value] : [];
  if (statement.kind === "for") return [statement.over];
  return "condition" in statement ? [statement.condition] : [];
}

/** The statements that it directly holds. */
export const statementsIn = (statement: Statement): Statement[] =>
  "branches" in statement ? statement.branches : "body" in statement ? [statement.body].flat() : [];

const STATEMENT_KINDS = new Set<Node["kind"]>([
  ...(["declare", "assign", "increment", "effect", "return", "jump"] as const),
  ...(["if", "for", "while", "block"] as const),
]);
export const isStatement = (node: Node): node is Statement => STATEMENT_KINDS.has(node.kind);

export function childrenOf(node: Node): Node[] {
  if (node.kind === "function") return [node.body];
  return isStatement(node) ? [...expressionsOf(node), ...statementsIn(node)] : partsOf(node);
}

function topNodes(roots: Roots): Node[] {
  if (!roots) return [];
  if (Array.isArray(roots)) return roots.flatMap(topNodes);
  if ("kind" in roots) return [roots];
  return "statements" in roots ? roots.statements : [...roots.functions, ...topNodes(Object.values(roots.blocks))];
}

/**
 * Every node, each before what it holds, in the order of the text. It leaves out what a node holds where `enters` says no.
 * It does not recurse, so no depth is too great for it.
 */
export function* walk(roots: Roots, enters: (node: Node) => boolean = () => true): Generator<Visit> {
  const pending: Visit[] = topNodes(roots)
    .map((node) => ({ node }))
    .reverse();
  for (let visit = pending.pop(); visit; visit = pending.pop()) {
    yield visit;
    if (!enters(visit.node)) continue;
    for (const node of childrenOf(visit.node).toReversed()) pending.push({ node, parent: visit });
  }
}

/** The nodes of one kind, in the order of the text. */
export function findAll<Kind extends Node["kind"]>(roots: Roots, kind: Kind): NodeOf<Kind>[] {
  const found: NodeOf<Kind>[] = [];
  for (const { node } of walk(roots)) if (node.kind === kind) found.push(node as NodeOf<Kind>);
  return found;
}

/** The nodes that hold it, innermost first. */
export function ancestorsOf({ parent }: Visit): Node[] {
  const ancestors: Node[] = [];
  for (let visit = parent; visit; visit = visit.parent) ancestors.push(visit.node);
  return ancestors;
}

export const namesIn = (roots: Roots): string[] => findAll(roots, "name").map(({ name }) => name);

export const callsAny = (roots: Roots, names: RegExp): boolean =>
  walk(roots).some(({ node }) => node.kind === "call" && names.test(node.name));

/** The program's own functions that `roots` may run, directly, through one another or through a solver. */
export function functionsReachedFrom(roots: Roots): FunctionDefinition[] {
  const reached = new Set<FunctionDefinition>();
  function addCalledIn(caller: Roots): void {
    for (const { node } of walk(caller))
      if ("definitions" in node) for (const definition of node.definitions ?? []) reached.add(definition);
  }
  addCalledIn(roots);
  for (const definition of reached) addCalledIn(definition);
  return [...reached];
}

/** The names on the left of an assignment that it writes to, without those in their indices. */
export function assignedIn(target: Expression): NodeOf<"name">[] {
  if (target.kind === "name") return [target];
  return (target.kind === "index" ? target.parts.slice(0, 1) : partsOf(target)).flatMap(assignedIn);
}

export const assignedNames = (target: Expression): string[] => assignedIn(target).map(({ name }) => name);

/** Everything that is assigned to each variable, or passed as each argument. */
export function assignmentsIn(tree: Tree): Map<Variable | undefined, Expression[]> {
  const assigned = new Map<Variable | undefined, Expression[]>();
  function add(variable?: Variable, value?: Expression): void {
    if (variable && value && !assigned.get(variable)?.push(value)) assigned.set(variable, [value]);
  }
  for (const { node } of walk(tree)) {
    if (node.kind === "declare") for (const variable of node.variables) add(variable, variable.value);
    if (node.kind === "assign") for (const { variable } of assignedIn(node.target)) add(variable, node.value);
    if (node.kind !== "call") continue;
    const [callee, slice, _grainSize, ...shared] = node.parts;
    const isSliced = node.name.startsWith("reduce_sum") && callee?.kind === "name";
    const given = isSliced ? [slice, undefined, undefined, ...shared] : node.parts;
    for (const { parameters } of (isSliced ? callee.definitions : node.definitions) ?? [])
      for (const [at, parameter] of [...parameters.values()].entries()) add(parameter, given[at]);
  }
  return assigned;
}

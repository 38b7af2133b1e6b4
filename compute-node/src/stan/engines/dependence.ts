// What depends on what in the part of a program that runs at each evaluation, following calls. Order is ignored, and a
// function is treated once for all its calls, so this can only overstate a dependence.
import { isSizeQuery } from "../syntax/shapes.ts";
import {
  conditionOf,
  type Expression,
  type FunctionDefinition,
  indexed,
  type Node,
  type NodeOf,
  partsOf,
  type Statement,
  type Tree,
  type Variable,
} from "../syntax/tree.ts";
import { ancestorsOf, assignedIn, functionsReachedFrom, isStatement, type Visit, walk } from "../syntax/walk.ts";

/** An expression or a variable stands for its value, a function for its result, and a statement for whether it runs. */
export type Subject = Node | Variable;

export interface Assignment {
  variable: Variable;
  value: Expression;
  /** Of the statement, or of the call that passes an argument. */
  visit: Visit;
}

export type Dependence = ReturnType<typeof dependenceIn>;

/** The program's own functions that a call runs, itself or through a solver. */
export const calleesOf = (node: Node): FunctionDefinition[] => ("definitions" in node && node.definitions) || [];

const indicesIn = (target: Expression): Expression[] =>
  target.kind === "index" ? [...target.parts.slice(0, 1).flatMap(indicesIn), ...target.parts.slice(1)] : [];

/** The arguments that may reach a parameter of a function that a solver is given. */
function passedBy({ name, parts }: NodeOf<"call">, parameter: Variable, at: number): Expression[] {
  // Its function takes the slice and the slice's two ends, and then the remaining arguments as they are.
  if (name.startsWith("reduce_sum")) return parts.slice([1, 2, 2][at] ?? at).slice(0, 1);
  const isReal = (part: Expression) => part.kind === "name" && part.variable?.type?.name !== "int";
  return parts.slice(1).filter((part) => parameter.type?.name !== "int" || !isReal(part));
}

export function dependenceIn({ blocks }: Tree) {
  const evaluated = [blocks.parameters, blocks["transformed parameters"], blocks.model, blocks["generated quantities"]];
  const visits = [...walk([evaluated, functionsReachedFrom(evaluated)])];
  const assignments: Assignment[] = [];
  const dependents = new Map<Subject, Subject[]>();

  function link(inputs: (Subject | undefined)[], dependent: Subject): void {
    for (const input of inputs) {
      if (input && !dependents.get(input)?.push(dependent)) dependents.set(input, [dependent]);
    }
  }

  function assign(variable: Variable | undefined, value: Expression | undefined, visit: Visit): void {
    if (!variable || !value) return;
    assignments.push({ variable, value, visit });
    link([value], variable);
  }

  function linkCall(visit: Visit, callee: FunctionDefinition): void {
    const { node, parent } = visit;
    const around = ancestorsOf(visit);
    const statement = around.findIndex(isStatement);
    link([around[statement], ...around.slice(0, statement).map(conditionOf)], callee.body);
    link([callee], node);
    for (const [at, parameter] of [...callee.parameters.values()].entries()) {
      if (node.kind === "call") assign(parameter, node.parts[at], visit);
      else if (parent?.node.kind === "call") {
        for (const value of passedBy(parent.node, parameter, at)) assign(parameter, value, visit);
      }
    }
  }

  function linkStatement(statement: Statement, visit: Visit): void {
    const holder = visit.parent?.node;
    if (holder && isStatement(holder)) link([holder, conditionOf(holder)], statement);
    if (holder?.kind === "for" && holder.over.kind === "range") link([holder.over], statement);
    if (statement.kind === "for") link([statement.over], statement.counter);
    if (statement.kind === "declare") for (const each of statement.variables) assign(each, each.value, visit);
    if (statement.kind === "assign") {
      link(indicesIn(statement.target), statement);
      for (const { variable } of assignedIn(statement.target)) {
        assign(variable, statement.value, visit);
        if (variable) link([statement], variable);
      }
    }
    if (statement.kind !== "return" && statement.kind !== "jump") return;
    // Whether it runs decides whether the rest of its function or loop does.
    const left = statement.kind === "return" ? ["function"] : ["for", "while"];
    const cutShort = ancestorsOf(visit).find(({ kind }) => left.includes(kind)) as FunctionDefinition | NodeOf<"for">;
    link([statement], cutShort.body);
    if (statement.kind === "return") link([statement, statement.value], cutShort);
  }

  for (const visit of visits) {
    const { node } = visit;
    const callees = calleesOf(node);
    if (node.kind === "function") continue;
    if (isStatement(node)) linkStatement(node, visit);
    else if (callees.length > 0) for (const callee of callees) linkCall(visit, callee);
    else if (node.kind === "name") link([node.variable], node);
    else if (isSizeQuery(node) && node.parts.every((part) => indexed(part).kind === "name")) {
      link(node.parts.flatMap(indicesIn), node);
    } else link(partsOf(node), node);
  }

  /** The sources and all that depends on them, as far as `passes` lets it through. */
  function spread(
    sources: Subject[],
    passes: (from: Subject, to: Subject, reached: Set<Subject>) => boolean = () => true,
  ): Set<Subject> {
    const reached = new Set(sources);
    for (const from of reached) {
      for (const to of dependents.get(from) ?? []) if (!reached.has(to) && passes(from, to, reached)) reached.add(to);
    }
    return reached;
  }

  const nodes = visits.map(({ node }) => node);
  return { visits, nodes, assignments, spread };
}

export const isDraw = (node: Node): boolean => node.kind === "call" && !node.definitions && node.name.endsWith("_rng");

/** The output variables that depend on a random draw. */
export function randomVariables(tree: Tree): string[] {
  const { nodes, spread } = dependenceIn(tree);
  const reached = [...spread(nodes.filter(isDraw))];
  return reached.flatMap((subject) => ("role" in subject && subject.role === "global" ? subject.name : []));
}

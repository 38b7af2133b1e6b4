// What in a program changes from one evaluation to the next, and so cannot be settled as stanli loads it.

import { Unfollowable } from "../../syntax/parse-expression.ts";
import { SIZE_QUERIES } from "../../syntax/shapes.ts";
import { calls, type Expression, type FunctionDefinition, partsOf, type Statement } from "../../syntax/tree.ts";
import { assignedNames, expressionsOf, namesIn, nodesOf, type Path, type Runtime } from "../../syntax/walk.ts";

/** Bounds the time that a very tangled program takes. */
const MOST_ROUNDS = 12;

export interface Assignment {
  name: string;
  /** The name and the offset of its declaration, since blocks and loops reuse names. */
  key: string;
  /** What the statement reads. */
  inputs: Expression[];
  /** The branches and loops around it, as far out as the variable's declaration. */
  within: Statement[];
}

function readBy(statement: Statement): Expression[] {
  if (statement.kind !== "assign" || statement.symbol !== "=") return expressionsOf(statement);
  return [statement.value, ...nodesOf(statement.target).flatMap((node) => partsOf(node).slice(1))];
}

/** Stan has no shadowing, so a name means its latest declaration. */
function assignmentsIn(paths: Path[]): Assignment[] {
  const declaredAt = new Map<string, number>();
  return paths.flatMap((path) => {
    const statement = path.at(-1) as Statement;
    const assignment = (name: string, inputs: Expression[]): Assignment => {
      const since = declaredAt.get(name) ?? 0;
      const within = path.slice(0, -1).filter(({ kind, start }) => kind !== "block" && start > since);
      return { name, key: `${name} ${since}`, inputs, within };
    };
    if (statement.kind === "assign") {
      return assignedNames(statement.target).map((name) => assignment(name, readBy(statement)));
    }
    const looped = statement.kind === "for" ? [{ name: statement.variable, value: statement.over }] : [];
    return (statement.kind === "declare" ? statement.variables : looped).flatMap(({ name, value }) => {
      declaredAt.set(name, statement.start);
      return value ? assignment(name, [value]) : [];
    });
  });
}

export const stemOf = (name: string): string => name.replace(/_lu?p[dm]f$/, "_lpdf");

/** The parameters of the program's own functions that a call gives a value which passes `test`. */
function parametersGiven(
  node: Expression,
  overloads: Map<string, FunctionDefinition[]>,
  test: (value: Expression) => boolean,
): string[] {
  // A function that is named and not called is passed to a solver.
  const isGiven = (_: string, at: number) => node.kind === "name" || test(partsOf(node)[at] ?? node);
  const called = "name" in node ? overloads.get(stemOf(node.name)) : undefined;
  return called?.flatMap(({ parameters }) => [...parameters.keys()].filter(isGiven)) ?? [];
}

/** Adds to `names` until nothing more qualifies. `find` is lazy, so one round follows a whole chain of assignments. */
function grow(names: Set<string>, find: () => Iterable<string>): void {
  for (let [before, round] = [-1, 0]; before < names.size; round++) {
    if (round > MOST_ROUNDS) throw new Unfollowable();
    before = names.size;
    for (const name of find()) names.add(name);
  }
}

export interface Variation {
  assignments: Assignment[];
  /** The names that some statement reads. */
  read: Set<string>;
  /** The branches and loops that may be decided at run time. */
  late: Set<Statement>;
  mayVary(value: Expression): boolean;
  mustVary(assignment: Assignment): boolean;
}

/** It goes by names, not by order. */
export function variationOf({ functions, paths }: Runtime, parameters: string[]): Variation {
  const assignments = assignmentsIn(paths);
  const overloads = Map.groupBy(functions, ({ name }) => stemOf(name));
  const reads = paths.flatMap((path) => path.slice(-1).flatMap(readBy));

  const mayVary = new Set(parameters);
  const may = (value: Expression) =>
    calls(value, /_(rng|lp)$|^target$/) || namesIn(value).some((name) => mayVary.has(name));
  const headVaries = (statement: Statement) => expressionsOf(statement).some(may);
  /** The branches and loops that are decided at run time, as a loop is if a `break` or `continue` in it is. */
  const lateStatements = () =>
    new Set(
      paths.flatMap((path) => {
        const statement = path.at(-1) as Statement;
        if (statement.kind === "jump") return path.some(headVaries) ? path : [];
        return ["if", "for", "while"].includes(statement.kind) && headVaries(statement) ? statement : [];
      }),
    );
  const nodes = reads.flatMap(nodesOf);
  grow(mayVary, function* () {
    const late = lateStatements();
    for (const each of assignments) {
      if (each.inputs.some(may) || each.within.some((branch) => late.has(branch))) yield each.name;
    }
    for (const node of nodes) yield* parametersGiven(node, overloads, may);
  });

  const mustVary = new Set(parameters);
  const must = (value: Expression): boolean => {
    if (value.kind === "name") return mustVary.has(value.name);
    if (value.kind === "operator" && value.symbol === "?") return value.parts.slice(1).every(must);
    if (value.kind === "call" && SIZE_QUERIES.includes(value.name)) return false;
    return (value.kind === "call" && value.name.endsWith("_rng")) || partsOf(value).some(must);
  };
  const varies = ({ inputs }: Assignment) => inputs.some(must);
  const byName = Map.groupBy(assignments, ({ name }) => name);
  grow(mustVary, () => byName.entries().flatMap(([name, all]) => (all.every(varies) ? [name] : [])));

  return { assignments, read: new Set(reads.flatMap(namesIn)), late: lateStatements(), mayVary: may, mustVary: varies };
}

// How much each variable may know of the labels, at one point of the program.

import { SIZE_QUERIES } from "../syntax/shapes.ts";
import { type Expression, isName, partsOf } from "../syntax/tree.ts";
import { UnanalysableError } from "../syntax/unanalysable.ts";

/**
 * What a value may depend on, from least to most: no label; no label so far, though it does elsewhere in the program;
 * labels of earlier rows; its own row's too; any label. Rows are those of the outermost loop.
 */
export const KNOWS = { nothing: 0, nothingYet: 1, earlier: 2, own: 3, any: 4 } as const;
export type Level = number;

export interface Variable {
  /** For a variable bound to labels: what its element at the current row knows. */
  atRow?: Level;
  /** A loop's counter that starts from 1 or more. */
  isPositive?: boolean;
}

/** Bounds the time spent on any program. */
const MOST_STEPS = 3_000_000;

export function createKnowledge() {
  const scope = new Map<string, Variable>();
  /** A level only rises within a row, which is safe for a container that is written one cell at a time. */
  const levels = new Map<Variable, Level>();
  /** Variables that hold something of the labels at any point. */
  const touched = new Set<Variable>();
  const generator: Variable = {};
  const target: Variable = {};
  let steps = 0;

  function spend(count: number): void {
    steps += count;
    if (steps > MOST_STEPS) throw new UnanalysableError();
  }

  const levelOf = (variable: Variable): Level =>
    levels.get(variable) ?? (touched.has(variable) ? KNOWS.nothingYet : KNOWS.nothing);

  function raise(variable: Variable, level: Level): void {
    if (level === KNOWS.nothing) return;
    touched.add(variable);
    if (level > levelOf(variable)) levels.set(variable, level);
  }

  function lookUp(name: string): Variable {
    const variable = scope.get(name);
    if (variable) return variable;
    throw new UnanalysableError();
  }

  function isEarlierRow(index: Expression | undefined, row: string | undefined): boolean {
    if (index?.kind !== "operator" || index.symbol !== "-" || !isName(index.parts[0], row)) return false;
    const back = index.parts[1];
    return back?.kind === "number" ? back.value >= 1 : back?.kind === "name" && lookUp(back.name).isPositive === true;
  }

  /** What a value knows. With `random`, the state of the generator counts too. */
  function read(expression: Expression, row: string | undefined, random: boolean): Level {
    spend(1);
    // A name with definitions is a function that is passed to a solver.
    if (expression.kind === "name") return expression.definitions ? KNOWS.nothing : levelOf(lookUp(expression.name));
    const parts = partsOf(expression);
    const highest = (some: Expression[]) => some.reduce((level, part) => Math.max(level, read(part, row, random)), 0);
    const [first, index] = parts;
    const atRow = first?.kind === "name" && !first.definitions ? lookUp(first.name).atRow : undefined;
    if (expression.kind === "index" && atRow !== undefined && atRow <= KNOWS.own) {
      if (isName(index, row)) return Math.max(atRow, highest(parts.slice(1)));
      if (isEarlierRow(index, row)) return Math.max(KNOWS.earlier, highest(parts.slice(1)));
    }
    if (expression.kind !== "call") return highest(parts);
    if (atRow !== undefined && SIZE_QUERIES.includes(expression.name) && !expression.definitions) return KNOWS.nothing;
    if (expression.name === "target") return levelOf(target);
    return Math.max(highest(parts), random && expression.name.endsWith("_rng") ? levelOf(generator) : 0);
  }

  return {
    scope,
    touched,
    generator,
    target,
    levelOf,
    raise,
    lookUp,
    read,
    forget: (variable: Variable) => levels.delete(variable),
    forgetAll: () => levels.clear(),
    /** Moves every variable from one level to another, as when a row ends. */
    shift(from: Level, to: Level): void {
      spend(levels.size);
      for (const [variable, level] of levels) if (level === from) levels.set(variable, to);
    },
    /** A number that grows whenever a variable's level does, so that a loop can be followed to a fixed point. */
    measure(): number {
      spend(levels.size + 1);
      return levels.values().reduce((sum, level) => sum + level, touched.size);
    },
  };
}

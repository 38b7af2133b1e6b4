// How much each variable may know of the labels, at one point of the program.

import { isSizeQuery } from "../syntax/shapes.ts";
import { type Expression, isName, type NodeOf, partsOf, type Variable } from "../syntax/tree.ts";
import { UnanalysableError } from "../syntax/unanalysable.ts";

/**
 * What a value may depend on, from least to most: no label; no label so far, though it does elsewhere in the program;
 * labels of earlier rows; its own row's too; any label. Rows are those of the outermost loop.
 */
export const KNOWS = { nothing: 0, nothingYet: 1, earlier: 2, own: 3, any: 4 } as const;
export type Level = number;

export interface LabelVariable {
  /** What its element at the current row knows. */
  atRow: Level;
  /** It holds the only response, and nothing else. */
  isResponse: boolean;
}

/** What can know something: a variable, the random generator, the target, or a loop, which stands for its jumps. */
export type Holder = object;

export function variableOf({ variable }: NodeOf<"name">): Variable {
  if (variable) return variable;
  throw new UnanalysableError();
}

/** Bounds the time spent on any program. */
const MOST_STEPS = 3_000_000;

export function createKnowledge(labels: Map<string, LabelVariable>) {
  /** A level only rises within a row, which is safe for a container that is written one cell at a time. */
  const levels = new Map<Holder, Level>();
  /** Variables that hold something of the labels at any point. */
  const touched = new Set<Holder>();
  /** The counters of loops that start from 1 or more. */
  const positive = new Set<Variable>();
  const [generator, target]: [Holder, Holder] = [{}, {}];
  let steps = 0;

  function spend(count: number): void {
    steps += count;
    if (steps > MOST_STEPS) throw new UnanalysableError();
  }

  const levelOf = (variable: Holder): Level =>
    levels.get(variable) ?? (touched.has(variable) ? KNOWS.nothingYet : KNOWS.nothing);

  function raise(variable: Holder, level: Level): void {
    if (level === KNOWS.nothing) return;
    touched.add(variable);
    if (level > levelOf(variable)) levels.set(variable, level);
  }

  function isEarlierRow(index: Expression | undefined, row: string | undefined): boolean {
    if (index?.kind !== "operator" || index.symbol !== "-" || !isName(index.parts[0], row)) return false;
    const back = index.parts[1];
    return back?.kind === "number" ? back.value >= 1 : back?.kind === "name" && positive.has(variableOf(back));
  }

  /** What a value knows. With `random`, the state of the generator counts too. */
  function read(expression: Expression, row: string | undefined, random: boolean): Level {
    spend(1);
    // A name with definitions is a function that is passed to a solver.
    if (expression.kind === "name") return expression.definitions ? KNOWS.nothing : levelOf(variableOf(expression));
    const parts = partsOf(expression);
    const highest = (some: Expression[]) => some.reduce((level, part) => Math.max(level, read(part, row, random)), 0);
    const [first, index] = parts;
    const atRow = first?.kind === "name" && first.variable ? labels.get(first.name)?.atRow : undefined;
    if (expression.kind === "index" && atRow !== undefined && atRow <= KNOWS.own) {
      if (isName(index, row)) return Math.max(atRow, highest(parts.slice(1)));
      if (isEarlierRow(index, row)) return Math.max(KNOWS.earlier, highest(parts.slice(1)));
    }
    if (expression.kind !== "call") return highest(parts);
    if (expression.name === "target") return levelOf(target);
    const isRandom = random && expression.name.endsWith("_rng");
    if (atRow !== undefined && !expression.definitions && isSizeQuery(expression)) return KNOWS.nothing;
    return Math.max(highest(parts), isRandom ? levelOf(generator) : 0);
  }

  return {
    positive,
    touched,
    generator,
    target,
    levelOf,
    raise,
    read,
    forget: (variable: Holder) => levels.delete(variable),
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

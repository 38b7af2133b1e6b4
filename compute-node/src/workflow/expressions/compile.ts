// Turns the text of an expression into the columns that it reads and a function of their draws. No code is run.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Axis } from "../../stan/names/axes.ts";
import { indexOfLabel } from "../../stan/names/labels.ts";
import { Cursor } from "../../stan/syntax/cursor.ts";
import { parseExpression } from "../../stan/syntax/parse-expression.ts";
import { tokenize } from "../../stan/syntax/tokens.ts";
import type { Expression } from "../../stan/syntax/tree.ts";
import { ELEMENTWISE, FUNCTION_NAMES, REDUCTIONS } from "./operations.ts";

/** One index of a value: which of the variable's own it runs over, and their names. */
export interface Dimension {
  indices: number[];
  axis?: Axis;
}

export interface StoredVariable {
  dimensions: Dimension[];
  /** The header's columns, the first index fastest. */
  columns: number[];
}

export interface Compiled extends StoredVariable {
  /** The draws of each cell. A constant has a single draw. `columns` are those that it will ask for. */
  evaluate(drawsOf: (column: number) => Float64Array): Float64Array[];
}

const RULES = `An expression has variables, numbers, + - * / ^, comparisons, && || ! and ${FUNCTION_NAMES.join(", ")}.`;
export const badExpression = (message: string, hint = RULES) => new FermiacError("invalid_arguments", message, hint);

function read(text: string): Expression {
  // In Stan ' transposes and ** is nothing, but here they can only mean what they do in Python.
  const tokens = tokenize(
    text.replace(/"[^"]*"|'([^']*)'|\*\*/g, (all, quoted) =>
      all === "**" ? "^" : quoted === undefined ? all : `"${quoted}"`,
    ),
  );
  const cursor = new Cursor(tokens);
  try {
    const expression = parseExpression(cursor);
    if (!cursor.peek() && !tokens.some(({ kind }) => kind === "old comment")) return expression;
  } catch (error) {
    if (error instanceof RangeError) throw badExpression("It is nested too deeply.");
    if (!(error instanceof FermiacError)) throw error;
  }
  const token = cursor.peek();
  throw badExpression(token ? `It cannot be read at ${JSON.stringify(token.text)}.` : "It is not complete.");
}

/** The indices that `index` picks, and whether its dimension remains. */
function pick(name: string, { indices, axis }: Dimension, index?: Expression): [picked: number[], remains: boolean] {
  function one(part: Expression): number {
    const at = part.kind === "string" ? indexOfLabel(name, axis, part.text) : part.kind === "number" ? part.value : NaN;
    if (Number.isInteger(at) && at >= 1 && at <= indices.length) return at;
    const message = `An index of ${name} must be a number from 1 to ${indices.length}, a name in quotes, or a range.`;
    throw badExpression(message, `Write, for example, ${name}[${axis ? JSON.stringify(axis.labels[0]) : 1}].`);
  }
  if (!index) return [indices, true];
  if (index.kind === "array") return [index.parts.map(one), true];
  if (index.kind !== "range") return [[one(index)], false];
  return [indices.slice(index.from ? one(index.from) - 1 : 0, index.to && one(index.to)), true];
}

function select(name: string, variable: StoredVariable, indices: Expression[]): Compiled {
  if (indices.length > variable.dimensions.length)
    throw badExpression(`${name} takes at most ${variable.dimensions.length} indices.`, "Leave the others out.");
  let [places, stride] = [[0], 1];
  const dimensions: Dimension[] = [];
  for (const [at, dimension] of variable.dimensions.entries()) {
    const [picked, remains] = pick(name, dimension, indices[at]);
    places = picked.flatMap((index) => places.map((place) => place + (index - 1) * stride));
    stride *= dimension.indices.length;
    if (remains) dimensions.push({ ...dimension, indices: picked });
  }
  if (places.length === 0) throw badExpression(`This part of ${name} has no cells.`, "A range runs from low to high.");
  const columns = places.map((place) => variable.columns[place] as number);
  return { dimensions, columns, evaluate: (drawsOf) => columns.map(drawsOf) };
}

export const countCells = ({ dimensions }: Compiled): number =>
  dimensions.reduce((product, { indices }) => product * indices.length, 1);

const sizeOf = ({ dimensions }: Compiled): string => `[${dimensions.map(({ indices }) => indices.length)}]`;

/** The item at a place. A list of one item is broadcast to every place. */
const broadcast = <Item>(items: ArrayLike<Item>, at: number): Item => items[items.length === 1 ? 0 : at] as Item;

function combine(operate: (a: number, b: number) => number, left: Compiled, right = left): Compiled {
  const [first, second] = [left, right].filter(({ dimensions }) => dimensions.length > 0);
  if (first && second && sizeOf(first) !== sizeOf(second))
    throw badExpression(`It combines sizes ${sizeOf(first)} and ${sizeOf(second)}.`, "Operations go cell by cell.");
  // Cells of different levels, as in a[2:3] - a[1:2], have no one name.
  const dimensions = (first?.dimensions ?? []).map((dimension, at) => {
    const other = second?.dimensions[at] ?? dimension;
    const isAlike =
      String(other.indices) === String(dimension.indices) &&
      (other.axis ?? dimension.axis)?.name === dimension.axis?.name;
    return isAlike ? dimension : { indices: dimension.indices.map((_, place) => place + 1) };
  });
  return {
    dimensions,
    columns: right === left ? left.columns : left.columns.concat(right.columns),
    evaluate(drawsOf) {
      const lefts = left.evaluate(drawsOf);
      const rights = right === left ? lefts : right.evaluate(drawsOf);
      return Array.from({ length: Math.max(lefts.length, rights.length) }, (_, cell) => {
        const [a, b] = [broadcast(lefts, cell), broadcast(rights, cell)];
        return (a.length > b.length ? a : b).map((_, draw) => operate(broadcast(a, draw), broadcast(b, draw)));
      });
    },
  };
}

function reduce(reduction: (cells: Float64Array) => number, whole: Compiled): Compiled {
  function evaluate(drawsOf: (column: number) => Float64Array): Float64Array[] {
    const cells = whole.evaluate(drawsOf);
    const row = new Float64Array(cells.length);
    const atDraw = (_: number, draw: number) => {
      for (let cell = 0; cell < row.length; cell++) row[cell] = broadcast(cells[cell] as Float64Array, draw);
      return reduction(row);
    };
    return cells.slice(0, 1).map((draws) => draws.map(atDraw));
  }
  return { dimensions: [], columns: whole.columns, evaluate };
}

/** `find` throws for a name that is not a stored variable. `charge` is told the cells of each step, and may refuse. */
export function compileExpression(
  text: string,
  find: (name: string) => StoredVariable,
  charge: (cells: number) => void,
): Compiled {
  function compile(node: Expression): Compiled {
    const step = compileStep(node);
    charge(countCells(step));
    return step;
  }

  function compileStep(node: Expression): Compiled {
    if (node.kind === "number") return { dimensions: [], columns: [], evaluate: () => [Float64Array.of(node.value)] };
    const [root, ...indices] = node.kind === "index" ? node.parts : [node];
    if (root?.kind === "name") return select(root.name, find(root.name), indices);
    if (node.kind === "index")
      throw badExpression("Only a variable takes indices.", "Give them together, as in a[1, 2].");
    if (node.kind !== "call" && node.kind !== "operator") throw badExpression(`A ${node.kind} cannot stand here.`);
    const name = node.kind === "call" ? node.name : node.symbol.replace(/^\./, "");
    const operation = ELEMENTWISE.get(`${name} ${node.parts.length}`);
    const reduction = node.parts.length === 1 ? REDUCTIONS.get(name) : undefined;
    const [first, second] = operation || reduction ? node.parts.map(compile) : [];
    if (first && operation) return combine(operation, first, second);
    if (first?.dimensions.length === 0)
      throw badExpression(
        `${name} works across cells, and is given only one.`,
        `Leave ${name} out: the answer summarises the draws.`,
      );
    if (first && reduction) return reduce(reduction, first);
    throw badExpression(
      FUNCTION_NAMES.includes(name) ? `${name} cannot take ${node.parts.length} arguments.` : `${name} is not allowed.`,
    );
  }
  return compile(read(text));
}

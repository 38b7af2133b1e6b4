// Which observations the program treats as censored.
import { MARKS_CENSORED, MARKS_EXACT } from "../../datasets/seals/censoring.ts";
import { evaluateScalar, type Numbers, scalar } from "../../stan/syntax/formulas.ts";
import { sourcesIn } from "../../stan/syntax/sources.ts";
import type { Expression, Node, NodeOf, Tree } from "../../stan/syntax/tree.ts";
import { callsAny, findAll, functionsReachedFrom, namesIn, type Visit, walk } from "../../stan/syntax/walk.ts";
import type { RunData } from "./run-data.ts";

export interface Censoring {
  /** 1 where the true value lies above the row's limit, -1 where it lies below, and 0 where it is known. */
  sides: Float64Array;
  /** The observations, with the limit in place of each censored one. */
  values: Float64Array;
  /** The data variables that say which rows are censored. */
  marks: string[];
}

/** A condition, and whether it must be true or false for a node to count. */
type Guard = [condition: Expression, isTrue: boolean];

const sideOf = ({ name }: NodeOf<"call">): number => (name.endsWith("_lccdf") ? 1 : name.endsWith("_lcdf") ? -1 : 0);

function guardBy(enclosing: Node, node: Node): Guard | undefined {
  if (enclosing.kind === "if" && node !== enclosing.condition)
    return [enclosing.condition, node === enclosing.branches[0]];
  if (enclosing.kind !== "operator") return undefined;
  const [first, second] = enclosing.parts;
  if (enclosing.symbol === "?" && first && node !== first) return [first, node === second];
  const factor = enclosing.symbol === "*" && (node === first ? second : first);
  return factor ? [factor, true] : undefined;
}

/** The branches and factors around a node, innermost first, and the counters of its loops. */
function surroundings(visit: Visit) {
  const [guards, counters, branches]: [Guard[], string[], Node[]] = [[], [], []];
  for (let { node, parent } = visit; parent; { node, parent } = parent) {
    if (parent.node.kind === "for") counters.push(parent.node.counter.name);
    const guard = guardBy(parent.node, node);
    if (!guard) continue;
    guards.push(guard);
    branches.push(node);
  }
  return { guards, counters, branch: branches[0] };
}

/** Follows the program's own conditions, row by row, to each `_lccdf` or `_lcdf` that stands in for a density. */
function fromConditions(tree: Tree, data: RunData, name: string, observed: Float64Array): Censoring | undefined {
  const found: Censoring = { sides: new Float64Array(observed.length), values: observed.slice(), marks: [] };
  const sources = sourcesIn(tree);
  for (const visit of walk(tree.blocks.model)) {
    const { node } = visit;
    if (node.kind !== "call" || !sideOf(node) || !node.parts[0]) continue;
    const [limit, { guards, counters, branch }] = [node.parts[0], surroundings(visit)];
    // Next to a density, a tail function is the normalising constant of a truncation, and marks no censoring.
    if (counters.length !== 1 || !branch || callsAny(branch, /_lu?p[dm]f$/)) continue;
    const isOwn = sources.from("data", [limit]).some((variable) => variable.name === name);
    for (let row = 0; row < observed.length; row++) {
      const lookUp = (each: string): Numbers | undefined =>
        each === counters[0] ? scalar(row + 1, true) : data.numbers(each);
      const holds = ([condition, isTrue]: Guard): boolean => {
        const negated = condition.kind === "operator" && condition.symbol === "!" ? condition.parts[0] : undefined;
        if (negated) return holds([negated, !isTrue]);
        const value = evaluateScalar(condition, lookUp);
        return !Number.isNaN(value) && (value !== 0) === isTrue;
      };
      if (!guards.every(holds)) continue;
      const value = isOwn ? (observed[row] as number) : evaluateScalar(limit, lookUp);
      if (Number.isFinite(value)) [found.sides[row], found.values[row]] = [sideOf(node), value];
    }
    found.marks.push(...namesIn(guards.map(([condition]) => condition)));
  }
  return found.sides.some(Boolean) && found.sides.includes(0) ? found : undefined;
}

/**
 * Finds the censored rows by a column's name, for programs that split their rows some other way, as by lists of
 * indices.
 */
function fromMarks(tree: Tree, candidates: [string, Float64Array][], observed: Float64Array): Censoring | undefined {
  const model = [tree.blocks["transformed parameters"], tree.blocks.model];
  const tails = findAll([model, functionsReachedFrom(model)], "call").map(sideOf);
  const side = tails.includes(-1) && !tails.includes(1) ? -1 : 1;
  for (const [name, marks] of candidates) {
    const [low, high, ...more] = [...new Set(marks)].sort((a, b) => a - b);
    const censored = MARKS_CENSORED.test(name) ? high : MARKS_EXACT.test(name) ? low : undefined;
    if (censored === undefined || high === undefined || more.length > 0) continue;
    return { sides: marks.map((mark) => (mark === censored ? side : 0)), values: observed, marks: [name] };
  }
  return undefined;
}

/** `columns` are those of the dataset. */
export function findCensoring(
  tree: Tree,
  data: RunData,
  { name, values }: { name: string; values: Float64Array },
  columns: [string, Float64Array][],
): Censoring | undefined {
  const stated = fromConditions(tree, data, name, values);
  if (stated) return stated;
  const model = [tree.blocks["transformed data"], tree.blocks["transformed parameters"], tree.blocks.model];
  const code = [model, functionsReachedFrom(model)];
  const hasTails = callsAny(code, /_lc?cdf$/);
  // A model of hazards needs no tail function, but then it is no plain density of the observations either.
  const isPlain = findAll(code, "call").some(
    ({ name: called, parts, definitions }) =>
      /_lu?p[dm]f$/.test(called) && !definitions && namesIn(parts[0]).includes(name),
  );
  if (isPlain && !hasTails) return undefined;
  const variables = [...new Set(namesIn(model))].flatMap((each): [string, Float64Array][] => {
    const marks = each === name ? undefined : data.numbers(each);
    return marks?.dims.join() === String(values.length) ? [[each.replace(/_train$/, ""), marks.values]] : [];
  });
  return fromMarks(tree, hasTails ? [...variables, ...columns] : variables, values);
}

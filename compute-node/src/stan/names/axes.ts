// What each index of an output variable stands for: the levels of a column, or the columns of a matrix.
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import { stemOf } from "../binding/feeds.ts";
import { type Declaration, declarationsIn } from "../syntax/declarations.ts";
import { evaluateScalar, scalar } from "../syntax/formulas.ts";
import { type Expression, indexed, type Tree } from "../syntax/tree.ts";
import { walk } from "../syntax/walk.ts";

export interface Axis {
  /** The column whose levels these are, or the matrix whose columns they are. */
  name: string;
  /** From index 1. */
  labels: string[];
}

/** By variable, one entry for each index. A variable with no named index is left out. */
export type Axes = Map<string, (Axis | undefined)[]>;

type Codes = Axis & { first: number; count?: string };
type BoundColumns = Run["bound_columns"];

const own = <Value>(record: Record<string, Value> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

export const outputsOf = (tree: Tree): Declaration[] =>
  (["parameters", "transformed parameters", "generated quantities"] as const).flatMap((block) =>
    declarationsIn(tree, block),
  );

/** The variable that an expression is, or is a part of. */
function rootOf(expression: Expression | undefined): string {
  const root = expression && indexed(expression);
  return root?.kind === "name" ? root.name : "";
}

/** The data variables that hold codes of levels, and the matrices whose columns have names. */
function namedData(declarations: Declaration[], { coding, columns, data }: RunInputs, bound: BoundColumns) {
  const [codes, matrices] = [new Map<string, Codes>(), new Map<string, Axis>()];
  for (const { name, sizes } of declarations) {
    if (own(data, name) !== undefined) continue;
    const coded = own(coding.variables, name);
    // Release 0.1.0 kept a variable's columns only in the run's record, which cuts a long list short.
    const listed = [own(columns, name) ?? own(columns, stemOf(name))].find(Array.isArray);
    const fed: string[] = coded?.columns ?? listed ?? [own(bound, name) ?? []].flat();
    const [column = ""] = fed;
    const design = coded?.design === undefined ? undefined : own(coding.designs, coded.design);
    const labels = own(coding.levels, column);
    const first = coding.variables ? own(coded?.firstCodes, column) : 1;
    if (sizes.length === 2 && fed.length > 0) matrices.set(name, { name: stemOf(name), labels: design?.names ?? fed });
    else if (labels && first !== undefined) codes.set(name, { name: column, labels, first, count: coded?.count });
  }
  return { codes, matrices };
}

/** The levels that an index runs over, as in `alpha[group[n]]`, or `alpha[sex + 1]` for codes from 0. */
function levelsOf(index: Expression, codes: Map<string, Codes>): Axis | undefined {
  const [left, right] = index.kind === "operator" && index.symbol === "+" ? index.parts : [index];
  const shift = !right ? 0 : right.kind === "number" ? right.value : NaN;
  const coded = codes.get(rootOf(left));
  return coded && coded.first + shift === 1 ? coded : undefined;
}

/** Each use of a variable that shows what one of its indices stands for. */
function* usesIn(tree: Tree, { codes, matrices }: ReturnType<typeof namedData>) {
  for (const { node } of walk(tree)) {
    if (node.kind === "index" && node.parts[0]?.kind === "name") {
      for (const [at, index] of node.parts.slice(1).entries())
        yield { variable: node.parts[0].variable, at, axis: levelsOf(index, codes) };
    }
    const isProduct = node.kind === "operator" && node.symbol === "*";
    const isGlm = node.kind === "call" && /_glm_lu?p[dm]f$/.test(node.name) && !node.name.startsWith("ordered");
    const [matrix, slopes] = isProduct ? node.parts : isGlm ? [node.parts.at(1), node.parts.at(3)] : [];
    const isWholeRows = matrix?.kind === "name" || (matrix?.kind === "index" && matrix.parts.length === 2);
    if (isWholeRows && slopes?.kind === "name" && slopes.variable?.type?.arrayDimensions === 0)
      yield { variable: slopes.variable, at: 0, axis: matrices.get(rootOf(matrix)) };
  }
}

/** The axis that all candidates agree on, if any. Columns that share their levels, such as home and away, agree. */
function agreed(candidates: Axis[]): Axis | undefined {
  const [first] = candidates;
  const isSame = ({ labels }: Axis) =>
    labels === first?.labels ||
    (labels.length === first?.labels.length && labels.every((label, at) => label === first.labels[at]));
  return first && candidates.every(isSame) ? { name: first.name, labels: first.labels } : undefined;
}

/**
 * Finds what each output's indices stand for: from how the program uses an index, or else from its size, if that size
 * counts only one thing.
 */
export function findAxes(tree: Tree, inputs: RunInputs, bound: BoundColumns = {}): Axes {
  const declarations = declarationsIn(tree, "data");
  const data = namedData(declarations, inputs, bound);
  if (data.codes.size + data.matrices.size === 0) return new Map();
  const outputs = outputsOf(tree);
  const uses = [...usesIn(tree, data)].flatMap(({ axis, ...use }) => (axis ? [{ ...use, axis }] : []));
  const usedAs = ({ variable }: Declaration, at: number) =>
    uses.filter((use) => use.variable === variable && use.at === at).map(({ axis }) => axis);

  const counted: { size?: string; axis: Axis }[] = outputs.flatMap((output) =>
    output.sizes.flatMap(({ text }, at) => usedAs(output, at).map((axis) => ({ size: text, axis }))),
  );
  for (const { name, sizes, upper } of declarations) {
    const [codes, matrix] = [data.codes.get(name), data.matrices.get(name)];
    if (codes?.first === 1) counted.push({ size: codes.count ?? upper?.text, axis: codes });
    if (!matrix) continue;
    counted.push({ size: sizes[1]?.text, axis: matrix });
    // brms gives slopes to the centred matrix, which has no intercept.
    const slopes = matrix.labels.filter((label) => label !== "Intercept");
    if (/^X(_|$)/.test(name)) counted.push({ size: name.replace("X", "Kc"), axis: { ...matrix, labels: slopes } });
  }

  function lookUp(name: string) {
    const value = own(inputs.data, name) ?? own(inputs.coding.counts, name);
    return typeof value === "number" ? scalar(value, true) : undefined;
  }
  function axisOf(output: Declaration, at: number): Axis | undefined {
    const [size, direct] = [output.sizes[at], usedAs(output, at)];
    if (direct.length > 0 || size?.kind !== "name") return agreed(direct);
    const [axis, length] = [
      agreed(counted.filter((each) => each.size === size.name).map((each) => each.axis)),
      evaluateScalar(size, lookUp),
    ];
    return Number.isNaN(length) || length === axis?.labels.length ? axis : undefined;
  }
  const found = outputs.map((output) => [output.name, output.sizes.map((_, at) => axisOf(output, at))] as const);
  return new Map(found.filter(([, axes]) => axes.some(Boolean)));
}

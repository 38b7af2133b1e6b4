// What a program does with its data variables, as far as that decides how to bind them.
import { densityName, type Expression, partsOf, sizesOf, type Tree, type Variable } from "../syntax/tree.ts";
import {
  assignmentsIn,
  callsAny,
  findAll,
  functionsReachedFrom,
  type Roots,
  type Visit,
  walk,
} from "../syntax/walk.ts";

export interface Use {
  /** The distributions that it is the outcome of, such as `bernoulli_logit`. */
  distributions: Set<string>;
  /** It is added, multiplied or compared by size, outside any index, or it ends a slice. */
  isQuantity: boolean;
  /** The data ints that size what it indexes: `J`, for `alpha[group]` with `vector[J] alpha`. */
  indexed: Set<string>;
}

const ARITHMETIC = new Set(["+", "-", "*", "/", ".*", "./", "^", ".^", "<", "<=", ">", ">="]);
const ORDERED_TYPES = ["ordered", "positive_ordered"];

const isData = (variable?: Variable): boolean => variable?.block === "data";

/** How the value of the name at `visit` is used, looking through any indexing of it. */
function noteUse(use: Use, visit: Visit): void {
  let { node, parent } = visit;
  while (parent?.node.kind === "index" && parent.node.parts[0] === node) ({ node, parent } = parent);
  const holder = parent?.node;
  if (holder?.kind === "index") {
    const size = sizesOf(holder.parts[0])[holder.parts.indexOf(node as Expression) - 1];
    if (size?.kind === "name" && isData(size.variable)) use.indexed.add(size.name);
  }
  const isArithmetic = holder?.kind === "operator" && ARITHMETIC.has(holder.symbol);
  const isCast = holder?.kind === "call" && /^to_(row_)?vector$|^log$/.test(holder.name);
  let outer = parent;
  while (outer && outer.node.kind !== "index") outer = outer.parent;
  // `steps[1:dose[n]]` adds up more steps for a later level.
  const endsSlice = holder?.kind === "range" || (isArithmetic && parent?.parent?.node.kind === "range");
  if (((isArithmetic || isCast) && !outer) || endsSlice) use.isQuantity = true;
}

export type Usage = ReturnType<typeof usageOf>;

export function usageOf(tree: Tree) {
  const assigned = assignmentsIn(tree);
  const uses = new Map<string, Use>();
  const useOf = (name: string): Use => {
    const use = uses.get(name) ?? { distributions: new Set(), isQuantity: false, indexed: new Set() };
    uses.set(name, use);
    return use;
  };

  /**
   * The data variables that the densities under `roots` are of. In `log(y) - offset` it is the first, unless another is
   * preferred. A local variable may hold a residual, but also a linear predictor with a prior, so following it is optional.
   */
  function outcomesIn(roots: Roots, followsLocals: boolean, isPreferred: (name: string) => boolean = () => false) {
    const known = new Map<Variable, string[]>();
    function behind(variable?: Variable): string[] {
      if (!variable || isData(variable)) return variable ? [variable.name] : [];
      if (!followsLocals && variable.block !== "transformed data" && variable.role !== "argument") return [];
      if (!known.has(variable)) {
        known.set(variable, []);
        known.set(variable, [...new Set(assigned.get(variable)?.flatMap(leading))]);
      }
      return known.get(variable) ?? [];
    }
    function leading(expression: Expression): string[] {
      if (expression.kind === "name") return behind(expression.variable);
      if (expression.kind === "array" || expression.kind === "row") return expression.parts.flatMap(leading);
      const parts = partsOf(expression).slice(0, expression.kind === "index" ? 1 : undefined);
      const found = parts.map(leading).filter(({ length }) => length > 0);
      return found.find((names) => names.some(isPreferred)) ?? found[0] ?? [];
    }
    return findAll([roots, functionsReachedFrom(roots)], "call").flatMap(({ name, parts: [outcome] }) => {
      const distribution = /^(.+)_lpdf$/.exec(densityName(name))?.[1];
      return distribution && outcome ? leading(outcome).map((variable) => ({ variable, distribution })) : [];
    });
  }

  const { model, "generated quantities": generated, "transformed parameters": transformed } = tree.blocks;
  for (const { variable, distribution } of outcomesIn([transformed, model, generated], false))
    useOf(variable).distributions.add(distribution);
  for (const visit of walk([transformed, model, generated, tree.blocks["transformed data"]]))
    if (visit.node.kind === "name" && isData(visit.node.variable)) noteUse(useOf(visit.node.name), visit);

  const cutpoints = findAll(tree, "declare").filter(({ type }) => ORDERED_TYPES.includes(type.name));
  // `real<lower=c1> c2` is an ordered pair.
  const hasOrderedPair = findAll(tree.blocks.parameters, "declare").some(({ type: { constraints } }) =>
    findAll([constraints.lower, constraints.upper], "name").some(({ variable }) => variable?.block === "parameters"),
  );
  return {
    useOf,
    /** Whether the program has anything that could be the cutpoints of an ordinal model. */
    hasCutpoints: cutpoints.length > 0 || hasOrderedPair || callsAny(tree, /^ordered_|^cumulative_sum$/),
    /** The names in the sizes of its ordered vectors. */
    orderedSizes: new Set(cutpoints.flatMap(({ type }) => findAll(type.sizes, "name").map(({ name }) => name))),
    /** The outcomes that generated quantities scores, and those of the model itself. */
    outcomes(isPreferred: (name: string) => boolean): { scored: string[]; fitted: string[] } {
      const names = (roots: Roots) => {
        const direct = outcomesIn(roots, false, isPreferred);
        const found = direct.length > 0 ? direct : outcomesIn(roots, true, isPreferred);
        return [...new Set(found.map(({ variable }) => variable))];
      };
      return { scored: names(generated), fitted: names([transformed, model]) };
    },
  };
}

// The variables that a summary keeps when it has no room for every cell.
import type { Declaration } from "../syntax/declarations.ts";
import { isPlain } from "../syntax/shapes.ts";
import { isDensity, type Sources, sourcesIn } from "../syntax/sources.ts";
import { type Block, isNumber, type NodeOf, type Tree, type Variable } from "../syntax/tree.ts";
import { findAll, namesIn, type Visit, walk } from "../syntax/walk.ts";
import { type Axes, outputsOf } from "./axes.ts";

const isStandardNormal = ({ name, parts: [, mean, sd] }: NodeOf<"call">): boolean =>
  name.startsWith("std_normal_") || (/^normal_lu?pdf$/.test(name) && isNumber(mean, 0) && isNumber(sd, 1));

/** Whether another parameter multiplies this use of a variable, as `tau` does in `mu + tau * z[j]`. */
function isScaledByParameter(visit: Visit, sources: Sources): boolean {
  for (let { node, parent } = visit; parent && "parts" in parent.node; { node, parent } = parent) {
    const enclosing = parent.node;
    if (enclosing.kind !== "operator" && enclosing.kind !== "index" && enclosing.kind !== "call") return false;
    const isProduct =
      enclosing.kind === "operator"
        ? ["*", ".*"].includes(enclosing.symbol)
        : enclosing.kind === "call" && (/_multiply$|^fma$/.test(enclosing.name) || enclosing.definitions !== undefined);
    const others = enclosing.parts.filter((part) => part !== node);
    if (isProduct && !isDensity(enclosing) && sources.from("parameters", others).length > 0) return true;
    if (enclosing.kind === "call" && !/^to_|^transpose$|^row$|^col$/.test(enclosing.name)) return false;
    // Inside a sum, the variable is part of a linear predictor. A factor of that sum is not the variable's own scale.
    if (enclosing.kind === "operator" && enclosing.symbol === "+") return false;
  }
  return false;
}

/** The containers of standard normal values that a non-centred model scales into its effects. */
export function rawEffects(tree: Tree, sources = sourcesIn(tree), alsoIn?: Block): Set<Variable> {
  const blocks = [tree.blocks["transformed parameters"], tree.blocks.model, alsoIn];
  const variates = findAll(blocks, "call").flatMap((call) => (isStandardNormal(call) ? call.parts.slice(0, 1) : []));
  const standard = new Set(findAll(variates, "name").map(({ variable }) => variable));
  const raw = new Set<Variable>();
  for (const visit of walk(blocks)) {
    const variable = visit.node.kind === "name" ? visit.node.variable : undefined;
    if (variable?.block !== "parameters" || !standard.has(variable) || isPlain(variable.type, "scalar")) continue;
    if (isScaledByParameter(visit, sources)) raw.add(variable);
  }
  return raw;
}

/** The parameters and whatever has named cells, except that the effects of a non-centred model replace its z-scores. */
export function favouredVariables(tree: Tree, axes: Axes): string[] {
  const [outputs, sources] = [outputsOf(tree), sourcesIn(tree)];
  const raw = rawEffects(tree, sources, tree.blocks["generated quantities"]);
  const sizeOf = ({ sizes }: Declaration) => String(sizes.map(({ text }) => text).sort());
  const effectsOf = (score: Declaration) =>
    outputs.filter(
      (each) => sizeOf(each) === sizeOf(score) && namesIn(sources.assigned.get(each.variable)).includes(score.name),
    );
  const replaced = outputs.filter((each) => raw.has(each.variable) && effectsOf(each).length > 0);
  const effects = replaced.flatMap(effectsOf);
  const isKept = (each: Declaration) =>
    each.variable.block === "parameters" || isNamed(axes, each) || effects.includes(each);
  return outputs.filter((each) => isKept(each) && !replaced.includes(each)).map(({ name }) => name);
}

/** Whether a variable has named cells. One with a value for each row does not count, since it is too large. */
const isNamed = (axes: Axes, { name, sizes }: Declaration): boolean =>
  axes.has(name) && !sizes.some(({ text }) => /^N(_train|_test)?$/.test(text));

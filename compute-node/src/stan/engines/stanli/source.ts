// The variants of a program that stanli is given: see `native/stanli/engine.hpp`.
import { type Declaration, declarationsIn } from "../../syntax/declarations.ts";
import { applyEdits, type Edit, replace } from "../../syntax/edits.ts";
import { BLOCK_NAMES, type BlockName, type Tree } from "../../syntax/tree.ts";
import { callsAny, findAll, functionsReachedFrom, type Roots, walk } from "../../syntax/walk.ts";
import { missingFunctions } from "./missing-functions.ts";
import { quickDensities } from "./quick-densities.ts";
import { scaledEffectEdits } from "./scaled-effects.ts";
import { sizeCheckEdits, sizeCheckHelpers } from "./size-checks.ts";

/** When stanli cannot run a program's outputs, it drops them with a warning. The host looks for this last one. */
const END_MARK = "real fermiac_end_ = 0;";

export type Bodies = Record<BlockName, string>;

/** What lies between each block's braces, once it is edited. */
export function bodiesOf({ code, blocks }: Tree, edits: Edit[]): Bodies {
  const bodyOf = (name: BlockName) => {
    const { bodyStart: start = 0, bodyEnd: end = 0 } = blocks[name] ?? {};
    const own = edits.filter((edit) => start <= edit.start && edit.end <= end);
    return applyEdits(code, own, { start, end });
  };
  return Object.fromEntries(BLOCK_NAMES.map((name) => [name, bodyOf(name)])) as Bodies;
}

export const assemble = (bodies: Bodies): string => BLOCK_NAMES.map((name) => `${name} {${bodies[name]}}`).join("\n");

/** Gives a function that writes the program as stanli should have it, with further edits and some bodies replaced. */
export function createWriter(tree: Tree) {
  const checks = sizeCheckEdits(tree);
  const missing = missingFunctions(tree);
  return (replaced: Partial<Bodies>, edits: Edit[] = [], functions = ""): string => {
    const bodies = { ...bodiesOf(tree, [...checks, ...missing.edits, ...edits]), ...replaced };
    bodies.functions = sizeCheckHelpers(checks) + missing.functions + functions + bodies.functions;
    bodies["generated quantities"] += END_MARK;
    return assemble(bodies);
  };
}

/** The variables that have a declaration to themselves, which can therefore be cut or moved. */
export const declaredAlone = (tree: Tree, block: BlockName): Declaration[] =>
  [...Map.groupBy(declarationsIn(tree, block), ({ start }) => start).values()]
    .filter(({ length }) => length === 1)
    .flat();

export const variablesIn = (roots: Roots) => new Set(findAll(roots, "name").map(({ variable }) => variable));

const hasLoop = (roots: Roots): boolean =>
  walk([roots, functionsReachedFrom(roots)]).some(({ node }) => node.kind === "for" || node.kind === "while");

/** How the messages of the program's `reject` statements begin. */
const rejectionsIn = (tree: Tree): string[] =>
  findAll(tree, "call").flatMap(({ name, parts: [first] }) =>
    name === "reject" && first?.kind === "string" && first.text ? first.text : [],
  );

export function stanliSource(tree: Tree): object {
  const { model, ...others } = tree.blocks;
  const write = createWriter(tree);
  const read = variablesIn(Object.values(others));
  const unread = declaredAlone(tree, "data").filter(({ variable }) => !read.has(variable));
  const cuts = unread.map((declaration) => replace(declaration, ""));
  const quick = quickDensities(model);
  // The plain build has checked the sizes by then. In fast mode the checks stop rows from folding, and load slowly.
  function unchecked({ edits, functions } = { edits: [] as Edit[], functions: "" }): string {
    const bodies = bodiesOf(tree, [...edits, ...scaledEffectEdits(tree)]);
    return assemble({ ...bodies, functions: functions + bodies.functions, "generated quantities": "" });
  }
  return {
    quick: quick && write({ "generated quantities": "" }, quick.edits, quick.functions),
    variants: [write({ "generated quantities": "" }), write({ model: "" }), write({ model: "" }, cuts)],
    loops: [model, others["generated quantities"]].map((own) => hasLoop([others["transformed parameters"], own])),
    fast: callsAny(tree, /^print$/) ? [] : [...(quick ? [unchecked(quick)] : []), unchecked()],
    unread: unread.map(({ name }) => name),
    rejections: rejectionsIn(tree),
  };
}

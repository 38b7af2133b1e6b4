// stanli's fast mode folds the rows of `(tau * z)[g]`, but not those of `tau * z[g]`, where a gradient costs 15 times more.
import { type Edit, replace, textOf } from "../../syntax/edits.ts";
import { isPlain, shapeOf } from "../../syntax/shapes.ts";
import type { Expression, Tree } from "../../syntax/tree.ts";
import { findAll } from "../../syntax/walk.ts";

const isScale = (node: Expression): boolean =>
  (node.kind === "name" || node.kind === "index") && isPlain(shapeOf(node), "scalar");

/** The vector and the array in `z[g]`, if both are plain names. */
function gatheredIn(node: Expression): Expression[] | undefined {
  if (node.kind !== "index" || node.parts.length !== 2 || !isPlain(shapeOf(node), "vector")) return undefined;
  const areNames = node.parts.every(({ kind }) => kind === "name");
  return areNames && isPlain(shapeOf(node.parts[0] as Expression), "vector") ? node.parts : undefined;
}

/** Edits that scale each group's effect before it is handed to the rows. */
export const scaledEffectEdits = ({ code, blocks }: Tree): Edit[] =>
  findAll([blocks["transformed parameters"], blocks.model], "operator").flatMap((product) => {
    const scale = product.parts.find(isScale);
    const gathered = product.parts.map(gatheredIn).find(Boolean);
    if (product.symbol !== "*" || !scale || !gathered) return [];
    const [tau, z, g] = [scale, ...gathered].map((part) => textOf(code, part));
    return replace(product, `(${tau} * ${z})[${g}]`);
  });

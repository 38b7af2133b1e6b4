// Stan Math's densities that raise each row to a power cost stanli several times what they cost CmdStan.
// Written in logs they cost less than on either. The differential test holds them to CmdStan's values.

import { type Edit, insert } from "../../syntax/edits.ts";
import type { Block, NodeOf } from "../../syntax/tree.ts";
import { ancestorsOf, isStatement, type Visit, walk } from "../../syntax/walk.ts";

/** The arguments in Stan's order, and the value in terms of `z`, the log of `(y / scale) ^ shape`. */
const FORMULAS: Record<string, { given: string; value: string }> = {
  weibull_lpdf: { given: "shape, scale", value: "rows(z) * log(shape) + sum(z - exp(z)) - sum(log_y)" },
  weibull_lccdf: { given: "shape, scale", value: "-sum(exp(z))" },
  frechet_lpdf: { given: "shape, scale", value: "rows(z) * log(shape) - sum(z + exp(-z)) - sum(log_y)" },
  loglogistic_lpdf: { given: "scale, shape", value: "rows(z) * log(shape) + sum(z - 2 * log1p_exp(z)) - sum(log_y)" },
};
const PREFIX = "fermiac_quick_";

function overloadsOf(name: string): string[] {
  const { given = "", value } = FORMULAS[name] ?? {};
  const heading = (y: string, scale: string) =>
    `real ${PREFIX}${name}(${y} y, ${given.replace("shape", "real shape").replace("scale", `${scale} scale`)})`;
  // The last two terms cancel. They are there for Stan's own rejection of a shape or scale that is not positive.
  const inLogs = (y: string, scale: string) => `${heading(y, scale)} {
    vector[size(y)] log_y = log(to_vector(y));
    vector[size(y)] z = shape * (log_y - log(scale));
    real least = ${scale === "real" ? "scale" : "min(append_row(scale, 1))"};
    return ${value} + (weibull_lccdf(least | shape, least) + 1); }`;
  return [
    `${heading("real", "real")} { return ${name.replace("_lpdf", "_lupdf")}(y | ${given}); }`,
    ...["vector", "array[] real"].flatMap((y) => [inLogs(y, "real"), inLogs(y, "vector")]),
  ];
}

/**
 * The statement's call of such a density, if that is a whole term of the target, where NaN rejects a point as -inf does.
 * The formulas keep the constants that `~` drops, so a `~` counts only outside any branch.
 */
function termOf(visit: Visit): NodeOf<"call">[] {
  const { node } = visit;
  const call = node.kind === "increment" && node.parts.length === 1 ? node.parts[0] : undefined;
  if (node.kind !== "increment" || call?.kind !== "call" || !Object.hasOwn(FORMULAS, call.name)) return [];
  if (node.form === "~") return ancestorsOf(visit).every(({ kind }) => kind === "block") ? [call] : [];
  // One row at a time gains nothing, and is slower to load.
  const [y] = call.parts;
  const isOneRow =
    y?.kind === "index" && y.parts.some((part) => part.kind === "name" && part.variable?.role === "counter");
  return isOneRow ? [] : [call];
}

/** Edits of a model block that replace such terms, and the functions that it then needs. With other types it does not compile. */
export function quickDensities(model?: Block): { functions: string; edits: Edit[] } | undefined {
  const terms = [...walk(model, isStatement)].flatMap(termOf);
  if (terms.length === 0) return undefined;
  return {
    functions: [...new Set(terms.map(({ name }) => name))].flatMap(overloadsOf).join("\n"),
    edits: terms.map(({ nameStart }) => insert(nameStart, PREFIX)),
  };
}

// Stan Math's densities that raise each row to a power cost stanli several times what they cost CmdStan.
// Written in logs they cost less than on either. The differential test holds them to CmdStan's values.

import type { Block } from "../../syntax/blocks.ts";
import { applyEdits } from "../../syntax/edits.ts";
import { findClosing, type Token } from "../../syntax/tokens.ts";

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
 * The function that the token calls, if the call is a whole term of the target, where NaN rejects a point as -inf does.
 * The formulas keep the constants that `~` drops, so a `~` counts only outside any branch.
 */
function termAt(tokens: Token[], at: number): string | undefined {
  const [before, name = "", after] = [-1, 0, 1].map((step) => tokens[at + step]?.text);
  const called = before === "~" ? `${name}_lpdf` : name;
  if (!Object.hasOwn(FORMULAS, called) || after !== "(") return undefined;
  if (tokens[findClosing(tokens, at + 1) + 1]?.text !== ";") return undefined;
  if (before !== "~") {
    // One row at a time gains nothing, and is slower to load.
    const index = tokens[at + 3]?.text === "[" && tokens[at + 4]?.text;
    const isOneRow = tokens.some(({ text }, i) => text === index && tokens[i + 1]?.text === "in");
    return before === "+=" && tokens[at - 2]?.text === "target" && !isOneRow ? called : undefined;
  }
  const earlier = tokens.slice(0, at);
  const start = earlier.findLastIndex(({ text }) => text === ";") + 1;
  const depth = earlier.reduce((sum, { text }) => sum + Number(text === "{") - Number(text === "}"), 0);
  const isGuarded = earlier.slice(start).some(({ text }) => ["if", "else", "while", "for"].includes(text));
  return depth === 0 && !isGuarded ? called : undefined;
}

/** A model block with such terms replaced, and the functions that it then needs. With other types it does not compile. */
export function withQuickDensities(code: string, block?: Block): { functions: string; model: string } | undefined {
  if (!block) return undefined;
  const terms = block.tokens.flatMap(({ start }, at) => {
    const name = termAt(block.tokens, at);
    return name ? [{ name, start }] : [];
  });
  if (terms.length === 0) return undefined;
  const prefixes = terms.map(({ start }) => ({ start, end: start, text: PREFIX }));
  return {
    functions: [...new Set(terms.map(({ name }) => name))].flatMap(overloadsOf).join("\n"),
    model: applyEdits(code, prefixes, { start: block.bodyStart, end: block.bodyEnd }),
  };
}

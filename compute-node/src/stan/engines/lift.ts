// Turns data that only generated quantities read into parameters, for `native/lifted.hpp`.
import { type Blocks, splitBlocks } from "../syntax/blocks.ts";
import { declarationsOf } from "../syntax/declarations.ts";
import type { Case, Program } from "./types.ts";

interface Lifted {
  halves: [string, string];
  rejects: true;
  variables: { name: string; whole: boolean }[];
}

function lift(code: string, blocks: Blocks, names: string[]): Lifted | undefined {
  const { "generated quantities": _generated, model: _model, ...earlier } = blocks;
  const mentions = Object.values(earlier).flatMap(({ tokens }) => tokens.map(({ text }) => text));
  const all = declarationsOf(blocks.data);
  const chosen = all.filter(({ name }) => names.includes(name));
  const canLift = chosen.every(
    ({ name, sizes, start }) =>
      sizes.length <= 1 &&
      mentions.indexOf(name) === mentions.lastIndexOf(name) &&
      all.filter((other) => other.start === start).length === 1,
  );
  if (!canLift || chosen.length < names.length) return undefined;

  const body = (name: keyof Blocks) => `${code.slice(blocks[name]?.bodyStart ?? 0, blocks[name]?.bodyEnd ?? 0)}\n`;
  const statements = new Map(all.map(({ name, start, end }) => [start, { name, text: code.slice(start, end) }]));
  const kept = [...statements.values()].filter(({ name }) => !names.includes(name));
  const parts = chosen.map(({ name, type, scalar, sizes, start }) => {
    const declared = statements.get(start)?.text.replace(/;$/, "");
    // Any other bracket would be in a bound. The lifted program is checked before it is trusted.
    const size = sizes.length === 0 ? "" : /\[[^\]]*\]/.exec(declared ?? "")?.[0];
    const container = type.endsWith("vector") ? `${type}${size}` : size ? `array${size} real` : "real";
    const value = scalar === "int" ? `to_int(${name}_lifted_)` : `${name}_lifted_`;
    return { parameter: `${container} ${name}_lifted_;`, restored: `${declared} = ${value};` };
  });
  const lifted = [
    `functions {${body("functions")}}`,
    `data {${kept.map(({ text }) => text).join("\n")}}`,
    `transformed data {${body("transformed data")}}`,
    `parameters {${body("parameters")}${parts.map(({ parameter }) => parameter).join("\n")}}`,
    `transformed parameters {${body("transformed parameters")}}`,
    `generated quantities {${parts.map(({ restored }) => restored).join("\n")}${body("generated quantities")}}`,
  ].join("\n");
  const variables = chosen.map(({ name, scalar }) => ({ name, whole: scalar === "int" }));
  return { halves: [lifted, lifted], rejects: true, variables };
}

/** The lifted program for a query, if its cases change nothing but cells that generated quantities alone read. */
export function createLifter({ code, generatedQuantities }: Program) {
  const known = new Map<string, Lifted | undefined>();
  return (outputs: string[], cases: Case[]): Lifted | undefined => {
    if (cases.some(({ data }) => data) || !outputs.every((name) => name in generatedQuantities)) return undefined;
    const names = new Set<string>();
    for (const { cells = [] } of cases) for (const [name] of cells) names.add(name);
    const key = [...names].sort().join();
    if (key && !known.has(key)) known.set(key, lift(code, splitBlocks(code), [...names]));
    return known.get(key);
  };
}

// The variants of a program that stanli is given: see `native/stanli/engine.hpp` and `native/probe/lifted.hpp`.

import { type Block, type BlockName, type Blocks, splitBlocks } from "../../syntax/blocks.ts";
import { type Declaration, declarationsOf } from "../../syntax/declarations.ts";
import { applyEdits } from "../../syntax/edits.ts";
import { type Token, tokenize } from "../../syntax/tokens.ts";
import type { Case, Program, Query } from "../types.ts";
import { withQuickDensities } from "./quick-densities.ts";
import { withSizeChecks } from "./size-checks.ts";

/** When stanli cannot run a program's outputs, it drops them with a warning. The host looks for this last one. */
const END_MARK = "real fermiac_end_ = 0;";

type Bodies = Record<BlockName, string>;

function bodiesOf(code: string, blocks: Blocks): Bodies {
  const body = (name: BlockName) => code.slice(blocks[name]?.bodyStart ?? 0, blocks[name]?.bodyEnd ?? 0);
  return {
    functions: body("functions"),
    data: body("data"),
    "transformed data": body("transformed data"),
    parameters: body("parameters"),
    "transformed parameters": body("transformed parameters"),
    model: body("model"),
    "generated quantities": body("generated quantities"),
  };
}

/** Empty if its sizes cannot be checked, which stanli then declines. */
function assemble(bodies: Bodies): string {
  const blocks = Object.entries(bodies).map(
    ([name, body]) => `${name} {${body}${name === "generated quantities" ? END_MARK : ""}}`,
  );
  return withSizeChecks(blocks.join("\n")) ?? "";
}

const declaredAlone = (block: Block | undefined): Declaration[] =>
  [...Map.groupBy(declarationsOf(block), ({ start }) => start).values()].filter(({ length }) => length === 1).flat();

const isIn = (token: Token, statements: Declaration[]): boolean =>
  statements.some(({ start, end }) => start <= token.start && token.start < end);

const tokensOf = (blocks: Blocks): Token[] => Object.values(blocks).flatMap(({ tokens }) => tokens);

/** The data variables, each declared alone, that the tokens name nowhere else. */
function unreadBy(tokens: Token[], data: Block | undefined): Declaration[] {
  const mentions = Map.groupBy(tokens, ({ text }) => text);
  return declaredAlone(data).filter(({ name }) => mentions.get(name)?.length === 1);
}

function bodyWithout(code: string, block: Block | undefined, removed: Declaration[]): string {
  const cuts = removed.map(({ start, end }) => ({ start, end, text: "" }));
  return block ? applyEdits(code, cuts, { start: block.bodyStart, end: block.bodyEnd }) : "";
}

const hasLoop = (block: Block | undefined): boolean =>
  block?.tokens.some(({ text }) => text === "for" || text === "while") ?? false;

/** How the messages of the program's `reject` statements begin. */
function rejectionsIn(code: string): string[] {
  const tokens = tokenize(code);
  const texts = tokens.filter(({ kind }, i) => kind === "string" && tokens[i - 2]?.text === "reject");
  return texts.map(({ text }) => text.slice(1, -1)).filter(Boolean);
}

export function stanliSource({ code }: Program): object {
  const { model, ...blocks } = splitBlocks(code);
  const bodies = bodiesOf(code, splitBlocks(code));
  const unread = unreadBy(tokensOf(blocks), blocks.data);
  const density = { ...bodies, "generated quantities": "" };
  const quick = withQuickDensities(code, model);
  return {
    quick: quick && assemble({ ...density, model: quick.model, functions: quick.functions + bodies.functions }),
    variants: [
      assemble(density),
      assemble({ ...bodies, model: "" }),
      assemble({ ...bodies, model: "", data: bodyWithout(code, blocks.data, unread) }),
    ],
    loops: [model, blocks["generated quantities"]].map((own) =>
      [blocks.functions, blocks["transformed parameters"], own].some(hasLoop),
    ),
    unread: unread.map(({ name }) => name),
    rejections: rejectionsIn(code),
  };
}

/** The real transformed data that is declared from `names` and would have the same value after the rest of its block. */
function derivedFrom(names: Set<string>, block: Block | undefined): Declaration[] {
  const tokens = block?.tokens ?? [];
  const declarations = declarationsOf(block);
  const own = new Set(declarations.map(({ name }) => name));
  const mayBeAssigned = tokens.filter((token) => own.has(token.text) && !isIn(token, declarations));
  const reached = new Set(names);
  return declaredAlone(block).filter((declaration) => {
    const read = tokens.filter((token) => isIn(token, [declaration])).map(({ text }) => text);
    const isDerived =
      declaration.scalar === "real" &&
      read.some((text) => reached.has(text)) &&
      !read.some((text) => text.endsWith("_rng")) &&
      !mayBeAssigned.some(({ text, start }) => start >= declaration.end && read.includes(text));
    if (isDerived) reached.add(declaration.name);
    return isDerived;
  });
}

/**
 * Makes parameters of real data that only generated quantities read, directly or through transformed data.
 * The declarations of both move there, bounds and all.
 */
function lift(code: string, names: Set<string>): object | undefined {
  const { model: _, "generated quantities": generated, ...earlier } = splitBlocks(code);
  const derived = derivedFrom(names, earlier["transformed data"]);
  const staying = tokensOf(earlier).filter((token) => !isIn(token, derived));
  if (staying.some(({ text }) => derived.some(({ name }) => name === text))) return undefined;
  const lifted = unreadBy(staying, earlier.data).filter(
    ({ name, scalar, sizes }) => names.has(name) && scalar === "real" && sizes.length < 2,
  );
  if (lifted.length < names.size) return undefined;
  const declared = ({ start, end }: Declaration) => code.slice(start, end - 1);
  const parameters = lifted.map((variable) => {
    // The first bracket could be in a bound instead. The host tries the lifted program before it trusts it.
    const size = /\[[^\]]*\]/.exec(declared(variable))?.[0];
    const type = variable.type.endsWith("vector")
      ? variable.type + size
      : variable.sizes.length > 0
        ? `array${size} real`
        : "real";
    return `${type} ${variable.name}_lifted_;`;
  });
  const bodies = bodiesOf(code, { ...earlier, ...(generated && { "generated quantities": generated }) });
  const program = assemble({
    ...bodies,
    data: bodyWithout(code, earlier.data, lifted),
    "transformed data": bodyWithout(code, earlier["transformed data"], derived),
    parameters: bodies.parameters + parameters.join(""),
    "generated quantities":
      lifted.map((each) => `${declared(each)} = ${each.name}_lifted_;`).join("") +
      derived.map((each) => `${declared(each)};`).join("") +
      bodies["generated quantities"],
  });
  return { variants: ["", program], rejections: [], variables: lifted.map(({ name }) => name) };
}

/** Gives the lifted program for a query that asks only for generated quantities and changes only cells. */
export function createLifter({ code, generatedQuantities }: Program) {
  const known = new Map<string, object | undefined>();
  return (outputs: string[], cases: Case[]): object | undefined => {
    if (cases.some(({ data }) => data) || !outputs.every((name) => name in generatedQuantities)) return undefined;
    const names = new Set<string>();
    for (const { cells = [] } of cases) for (const [name] of cells) names.add(name);
    const key = [...names].sort().join();
    if (key && !known.has(key)) known.set(key, lift(code, names));
    return known.get(key);
  };
}

function withoutConstraints({ name, type, sizes }: Declaration): string {
  const plain = /matrix|cholesky/.test(type) ? "matrix" : ["real", "row_vector"].includes(type) ? type : "vector";
  const texts = sizes.map(({ text }) => text);
  const own = texts.splice(texts.length - (plain === "matrix" ? 2 : plain === "real" ? 0 : 1));
  return `${texts.length > 0 ? `array[${texts}] ` : ""}${plain}${own.length > 0 ? `[${own}]` : ""} ${name};`;
}

/** The generator with plain parameters, which takes a draw as it is. */
export function unboundedSource({ code }: Program): object {
  const { model: _, ...blocks } = splitBlocks(code);
  const parameters = declarationsOf(blocks.parameters).map(withoutConstraints).join("");
  return { variants: ["", assemble({ ...bodiesOf(code, blocks), parameters })], rejections: [] };
}

export function createShortcuts(program: Program) {
  const liftFor = createLifter(program);
  let unbounded: object | undefined;
  return ({ points, outputs }: Query, cases: Case[]): object => {
    const lifted = liftFor(outputs, cases);
    const isGenerated = "draws" in points && outputs.every((name) => name in program.generatedQuantities);
    // It serves only the base data.
    if (!isGenerated || outputs.length === 0 || cases.every(({ data, cells }) => data || cells)) return { lifted };
    unbounded ??= unboundedSource(program);
    return { lifted, unbounded };
  };
}

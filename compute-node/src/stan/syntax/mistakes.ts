// stanc stops at a program's first mistake. These are the common ones, found all at once, each with its replacement.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { cutText } from "../../../../src/protocol/limits.ts";
import { didYouMean } from "../../../../src/protocol/suggest.ts";
import { textOf } from "./edits.ts";
import { oldSyntaxIn } from "./old-syntax.ts";
import { parse } from "./parse.ts";
import { type NodeOf, partsOf, type Tree } from "./tree.ts";
import { findAll } from "./walk.ts";

export interface Mistake {
  line: number;
  problem: string;
  fix: string;
}

const QUOTED_CHARACTERS = 160;
const quote = (code: string): string => `\`${cutText(code, QUOTED_CHARACTERS)}\``;

/** The declaration that would bind a variable of this name to a column. */
type ColumnLookUp = (name: string) => string | undefined;

function undeclaredNames(tree: Tree, declarationFor: ColumnLookUp): Mistake[] {
  const variables = findAll(tree, "declare").flatMap((statement) => statement.variables);
  const names = variables.map(({ name }) => name);
  function fixFor(name: string): string {
    const elsewhere = variables.find((variable) => variable.name === name);
    if (elsewhere) return `Its declaration, on line ${elsewhere.line}, comes later or is local to another block.`;
    const declaration = declarationFor(name);
    if (declaration) return `It is in the dataset: add ${quote(declaration)} to the data block.`;
    return `Declare it before it is used.${didYouMean(name, names)}`;
  }
  const uses = findAll(tree, "name").filter(({ variable, definitions }) => !variable && !definitions);
  return [...Map.groupBy(uses, ({ name }) => name)].map(([name, [first]]) => {
    return { line: first?.line ?? 1, problem: `${quote(name)} is not declared here.`, fix: fixFor(name) };
  });
}

/** Parses a program that stanc refused, allowing Stan's old syntax. Undefined if even that fails. */
export function parseLeniently(code: string): Tree | undefined {
  try {
    return parse(code);
  } catch (error) {
    if (error instanceof FermiacError || error instanceof RangeError) return undefined;
    throw error;
  }
}

export function findMistakes(tree: Tree, declarationFor: ColumnLookUp): Mistake[] {
  const outdated = oldSyntaxIn(tree).map(({ line, written, replacement }) => {
    return { line, problem: `${quote(written)} is old syntax.`, fix: `Write ${quote(replacement)}.` };
  });
  return [...outdated, ...undeclaredNames(tree, declarationFor)].sort((a, b) => a.line - b.line);
}

/** Finds literals such as `[[1, 2], [3]]`. stanc accepts them, and what they then hold depends on the engine. */
export function raggedLiterals(tree: Tree): Mistake[] {
  const lengthsIn = ({ parts }: NodeOf<"row" | "array">) =>
    new Set(parts.filter(({ kind }) => kind === "row" || kind === "array").map((part) => partsOf(part).length));
  return [...findAll(tree, "row"), ...findAll(tree, "array")]
    .filter((literal) => lengthsIn(literal).size > 1)
    .map((literal) => ({
      line: literal.line,
      problem: `The rows of ${quote(textOf(tree.code, literal))} differ in length (${[...lengthsIn(literal)].join(", ")}).`,
      fix: "Give every row the same number of values.",
    }));
}

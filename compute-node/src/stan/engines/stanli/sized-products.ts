// In a condition, stanli takes a product of matrices to have the size of one factor: `if (size(X * b) == N)` goes wrong.
// It puts a function's arguments in place of its parameters, so a product that is passed to one can meet the same.

import { splitBlocks } from "../../syntax/blocks.ts";
import { parseFunctions } from "../../syntax/parse-statement.ts";
import { SIZE_QUERIES } from "../../syntax/shapes.ts";
import { findClosing, type Token } from "../../syntax/tokens.ts";

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "?", "&&", "||", "!", "if", "while"];

function isGivenProduct(tokens: Token[], names: string[]): boolean {
  return tokens.some(
    ({ text }, at) =>
      names.includes(text) &&
      tokens[at + 1]?.text === "(" &&
      tokens.slice(at, findClosing(tokens, at + 1)).some((inner) => inner.text === "*"),
  );
}

/** Whether a statement or its head has both a size and a comparison. */
function comparesSizes(tokens: Token[]): boolean {
  const texts = tokens.map(({ text }) => text).join(" ");
  return texts
    .split(/[;{}]/)
    .map((statement) => statement.split(" "))
    .some((words) => [SIZE_QUERIES, COMPARISONS].every((kinds) => words.some((word) => kinds.includes(word))));
}

/** It goes by the text alone, so a product of scalars counts too. */
export function maySizeProduct(code: string): boolean {
  const blocks = splitBlocks(code);
  const functions = blocks.functions?.tokens ?? [];
  const own = comparesSizes(functions) ? parseFunctions(functions).map(({ name }) => name) : [];
  return Object.values(blocks).some(({ tokens }) => isGivenProduct(tokens, [...SIZE_QUERIES, ...own]));
}

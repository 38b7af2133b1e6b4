// stanli never computes a value that nothing reads, and so misses any rejection or error in computing it.
import { splitBlocks } from "../../syntax/blocks.ts";
import { findClosing, type Token } from "../../syntax/tokens.ts";
import type { Program } from "../types.ts";

const LOCAL_TYPES = ["int", "real", "vector", "row_vector", "matrix"];
const NOT_VARIABLES = ["lower", "upper", "offset", "multiplier", "target", "jacobian"];
const ASSIGNMENT = /^(\.?[-+*/])?=$/;

function skipBrackets(tokens: Token[], at: number): number {
  let next = at;
  while (tokens[next]?.text === "[") next = findClosing(tokens, next) + 1;
  return next;
}

/** A variable that is assigned and never read, or assigned twice running. It goes by names, not by scopes. */
export function findUnreadValue(program: Program): string | undefined {
  const blocks = splitBlocks(program.code);
  const tokens = [
    blocks.functions,
    blocks["transformed parameters"],
    blocks.model,
    blocks["generated quantities"],
  ].flatMap((block) => block?.tokens ?? []);
  const declaredAt = new Set(
    tokens.flatMap(({ text }, at) => (LOCAL_TYPES.includes(text) ? skipBrackets(tokens, at + 1) : [])),
  );
  const assigned = new Set<string>();
  const read = new Set(Object.keys({ ...program.transformedParameters, ...program.generatedQuantities }));
  /** Given a computed value since the last brace, and not read since. */
  const fresh = new Set<string>();
  let statement: { assigns?: string; computes?: boolean } = {};
  for (const [at, { kind, text }] of tokens.entries()) {
    if (text === "{" || text === "}") fresh.clear();
    if (text === "(" || text === "[") statement.computes = statement.assigns !== undefined;
    if (text === ";") {
      if (statement.assigns && fresh.has(statement.assigns)) return statement.assigns;
      if (statement.assigns && statement.computes) fresh.add(statement.assigns);
      statement = {};
    }
    if (kind !== "name" || NOT_VARIABLES.includes(text)) continue;
    if (ASSIGNMENT.test(tokens[skipBrackets(tokens, at + 1)]?.text ?? "")) {
      assigned.add(text);
      const isUnconditional = declaredAt.has(at) || [";", "{", "}"].includes(tokens[at - 1]?.text ?? ";");
      if (tokens[at + 1]?.text === "=" && isUnconditional) statement = { assigns: text };
      else fresh.delete(text);
    } else if (!declaredAt.has(at)) {
      read.add(text);
      fresh.delete(text);
    }
  }
  return [...assigned.difference(read)][0];
}

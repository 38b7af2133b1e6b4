import type { Cursor } from "./cursor.ts";
import type { Expression } from "./tree.ts";

const PRECEDENCE = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/", "%", ".*", "./"],
  ["\\", "%/%"],
];
const POWERS = new Map(PRECEDENCE.flatMap((symbols, rank) => symbols.map((symbol) => [symbol, rank + 1] as const)));
const COMPARISON_POWER = 4;

/** Nothing where an index, an end of a range or a side of a truncation is left out. */
export const parseOptional = (cursor: Cursor): Expression | undefined =>
  cursor.sees(":", ",", "]") ? undefined : parseExpression(cursor);

/** An index, or what a loop runs over. */
export function parseRange(cursor: Cursor): Expression {
  const node = cursor.mark();
  const from = parseOptional(cursor);
  if (!cursor.take(":")) return from ?? node({ kind: "range", parts: [] as Expression[] });
  const to = parseOptional(cursor);
  return node({ kind: "range", from, to, parts: [from, to].filter((end) => end !== undefined) });
}

function parsePrimary(cursor: Cursor): Expression {
  const node = cursor.mark();
  if (cursor.take("[")) return node({ kind: "row", parts: cursor.list("]", parseExpression) });
  if (cursor.take("{")) return node({ kind: "array", parts: cursor.list("}", parseExpression) });
  if (cursor.take("(")) {
    const parts = cursor.list(")", parseExpression);
    return parts.length === 1 ? node(parts[0] as Expression) : node({ kind: "tuple", parts });
  }
  if (cursor.peek()?.kind === "symbol") cursor.fail();
  const { kind, text, start } = cursor.next();
  if (kind === "string") return node({ kind: "string", text: text.slice(1, -1) });
  if (kind === "number") {
    if (text.endsWith("i")) return node({ kind: "imaginary" });
    return node({ kind: "number", value: Number(text.replaceAll("_", "")), isInt: /^[\d_]+$/.test(text) });
  }
  if (!cursor.take("(")) return node({ kind: "name", name: text });
  return node({ kind: "call", name: text, nameStart: start, parts: cursor.list(")", parseExpression) });
}

function parseOperand(cursor: Cursor): Expression {
  const node = cursor.mark();
  if (cursor.sees("-", "+", "!"))
    return node({ kind: "operator", symbol: cursor.next().text, parts: [parseOperand(cursor)] });
  let value = parsePrimary(cursor);
  for (;;) {
    if (cursor.take("[")) value = node({ kind: "index", parts: [value, ...cursor.list("]", parseRange)] });
    else if (cursor.take("'")) value = node({ kind: "operator", symbol: "'", parts: [value] });
    else if (/^\.\d+$/.test(cursor.peek()?.text ?? "") && cursor.next())
      value = node({ kind: "member", parts: [value] });
    else break;
  }
  if (!cursor.sees("^", ".^")) return value;
  return node({ kind: "operator", symbol: cursor.next().text, parts: [value, parseOperand(cursor)] });
}

function parseBinary(cursor: Cursor, above: number): Expression {
  const node = cursor.mark();
  let left = parseOperand(cursor);
  for (;;) {
    const power = POWERS.get(cursor.peek()?.text ?? "") ?? 0;
    if (power <= above) return left;
    left = node({ kind: "operator", symbol: cursor.next().text, parts: [left, parseBinary(cursor, power)] });
  }
}

/** A bound holds no bare comparison, since `>` ends it. */
export const parseBound = (cursor: Cursor): Expression => parseBinary(cursor, COMPARISON_POWER);

export function parseExpression(cursor: Cursor): Expression {
  const node = cursor.mark();
  const condition = parseBinary(cursor, 0);
  if (!cursor.take("?")) return condition;
  const yes = parseExpression(cursor);
  cursor.expect(":");
  return node({ kind: "operator", symbol: "?", parts: [condition, yes, parseExpression(cursor)] });
}

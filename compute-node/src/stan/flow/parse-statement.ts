import { findClosing, findOutside, type Token } from "../syntax/tokens.ts";
import {
  COMPARISON_POWER,
  type Cursor,
  createCursor,
  parseBinary,
  parseExpression,
  parseList,
  parseRange,
  Unfollowable,
} from "./parse-expression.ts";
import { type Expression, isName, type Shape, type Statement, type StatementBody } from "./tree.ts";

const ELEMENTS: [RegExp, Shape["element"]][] = [
  [/^(int|real)$/, "scalar"],
  [/^(vector|simplex|unit_vector|ordered|positive_ordered|sum_to_zero_vector)$/, "vector"],
  [/^row_vector$/, "row_vector"],
  [/^((cov_|corr_|sum_to_zero_|row_stochastic_|column_stochastic_)?matrix|cholesky_factor_co(v|rr))$/, "matrix"],
  [/^(array|tuple|complex(_vector|_row_vector|_matrix)?)$/, "other"],
];
const ASSIGNMENTS = ["=", "+=", "-=", "*=", "/=", ".*=", "./="];

const elementOf = (type = ""): Shape["element"] | undefined => ELEMENTS.find(([names]) => names.test(type))?.[1];

function parseConstraint(cursor: Cursor): Expression {
  cursor.next();
  cursor.expect("=");
  return parseBinary(cursor, COMPARISON_POWER);
}

function parseType(cursor: Cursor): { shape: Shape; parts: Expression[] } {
  const enclosed = (open: string, close: string, item = parseExpression) =>
    cursor.take(open) ? parseList(cursor, close, item) : [];
  const arraySizes = cursor.take("array") ? enclosed("[", "]") : [];
  const element = elementOf(cursor.next().text);
  if (!element) throw new Unfollowable();
  const members = enclosed("(", ")", () => ({ kind: "other", parts: parseType(cursor).parts }));
  const parts = [...arraySizes, ...members, ...enclosed("<", ">", parseConstraint), ...enclosed("[", "]")];
  return { shape: { arrayDimensions: arraySizes.length, element }, parts };
}

function parseSimple(cursor: Cursor): StatementBody {
  if (cursor.take("break", "continue")) return { kind: "jump" };
  if (elementOf(cursor.peek()?.text)) {
    const type = parseType(cursor);
    const variables = [];
    do variables.push({ name: cursor.next().text, value: cursor.take("=") ? parseExpression(cursor) : undefined });
    while (cursor.take(","));
    return { kind: "declare", ...type, variables };
  }
  const left = parseExpression(cursor);
  if (cursor.take("~")) {
    const distribution: Expression = { kind: "call", name: cursor.next().text, parts: [] };
    cursor.expect("(");
    distribution.parts.push(...parseList(cursor, ")"));
    return { kind: "increment", parts: [left, distribution, ...(cursor.sees("T") ? truncation(cursor) : [])] };
  }
  if (!cursor.sees(...ASSIGNMENTS)) return { kind: "call", call: left };
  const [symbol, value] = [cursor.next().text, parseExpression(cursor)];
  if (isName(left, "target") || isName(left, "jacobian")) return { kind: "increment", parts: [value] };
  return { kind: "assign", target: left, symbol, value };
}

function truncation(cursor: Cursor): Expression[] {
  cursor.next();
  cursor.expect("[");
  return parseList(cursor, "]", parseRange);
}

function parseBody(cursor: Cursor): StatementBody {
  function inParentheses<Value>(parse: () => Value): Value {
    cursor.expect("(");
    const value = parse();
    cursor.expect(")");
    return value;
  }
  if (cursor.take(";")) return { kind: "block", body: [] };
  if (cursor.take("profile")) inParentheses(cursor.next);
  if (cursor.take("{")) {
    const body: Statement[] = [];
    while (!cursor.take("}")) body.push(parseStatement(cursor));
    return { kind: "block", body };
  }
  if (cursor.take("if")) {
    const [condition, first] = [inParentheses(() => parseExpression(cursor)), parseStatement(cursor)];
    return { kind: "if", condition, branches: cursor.take("else") ? [first, parseStatement(cursor)] : [first] };
  }
  if (cursor.take("while")) {
    return { kind: "while", condition: inParentheses(() => parseExpression(cursor)), body: parseStatement(cursor) };
  }
  if (cursor.take("for")) {
    const head = inParentheses(() => {
      const variable = cursor.next().text;
      cursor.expect("in");
      return { variable, over: parseRange(cursor) };
    });
    return { kind: "for", ...head, body: parseStatement(cursor) };
  }
  const simple = parseSimple(cursor);
  cursor.expect(";");
  return simple;
}

function parseStatement(cursor: Cursor): Statement {
  const start = cursor.peek()?.start ?? 0;
  return { ...parseBody(cursor), start, end: cursor.peek(-1)?.end ?? start };
}

/** The statements of any block but `functions`. */
export function parseStatements(tokens: Token[]): Statement[] {
  const cursor = createCursor(tokens);
  const statements: Statement[] = [];
  while (cursor.peek()) statements.push(parseStatement(cursor));
  return statements;
}

/** For each function that the program defines, whether all its overloads return a scalar. */
export function parseFunctions(tokens: Token[]): Map<string, boolean> {
  const functions = new Map<string, boolean>();
  for (let at = 0; at < tokens.length; ) {
    const stop = findOutside(tokens, ["{", ";"], at);
    const open = findOutside(tokens, ["("], tokens[at]?.text === "tuple" ? findClosing(tokens, at + 1) + 1 : at);
    const name = tokens[open - 1]?.text ?? "";
    if (name === "tuple") throw new Unfollowable();
    functions.set(name, functions.get(name) !== false && elementOf(tokens[at]?.text) === "scalar");
    at = (tokens[stop]?.text === "{" ? findClosing(tokens, stop) : stop) + 1;
  }
  return functions;
}

import type { Cursor } from "./cursor.ts";
import { parseExpression, parseRange } from "./parse-expression.ts";
import { expressionsOfType, parseDimensions, parseType, parseUnsizedType, seesType } from "./parse-type.ts";
import {
  type Expression,
  type FunctionDefinition,
  isName,
  type Statement,
  type StatementBody,
  type Type,
  type Variable,
} from "./tree.ts";

const ASSIGNMENTS = ["=", "+=", "-=", "*=", "/=", ".*=", "./="];

function parseVariable(cursor: Cursor, role: Variable["role"], type?: Type): Variable {
  const { text: name, start, end, line } = cursor.name();
  return { name, start, end, line, block: cursor.block, role, type };
}

function parseDeclaration(cursor: Cursor): StatementBody {
  const [type, element] = cursor.quoting(parseType);
  const variables: Variable[] = [];
  do {
    const variable = parseVariable(cursor, "local", type);
    if (cursor.sees("[")) {
      const [{ name, line }, [dimensions, sizes]] = [variable, cursor.quoting(parseDimensions)];
      Object.assign(type, { arrayDimensions: dimensions.length, arraySizes: dimensions.filter(Boolean) });
      cursor.outdate(line, `${element} ${name}${sizes}`, `array${sizes} ${element} ${name}`);
    }
    variables.push({ ...variable, value: cursor.take("=") ? parseExpression(cursor) : undefined });
  } while (cursor.take(","));
  return { kind: "declare", type, parts: expressionsOfType(type), variables };
}

/** What follows the `~`. */
function parseDistribution(cursor: Cursor, variate: Expression): StatementBody {
  const { text, start: nameStart } = cursor.name();
  cursor.expect("(");
  const parts = [variate, ...cursor.list(")", parseExpression)];
  const position = { start: variate.start, end: cursor.peek(-1)?.end ?? 0, line: variate.line };
  const density: Expression = { kind: "call", name: `${text}_lpdf`, nameStart, parts, ...position };
  const ends = cursor.take("T") ? parseDimensions(cursor).filter((end) => end !== undefined) : [];
  return { kind: "increment", form: "~", parts: [density, ...ends] };
}

/** A statement that ends in `;`. */
function parseSimple(cursor: Cursor): StatementBody {
  if (cursor.take("break", "continue")) return { kind: "jump" };
  if (cursor.take("return")) return { kind: "return", value: cursor.sees(";") ? undefined : parseExpression(cursor) };
  if (seesType(cursor)) return parseDeclaration(cursor);
  const left = parseExpression(cursor);
  if (cursor.take("~")) return parseDistribution(cursor, left);
  if (!cursor.sees(...ASSIGNMENTS)) return { kind: "effect", call: left };
  const [symbol, value] = [cursor.next().text, parseExpression(cursor)];
  const form = (["target", "jacobian"] as const).find((name) => symbol === "+=" && isName(left, name));
  return form ? { kind: "increment", form, parts: [value] } : { kind: "assign", target: left, symbol, value };
}

/** `{a, b} ~ normal(0, 1);` begins as a block does. But every block holds a `;` or a `{}`. */
function seesArray(cursor: Cursor): boolean {
  for (let ahead = 0, depth = 0; ahead === 0 || depth > 0; ahead++) {
    const text = cursor.peek(ahead)?.text;
    if (!text || text === ";" || (text === "{" && cursor.peek(ahead + 1)?.text === "}")) return false;
    depth += Number(text === "{") - Number(text === "}");
  }
  return true;
}

function inParentheses<Value>(cursor: Cursor, parse: (cursor: Cursor) => Value): Value {
  cursor.expect("(");
  const value = parse(cursor);
  cursor.expect(")");
  return value;
}

function parseLoopHead(cursor: Cursor) {
  const counter = parseVariable(cursor, "counter");
  cursor.expect("in");
  const over = parseRange(cursor);
  const unsized = { arrayDimensions: 0, arraySizes: [], sizes: [], constraints: {}, members: [] };
  if (over.kind === "range") counter.type = cursor.mark()({ name: "int", element: "scalar", ...unsized });
  return { counter, over };
}

/** The statements up to a `}`, which is taken too. */
export function parseUntilBrace(cursor: Cursor): Statement[] {
  const statements: Statement[] = [];
  while (!cursor.take("}")) statements.push(parseStatement(cursor));
  return statements;
}

function parseBody(cursor: Cursor): StatementBody {
  if (cursor.take(";")) return { kind: "block", body: [] };
  if (cursor.take("profile")) inParentheses(cursor, parseExpression);
  if (cursor.sees("{") && !seesArray(cursor) && cursor.next()) return { kind: "block", body: parseUntilBrace(cursor) };
  if (cursor.take("if")) {
    const [condition, first] = [inParentheses(cursor, parseExpression), parseStatement(cursor)];
    return { kind: "if", condition, branches: cursor.take("else") ? [first, parseStatement(cursor)] : [first] };
  }
  if (cursor.take("while"))
    return { kind: "while", condition: inParentheses(cursor, parseExpression), body: parseStatement(cursor) };
  if (cursor.take("for")) return { kind: "for", ...inParentheses(cursor, parseLoopHead), body: parseStatement(cursor) };
  const simple = parseSimple(cursor);
  cursor.expect(";");
  return simple;
}

const parseStatement = (cursor: Cursor): Statement => cursor.mark()(parseBody(cursor));

function parseArgument(cursor: Cursor): Variable {
  cursor.take("data");
  return parseVariable(cursor, "argument", parseUnsizedType(cursor));
}

/** Nothing for a forward declaration. */
export function parseFunction(cursor: Cursor): FunctionDefinition | undefined {
  const node = cursor.mark();
  const returns = cursor.take("void") ? undefined : parseUnsizedType(cursor);
  const name = cursor.name().text;
  cursor.expect("(");
  const parameters = new Map(cursor.list(")", parseArgument).map((variable) => [variable.name, variable]));
  if (cursor.take(";")) return undefined;
  return node({ kind: "function", name, returns, parameters, body: parseStatement(cursor) });
}

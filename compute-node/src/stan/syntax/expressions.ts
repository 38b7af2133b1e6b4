import type { Token } from "./tokens.ts";

export interface Expression {
  /** As written, without comments, and with single spaces. */
  text: string;
  tokens: Token[];
}

/** A scalar has no dimensions and one value. The last index varies fastest. */
export interface Numbers {
  dims: number[];
  values: Float64Array;
  isInt: boolean;
}

export const scalar = (value: number, isInt: boolean): Numbers => ({ dims: [], values: Float64Array.of(value), isInt });

export function toExpression(tokens: Token[]): Expression {
  const spaced = tokens.map(({ text, start }, at) => (start > (tokens[at - 1]?.end ?? start) ? ` ${text}` : text));
  return { text: spaced.join(""), tokens };
}

/** Bounds the parser's recursion. No real size or bound comes near it. */
const MOST_TOKENS = 500;
const UNARY_POWER = 8;

type Operator = [power: number, apply: (left: number, right: number, ints: boolean) => number];
const OPERATORS = new Map<string, Operator>([
  ["||", [1, (a, b) => Number(a !== 0 || b !== 0)]],
  ["&&", [2, (a, b) => Number(a !== 0 && b !== 0)]],
  ["==", [3, (a, b) => Number(a === b)]],
  ["!=", [3, (a, b) => Number(a !== b)]],
  ["<", [4, (a, b) => Number(a < b)]],
  ["<=", [4, (a, b) => Number(a <= b)]],
  [">", [4, (a, b) => Number(a > b)]],
  [">=", [4, (a, b) => Number(a >= b)]],
  ["+", [5, (a, b) => a + b]],
  ["-", [5, (a, b) => a - b]],
  ["*", [6, (a, b) => a * b]],
  ["/", [6, (a, b, ints) => (ints ? Math.trunc(a / b) : a / b)]],
  ["%", [6, (a, b) => a % b]],
  ["%/%", [7, (a, b) => Math.trunc(a / b)]],
  ["^", [9, (a, b) => a ** b]],
]);

const fold = (start: number, step: (a: number, b: number) => number) => (args: Numbers[]) =>
  scalar(
    args.reduce((total, { values }) => values.reduce((sofar, value) => step(sofar, value), total), start),
    args.every(({ isInt }) => isInt),
  );
const FUNCTIONS = new Map<string, (args: Numbers[]) => Numbers>([
  ["max", fold(-Infinity, Math.max)],
  ["min", fold(Infinity, Math.min)],
  ["sum", fold(0, (a, b) => a + b)],
  ["num_elements", ([of]) => scalar(of?.values.length ?? NaN, true)],
  ["pi", () => scalar(Math.PI, false)],
  ["positive_infinity", () => scalar(Infinity, false)],
  ["negative_infinity", () => scalar(-Infinity, false)],
  // A matrix and an array of vectors differ in `size`, and nothing here tells them apart.
  ["size", ([of]) => scalar(of?.dims.length === 1 ? of.values.length : NaN, true)],
]);

const UNKNOWN = scalar(NaN, false);
const numberOf = ({ dims, values }: Numbers): number => (dims.length === 0 ? (values[0] ?? NaN) : NaN);

function element({ dims, values, isInt }: Numbers, index: Numbers): Numbers {
  const [length = 0, ...inner] = dims;
  const [at, stride] = [numberOf(index), values.length / length];
  return at >= 1 && at <= length
    ? { dims: inner, values: values.subarray((at - 1) * stride, at * stride), isInt }
    : UNKNOWN;
}

/** The value of a size or bound. It is a scalar NaN where this cannot tell, which leaves the check to Stan. */
export function evaluate({ tokens }: Expression, lookUp: (name: string) => Numbers | undefined): Numbers {
  let at = 0;
  const take = (text: string) => tokens[at]?.text === text && ++at > 0;

  function list(close: string): Numbers[] {
    if (take(close)) return [];
    const items = [conditional()];
    while (take(",")) items.push(conditional());
    return take(close) ? items : [UNKNOWN];
  }

  function primary(): Numbers {
    if (take("(")) return list(")")[0] ?? UNKNOWN;
    const token = tokens[at++];
    if (token?.kind === "number") return scalar(Number(token.text.replaceAll("_", "")), /^[\d_]+$/.test(token.text));
    if (token?.kind !== "name") return UNKNOWN;
    if (!take("(")) return lookUp(token.text) ?? UNKNOWN;
    const args = list(")");
    return args.includes(UNKNOWN) ? UNKNOWN : (FUNCTIONS.get(token.text)?.(args) ?? UNKNOWN);
  }

  function operand(): Numbers {
    const sign = take("-") ? -1 : take("+") ? 1 : 0;
    if (sign) {
      const value = binary(UNARY_POWER);
      return { ...value, values: value.values.map((each) => sign * each) };
    }
    let value = primary();
    while (take("[")) value = list("]").reduce(element, value);
    return value;
  }

  function binary(above: number): Numbers {
    let left = operand();
    for (;;) {
      const symbol = tokens[at]?.text ?? "";
      const [power, apply] = OPERATORS.get(symbol) ?? [0];
      if (!apply || power <= above) return left;
      at++;
      const right = binary(symbol === "^" ? UNARY_POWER : power);
      const [a, b, ints] = [numberOf(left), numberOf(right), left.isInt && right.isInt && symbol !== "^"];
      left = Number.isNaN(a) || Number.isNaN(b) ? UNKNOWN : scalar(apply(a, b, ints), ints || power <= 4);
    }
  }

  function conditional(): Numbers {
    const condition = binary(0);
    if (!take("?")) return condition;
    const [yes = UNKNOWN] = list(":");
    const no = conditional();
    return Number.isNaN(numberOf(condition)) ? UNKNOWN : numberOf(condition) ? yes : no;
  }

  if (tokens.length > MOST_TOKENS) return UNKNOWN;
  const value = conditional();
  return at === tokens.length ? value : UNKNOWN;
}

/** NaN where this cannot tell. */
export const evaluateScalar = (expression: Expression, lookUp: (name: string) => Numbers | undefined): number =>
  numberOf(evaluate(expression, lookUp));

// The values of the sizes and bounds in declarations.
import { type Expression, partsOf } from "./tree.ts";
import { unlessUnanalysable } from "./unanalysable.ts";

/** A size or a bound. `text` is how it is written, for messages. */
export type Formula = Expression & { text: string };

/** A scalar has no dimensions and one value. The last index varies fastest. */
export interface Numbers {
  dims: number[];
  values: Float64Array;
  isInt: boolean;
}

export const scalar = (value: number, isInt: boolean): Numbers => ({ dims: [], values: Float64Array.of(value), isInt });

const TESTS = new Map<string, (a: number, b: number) => boolean>([
  ["||", (a, b) => a !== 0 || b !== 0],
  ["&&", (a, b) => a !== 0 && b !== 0],
  ["==", (a, b) => a === b],
  ["!=", (a, b) => a !== b],
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
]);
const ARITHMETIC = new Map<string, (a: number, b: number, ints: boolean) => number>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b, ints) => (ints ? Math.trunc(a / b) : a / b)],
  ["%", (a, b) => a % b],
  ["%/%", (a, b) => Math.trunc(a / b)],
  ["^", (a, b) => a ** b],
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

function operate(symbol: string, [left = UNKNOWN, right, third]: Numbers[]): Numbers {
  if (!right) {
    return symbol === "-" ? { ...left, values: left.values.map((each) => -each) } : symbol === "+" ? left : UNKNOWN;
  }
  const [a, b] = [numberOf(left), numberOf(right)];
  if (Number.isNaN(a)) return UNKNOWN;
  if (third) return a ? right : third;
  if (Number.isNaN(b)) return UNKNOWN;
  const [test, apply] = [TESTS.get(symbol), ARITHMETIC.get(symbol)];
  const ints = left.isInt && right.isInt && symbol !== "^";
  return test ? scalar(Number(test(a, b)), true) : apply ? scalar(apply(a, b, ints), ints) : UNKNOWN;
}

type LookUp = (name: string) => Numbers | undefined;

function compute(expression: Expression, lookUp: LookUp): Numbers {
  if (expression.kind === "number") return scalar(expression.value, expression.isInt);
  if (expression.kind === "name") return lookUp(expression.name) ?? UNKNOWN;
  const parts = partsOf(expression).map((part) => compute(part, lookUp));
  if (expression.kind === "operator") return operate(expression.symbol, parts);
  if (expression.kind === "index") return parts.reduce(element);
  if (expression.kind !== "call" || parts.includes(UNKNOWN)) return UNKNOWN;
  return FUNCTIONS.get(expression.name)?.(parts) ?? UNKNOWN;
}

/** The expression's value, or a scalar NaN if it cannot be worked out here, which leaves the check to Stan. */
export const evaluate = (expression: Expression, lookUp: LookUp): Numbers =>
  unlessUnanalysable(() => compute(expression, lookUp)) ?? UNKNOWN;

/** NaN where this cannot tell. */
export const evaluateScalar = (expression: Expression, lookUp: LookUp): number =>
  numberOf(evaluate(expression, lookUp));

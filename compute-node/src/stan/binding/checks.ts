// Holds values to their declaration, as Stan would, but before any compiling and with the place named.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { LARGEST_INT } from "../../datasets/data-block.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { evaluate, evaluateScalar, type Numbers } from "../syntax/formulas.ts";
import { numbersIn, type StanData } from "./stan-data.ts";

export const badData = ({ name, line }: Declaration, message: string, hint: string): FermiacError =>
  new FermiacError("invalid_data", message, hint, { variable: name, line });

/** Names a value by its index among a variable's values. */
export type Locate = (at: number) => string;

export function locateIn(name: string, dims: number[]): Locate {
  return (at) => {
    const indices = dims.map(
      (size, axis) => (Math.floor(at / dims.slice(axis + 1).reduce((a, b) => a * b, 1)) % size) + 1,
    );
    return dims.length === 0 ? name : `${name}[${indices.join(", ")}] (position ${indices.join(", ")})`;
  };
}

/** NaN for a size that cannot be worked out here. */
export const declaredSizes = ({ sizes }: Declaration, data: StanData): number[] =>
  sizes.map((size) => evaluateScalar(size, numbersIn(data)));

export function checkSizes(declaration: Declaration, dims: number[], data: StanData, hint: string): void {
  const sizes = declaredSizes(declaration, data);
  // An empty list cannot show its inner sizes.
  const shown = dims.includes(0) ? dims.indexOf(0) + 1 : dims.length;
  const isRankRight = dims.includes(0) ? shown <= sizes.length : shown === sizes.length;
  const agrees = sizes.slice(0, shown).every((size, axis) => Number.isNaN(size) || size === dims[axis]);
  if ((isRankRight && agrees) || (dims[0] === 0 && sizes.includes(0))) return;
  const shape = (of: unknown[]) => (of.length === 0 ? "a single number" : `size [${of.join(", ")}]`);
  const declared = declaration.sizes.map(({ text }, axis) =>
    text === String(sizes[axis]) || Number.isNaN(sizes[axis]) ? text : `${text} = ${sizes[axis]}`,
  );
  throw badData(
    declaration,
    `${declaration.name} is declared with ${shape(declared)}, but its value has ${shape(dims)}.`,
    hint,
  );
}

/** The bound on each value of a variable: infinite where there is none or it cannot be worked out. */
export function boundOf(declaration: Declaration, side: "lower" | "upper", data: StanData): (at: number) => number {
  const [expression, none] = [declaration[side], side === "lower" ? -Infinity : Infinity];
  const { values } = expression ? evaluate(expression, numbersIn(data)) : { values: [none] };
  return (at) => {
    const bound = values[at % values.length] ?? none;
    return Number.isNaN(bound) ? none : bound;
  };
}

export interface Checked {
  value: Numbers;
  locate: Locate;
  /** Held-out values are never quoted. */
  isHeldOut?: boolean;
  /** Whether this value is a label's slot, which only the sealed pass checks. */
  isSlot?(at: number): boolean;
  hint: string;
}

export function checkValues(
  declaration: Declaration,
  { value: { values }, locate, isHeldOut, isSlot, hint }: Checked,
  data: StanData,
): void {
  const { name, scalar, lower, upper } = declaration;
  const [low, high] = [boundOf(declaration, "lower", data), boundOf(declaration, "upper", data)];
  const spell = (text: string, bound: number) => (text === String(bound) ? text : `${text} (${bound})`);
  function faultOf(value: number, at: number): string | undefined {
    if (scalar === "int" && !Number.isInteger(value)) return `not a whole number, but ${name} is declared int`;
    if (scalar === "int" && (value > LARGEST_INT || value < -LARGEST_INT - 1))
      return "beyond the range of Stan's 32-bit int";
    if (lower && !(value >= low(at))) return `below its bound lower=${spell(lower.text, low(at))}`;
    return upper && !(value <= high(at)) ? `above its bound upper=${spell(upper.text, high(at))}` : undefined;
  }
  const at = values.findIndex((value, index) => !isSlot?.(index) && faultOf(value, index) !== undefined);
  if (at < 0) return;
  throw badData(
    declaration,
    `${locate(at)} is ${isHeldOut ? "" : `${values[at]}, `}${faultOf(values[at] as number, at)}.`,
    hint,
  );
}

// The numbers that a program names, in its text or as data. A truncation or a point mass is likely to lie at one.
import { numbersIn, type StanData } from "../binding/stan-data.ts";
import { tokenize } from "../syntax/tokens.ts";

export interface Landmarks {
  all: number[];
  /** Those that something is compared with. */
  compared: number[];
}

const COMPARISON = /^(?:[<>]=?|[=!]=)$/;

export function landmarksOf(code: string, data: StanData): Landmarks {
  const tokens = tokenize(code);
  const [all, compared] = [new Set([0, 1]), new Set<number>()];
  for (const [at, { kind, text }] of tokens.entries()) {
    const given = kind === "name" ? numbersIn(data)(text) : undefined;
    const size = kind === "number" ? Number(text) : given?.dims.length === 0 ? given.values[0] : undefined;
    if (size === undefined || !Number.isFinite(size)) continue;
    const isNegated = tokens[at - 1]?.text === "-";
    const value = isNegated ? 0 - size : size;
    all.add(value);
    if ([tokens[at - (isNegated ? 2 : 1)], tokens[at + 1]].some((side) => COMPARISON.test(side?.text ?? ""))) {
      compared.add(value);
    }
  }
  return { all: [...all], compared: [...compared] };
}

const NEAREST = 3;

/** The few of `values` that lie nearest to `end`, at it or past it. */
export const nearestBeyond = (values: number[], end: number, direction: 1 | -1): number[] =>
  values
    .filter((value) => direction * (value - end) >= 0)
    .sort((a, b) => direction * (a - b))
    .slice(0, NEAREST);

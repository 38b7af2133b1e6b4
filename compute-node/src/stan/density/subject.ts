// The log_lik under examination: one program, some of its draws, and labels to vary.
import type { Probe } from "../engines/types.ts";
import { LOG_LIK } from "../log-lik.ts";
import type { Change, Labels, LabelTable } from "./labels.ts";

/** Where a row's entries lie in `log_lik`, and the response that each is for. */
export interface Arrangement {
  /** A row's entries are side by side. Otherwise all rows' first entries come first. */
  isInterleaved: boolean;
  /** In the order of conditioning: each may read the responses before it. `slot` is its place among the row's entries. */
  order: { response: string; slot: number }[];
}

export const plainArrangement = (responses: string[]): Arrangement => ({
  isInterleaved: false,
  order: responses.map((response, slot) => ({ response, slot })),
});

/** A column's place in the order of conditioning. Any label that is not a response comes after them all. */
export function placeOf({ order }: Arrangement, column: string): number {
  const place = order.findIndex(({ response }) => response === column);
  return place < 0 ? order.length : place;
}

export const entryAt = ({ isInterleaved, order }: Arrangement, rows: number, row: number, slot: number): number =>
  isInterleaved ? row * order.length + slot : slot * rows + row;

export const rowOfEntry = ({ isInterleaved, order }: Arrangement, rows: number, entry: number): number =>
  isInterleaved ? Math.floor(entry / order.length) : entry % rows;

/** `log_lik` at each draw asked for, or undefined where the program threw. */
export type Entries = (Float64Array | undefined)[];

/** `log_lik` as a function of the labels: it can be evaluated at chosen draws, with chosen labels changed. */
export interface Subject {
  labels: Labels;
  /** The labels wherever no change is asked for. */
  base: LabelTable;
  evaluate(variants: Change[][], draws: number[]): Promise<Entries[]>;
}

/** Bounds the memory that one call of the probe takes. */
const MOST_VALUES_A_CALL = 500_000;

export function createSubject(probe: Probe, labels: Labels, base: LabelTable): Subject {
  async function evaluate(variants: Change[][], draws: number[]): Promise<Entries[]> {
    const step = Math.ceil(MOST_VALUES_A_CALL / (labels.rows * (draws.length + 4)));
    const all: Entries[] = [];
    for (let from = 0; from < variants.length; from += step) {
      const cases = variants.slice(from, from + step).map(labels.toCase);
      for (const { values, width, error } of await probe.evaluate({ points: { draws }, outputs: [LOG_LIK] }, cases)) {
        const rows = draws.map((_, index) => values.subarray(index * width, (index + 1) * width));
        all.push(rows.map((row) => (error !== undefined && row.every(Number.isNaN) ? undefined : row)));
      }
    }
    return all;
  }
  return { labels, base, evaluate };
}

export const withChanges = (subject: Subject, first: Change[]): Subject => ({
  ...subject,
  evaluate: (variants, draws) =>
    subject.evaluate(
      variants.map((changes) => [...first, ...changes]),
      draws,
    ),
});

/** Equal up to the rounding of a matrix routine that all rows pass through. */
export const isSame = (a = Number.NaN, b = Number.NaN): boolean =>
  Object.is(a, b) || Math.abs(a - b) <= 1e-7 * (1 + Math.min(Math.abs(a), Math.abs(b)));

/** Up to `count` different whole numbers below `limit`, which the model cannot foresee. */
export function randomBelow(limit: number, count: number): number[] {
  const chosen = new Set<number>();
  while (chosen.size < Math.min(limit, count)) chosen.add(Math.floor(Math.random() * limit));
  return [...chosen];
}

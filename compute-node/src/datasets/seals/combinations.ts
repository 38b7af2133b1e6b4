// Recognises columns that arithmetic ties to a response: with other columns (a total, a ratio), or across rows (a
// difference, a rolling mean). Each is a linear relation, between values or their logs, that holds to within rounding.
import { createRegression, type Fit, sdOf } from "./least-squares.ts";
import { changesIn, isIndex, isLaidOut, roundingOf, sum } from "./numbers.ts";

const ROWS = 200;
const SPARE_ROWS = 8;
/** With fewer rows for each column, a mix of logs and plain values can fit by chance. */
const ROWS_A_MIXED_COLUMN = 5;
const SHIFTS = { before: 30, after: 6 };
/** A relation that leaves more than this share of the spread is not exact, however coarse the rounding. */
const LOOSEST = 0.01;
/** Shifts of a response that changes less often than this, as a sorted class does, add up to almost any other sorted column. */
const FEWEST_CHANGES = 3;

/** Values, with the standard deviation of their rounding error. */
interface Rounded {
  values: Float64Array;
  error: number;
}

function rounded(column: Float64Array, { isLog = false } = {}): Rounded {
  const values = column.subarray(0, ROWS);
  const [step, finite] = [roundingOf(values), values.filter(Number.isFinite)];
  // Small whole numbers are counts, which are exact.
  const error = step === 1 && sdOf(finite) < 500 ? 1e-12 : step / Math.sqrt(12);
  if (!isLog) return { values, error };
  const relative = Math.sqrt(sum([...finite].map((value) => (value > 0 ? value ** -2 : 0))) / finite.length);
  return { values: values.map(Math.log), error: error * relative };
}

const isMostlyPresent = ({ values }: Rounded): boolean => values.filter(Number.isFinite).length >= 0.8 * values.length;
const completeRows = (all: Rounded[]): number[] =>
  [...(all[0]?.values.keys() ?? [])].filter((row) => all.every(({ values }) => Number.isFinite(values[row])));
const pick = ({ values }: Rounded, rows: number[]) => Float64Array.from(rows, (row) => values[row] as number);

function isExact({ slopes, residualSd }: Fit, target: Rounded, predictors: Rounded[], spread: number): boolean {
  const rounding = Math.hypot(target.error, ...predictors.map(({ error }, at) => error * (slopes[at] as number)));
  return residualSd < Math.min(1.25 * rounding + 1e-9 * spread, LOOSEST * spread);
}

/**
 * Of the columns that together give the response, the one that was computed: its rounding is what the relation leaves, or it
 * is the total from which the others are taken away. If none stands out, all of them.
 */
function computedAmong(target: Rounded, columns: (Rounded & { name: string })[]): string[] {
  const rows = completeRows([target, ...columns]);
  if (rows.length < columns.length + SPARE_ROWS) return [];
  const [predictors, values] = [columns.map((column) => pick(column, rows)), pick(target, rows)];
  const [fit, spread] = [createRegression(predictors)(values), sdOf(values)];
  if (!isExact(fit, target, columns, spread)) return [];
  const left = Math.max(fit.residualSd, 1e-12 * spread);
  const mismatch = (error: number) => Math.abs(Math.log(error / left));
  const involved = columns.flatMap(({ name, error }, at) => {
    const slope = Math.abs(fit.slopes[at] as number);
    const matters = slope * sdOf(predictors[at] as Float64Array) > Math.max(10 * left, 1e-6 * spread);
    return matters ? [{ name, mismatch: mismatch(slope * error), adds: (fit.slopes[at] as number) > 0 }] : [];
  });
  const computed = involved.filter((column) => column.mismatch < Math.log(1.5));
  const totals = involved.filter(({ adds }) => adds);
  const chosen =
    computed.length === 1 ? computed : totals.length === 1 ? totals : computed.length > 0 ? computed : involved;
  return chosen.map(({ name }) => name);
}

/** The columns that give the response when they are added or multiplied together. */
export function findParts(response: Float64Array, columns: Map<string, Float64Array>): string[] {
  const [left, parts] = [new Map(columns), [] as string[]];
  for (const isLog of [false, true]) {
    const target = rounded(response, { isLog });
    if (!isMostlyPresent(target)) continue;
    for (let found = [""]; found.length > 0; ) {
      const usable = [...left]
        // A column that has no logarithm may be one already, as log(price / area) is.
        .flatMap(([name, values]) => {
          const mayMix = values.length >= ROWS_A_MIXED_COLUMN * columns.size;
          const form = [rounded(values, { isLog }), rounded(values, { isLog: !mayMix && isLog })].find(isMostlyPresent);
          return form ? { name, ...form } : [];
        });
      found = computedAmong(target, usable).filter((name) => !isIndex(left.get(name) as Float64Array));
      for (const name of found) left.delete(name);
      parts.push(...found);
    }
  }
  return parts;
}

export const shifted = (values: Float64Array, by: number): Float64Array =>
  values.map((_, row) => values[row - by] ?? NaN);

/** Whether a column, or its change from row to row, is a weighted sum of the responses of nearby rows or of their logs. */
export function createWindowFinder(response: Float64Array): (column: Float64Array) => boolean {
  if (changesIn(response).length < FEWEST_CHANGES) return () => false;
  const reach = Math.min(1, response.length / (3 * (SHIFTS.before + SHIFTS.after)));
  const [before, after] = [Math.floor(reach * SHIFTS.before), Math.floor(reach * SHIFTS.after)];
  const windows = [rounded(response), rounded(response, { isLog: true })]
    .filter(isMostlyPresent)
    .map(({ values, error }) => {
      const predictors = Array.from({ length: before + after + 1 }, (_, at) => ({
        values: shifted(values, before - at),
        error,
      }));
      return {
        predictors,
        known: completeRows(predictors),
        regressions: new Map<string, (target: Float64Array) => Fit>(),
      };
    });

  function fits(target: Rounded, { predictors, known, regressions }: (typeof windows)[number]): boolean {
    const rows = known.filter((row) => Number.isFinite(target.values[row]));
    if (rows.length < predictors.length + SPARE_ROWS) return false;
    const regress = regressions.get(rows.join()) ?? createRegression(predictors.map((each) => pick(each, rows)));
    regressions.set(rows.join(), regress);
    const values = pick(target, rows);
    const spread = sdOf(values);
    return spread > 1e-9 * Math.abs(values[0] ?? 0) && isExact(regress(values), target, predictors, spread);
  }

  return (column) => {
    const { values, error } = rounded(column);
    const changes = { values: values.map((value, row) => value - (values[row - 1] ?? NaN)), error: error * Math.SQRT2 };
    const isFitted = windows.some((window) => fits({ values, error }, window) || fits(changes, window));
    return isFitted && !isIndex(column) && !isLaidOut(column);
  };
}

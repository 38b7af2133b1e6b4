// Recognises a column that repeats a response, from the training rows alone.
import { COINCIDENCE, logFactorial, sum, tally } from "./numbers.ts";

const SHIFTS = { inGroups: 12, inFile: 400 };
const SCREENED_ROWS = 100;

export interface Lag {
  shift: number;
  within?: string;
}

/** How a column compares with the responses of other rows. `changes` counts the hits that differ from the hit before. */
interface Agreement {
  hits: number;
  misses: number;
  changes: number;
}

/** `chance` is that of one hit between unrelated columns. */
function isBeyondChance({ hits, misses, changes }: Agreement, { shift, within }: Lag, chance: number): boolean {
  const byHits = -Math.log(chance) * (hits - misses / 2);
  if (Math.abs(shift) <= 1 && !within) return byHits > -Math.log(COINCIDENCE);
  // Sorted columns agree over long stretches at some shift. Of a stretch, only its value and its place are evidence.
  const places = logFactorial(hits) - logFactorial(changes) - logFactorial(hits - changes);
  const byChanges = places - Math.log(chance) * changes;
  // The longer the shift, the more were tried before it.
  return Math.min(byHits, byChanges) > -Math.log(COINCIDENCE) + 2 * Math.log(Math.abs(shift));
}

const shiftsUpTo = (most: number): number[] => Array.from({ length: most }, (_, at) => [at + 1, -at - 1]).flat();

/** For each row, the row `shift` before it among those of its group, or -1. */
export function sourceRows(rows: number, shift: number, groups?: Float64Array): Int32Array {
  const sources = new Int32Array(rows).fill(-1);
  for (const members of Map.groupBy(sources.keys(), (row) => groups?.[row] ?? 0).values()) {
    for (const [at, row] of members.entries()) sources[row] = members[at - shift] ?? -1;
  }
  return sources;
}

/** `groupings` are the columns that might name a panel's units. */
export function createLagFinder(response: Float64Array, groupings: Map<string, Float64Array>) {
  const responses = tally(response);
  let arrangements: (Lag & { sources: Int32Array })[] | undefined;
  const arrange = () =>
    [...groupings].flatMap(([within, groups]) =>
      shiftsUpTo(SHIFTS.inGroups).map((shift) => ({
        within,
        shift,
        sources: sourceRows(response.length, shift, groups),
      })),
    );

  /** How often the column equals the response of another row; it gives up after `mostMisses`. */
  function compare(column: Float64Array, sourceOf: (row: number) => number, mostMisses = Infinity): Agreement {
    let [hits, misses, changes, last] = [0, 0, 0, NaN];
    for (let row = 0; row < column.length && misses <= mostMisses; row++) {
      const source = response[sourceOf(row)] ?? NaN;
      if (column[row] === source) {
        if (hits++ > 0 && source !== last) changes++;
        last = source;
      } else if (!Number.isNaN(source) && !Number.isNaN(column[row])) misses++;
    }
    return { hits, misses, changes };
  }

  /** Screens on rows that do not hold the commonest value, which would agree at any shift. */
  function likeliestShift(column: Float64Array, counts: Map<number, number>): number {
    const [commonest] = [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best));
    const telling: number[] = [];
    for (let row = 0; row < column.length; row++)
      if (column[row] !== commonest && !Number.isNaN(column[row])) telling.push(row);
    const screened = telling.filter((_, at) => at % Math.ceil(telling.length / SCREENED_ROWS) === 0);
    const shifts = [0, ...shiftsUpTo(Math.min(SHIFTS.inFile, column.length))];
    const scores = shifts.map((shift) => {
      let hits = 0;
      for (const row of screened)
        if (row >= shift && row - shift < response.length && column[row] === response[row - shift]) hits++;
      return hits;
    });
    return shifts[scores.indexOf(Math.max(...scores))] ?? 0;
  }

  return function findLag(column: Float64Array): Lag | undefined {
    const step = Math.ceil(column.length / SCREENED_ROWS);
    const screened = Array.from({ length: column.length / step }, (_, at) => column[at * step] as number).filter(
      (value) => !Number.isNaN(value),
    );
    if (screened.length > 0 && screened.filter((value) => responses.has(value)).length * 3 <= screened.length)
      return undefined;
    const counts = tally(column);
    if (counts.size === 0) return undefined;
    const pairs = [...counts].reduce((total, [value, count]) => total + count * (responses.get(value) ?? 0), 0);
    const chance = pairs / (sum([...counts.values()]) * response.length);

    const shift = likeliestShift(column, counts);
    const inFile = compare(column, (row) => row - shift);
    const isLikely = isBeyondChance(inFile, { shift }, chance);
    let best = inFile.misses === 0 && isLikely ? { lag: { shift } as Lag, hits: inFile.hits } : undefined;
    if (best && shift === 0) return best.lag;
    arrangements ??= arrange();
    for (const { sources, ...lag } of arrangements) {
      const inGroups = compare(column, (row) => sources[row] ?? -1, 0);
      const { hits, misses } = inGroups;
      const isBetter = !best || hits > best.hits || (hits === best.hits && !best.lag.within);
      if (misses === 0 && isBetter && isBeyondChance(inGroups, lag, chance)) best = { lag, hits };
    }
    if (best) return best.lag;

    // Rows taken out for testing leave gaps, at which the copy no longer lines up.
    const agreement = (inFile.hits / (inFile.hits + inFile.misses) - chance) / (1 - chance);
    const isMostly = agreement >= (chance < 0.1 ? 0.5 : 0.8) && isLikely;
    return shift !== 0 && isMostly ? { shift } : undefined;
  };
}

/** Whether a column of measurements holds the responses of other rows, as a lag does once the rows are shuffled. */
export function createCopyFinder(response: Float64Array, allRows: number) {
  const share = response.length / allRows;
  const sorted = response.filter(Number.isFinite).sort();
  const gapAt = (at: number) => (sorted[at + 1] ?? Infinity) - (sorted[at] ?? 0);
  const step = sorted.reduce((least, _, at) => (gapAt(at) > 0 ? Math.min(least, gapAt(at)) : least), Infinity);

  function hasNear(value: number, tolerance: number): boolean {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sorted[middle] ?? 0) < value - tolerance) low = middle + 1;
      else high = middle;
    }
    return (sorted[low] ?? Infinity) <= value + tolerance;
  }

  return (column: Float64Array): boolean => {
    const values = column
      .subarray(0, 500 / share)
      .filter((value, row) => Number.isFinite(value) && value !== response[row]);
    const hits = values.filter((value) => hasNear(value, 0)).length;
    if (hits < 8) return false;
    // Rounded numbers also meet by chance, and then do so just as often a few steps away.
    const byChance = values.filter((value) => hasNear(value + 3 * step, step / 2)).length;
    const least = Math.max(0.4 * share * values.length, share < 1 ? 5 * Math.sqrt(hits + byChance) : 0);
    return hits - byChance >= least && new Set(values).size >= 0.8 * values.length;
  };
}

// Recognises a column that is a function of one series: rescaled, logged, rounded, ranked, binned or recoded.
import {
  COINCIDENCE,
  directionOf,
  distinctOf,
  gapsOf,
  isIndex,
  isLaidOut,
  isRegular,
  logFactorial,
  logOrders,
  quantileOf,
  roundingOf,
  sum,
} from "./numbers.ts";

/** A response with more different numbers than this is a measurement, and not a set of classes. */
export const MOST_CLASSES = 12;
const FEWEST_POINTS = 8;
const SURE_POINTS = 30;
/**
 * When the gaps between groups are this many times those within them, the groups are real. Bins of one series have no
 * such gaps.
 */
const GROUP_GAP_RATIO = 2.5;

export interface Series {
  values: Float64Array;
  /** The values are codes, in no order. */
  isText: boolean;
}

/** One value of the response, and the column's values in the rows that have it. */
interface Point {
  at: number;
  cells: number[];
  low: number;
  high: number;
}

/** The log of the chance that the shuffled column would give the same table of counts (Fisher's exact probability). */
const logChance = (points: Point[]): number =>
  sum(points.map(({ cells }) => logOrders(cells))) - logOrders(points.flatMap(({ cells }) => cells));

/** How often the column changes direction as the response rises. */
function countTurns(points: Point[]): number {
  let [turns, direction] = [0, 0];
  for (const [at, { low, high }] of points.slice(1).entries()) {
    const last = points[at] as Point;
    const step = Number(low >= last.high) - Number(high <= last.low);
    if (step === 0 && low < last.high) turns++;
    if (step * direction < 0) turns++;
    direction = step || direction;
  }
  return turns;
}

/** The response's values in each stretch over which the column stays the same. */
function stretchesOf(points: Point[]): number[][] {
  const stretches: number[][] = [];
  let current = NaN;
  for (const { at, cells } of points) {
    // A response that was itself rounded may fall on both sides of a cut.
    for (const cell of new Set([...cells.filter((each) => each === current), ...cells])) {
      if (cell !== current) stretches.push([]);
      stretches.at(-1)?.push(at);
      current = cell;
    }
  }
  return stretches;
}

function areSeparated(stretches: number[][]): boolean {
  const spacing = (values: number[]) => sum(gapsOf(values)) / (values.length - 1);
  const ratios = stretches.slice(1).flatMap((above, at) => {
    const below = stretches[at] ?? [];
    const edge = Math.ceil(Math.min(below.length, above.length) / 10);
    const middles = [below, above].map((values) =>
      values.slice(values.length >> 2, -(values.length >> 2) || undefined),
    );
    const within = Math.max(...middles.filter(({ length }) => length > 1).map(spacing));
    return within > 0 ? spacing([...below.slice(-edge), ...above.slice(0, edge)]) / within : [];
  });
  return quantileOf(ratios, 0.5) > GROUP_GAP_RATIO;
}

/** The polynomial through `others`, at `at`. */
const interpolate = (others: [number, number][], at: number): number =>
  sum(others.map(([x, y]) => others.reduce((term, [u]) => (u === x ? term : (term * (at - u)) / (x - u)), y)));

/** For each inner point, by how much the line and the cubic through its neighbours miss it, and what lies between those. */
function missesOf(points: Point[]) {
  const curve = points.map(({ at, low, high }): [number, number] => [at, (low + high) / 2]);
  return curve.slice(1, -1).map(([at, value], before) => {
    const [[x0, y0], [x1, y1]] = [curve[before], curve[before + 2]] as [[number, number], [number, number]];
    const around = (reach: number) =>
      curve.slice(Math.max(0, before + 1 - reach), before + 2 + reach).filter(([x]) => x !== at);
    const missBy = (reach: number) => Math.abs(value - interpolate(around(reach), at));
    return { line: missBy(1), cubic: missBy(2), rise: Math.abs(y1 - y0), run: x1 - x0 };
  });
}

/** The step of the grid that the values lie on, such as 5 or 0.25, or else the decimal place of their rounding. */
function gridOf(values: Float64Array): number {
  const gaps = gapsOf(distinctOf(values));
  const least = quantileOf(gaps, 0);
  return gaps.every((gap) => Math.abs(gap / least - Math.round(gap / least)) < 0.02) ? least : roundingOf(values);
}

export function createFunctionFinder(response: Series): (column: Series) => boolean {
  const rowsByValue = Map.groupBy(response.values.keys(), (row) => response.values[row] as number);
  const groups = distinctOf(response.values).map((at) => ({ at, rows: rowsByValue.get(at) ?? [] }));
  const firstGroups = groups.slice(0, 40).map(({ at, rows }) => ({ at, rows: rows.slice(0, 10) }));
  const hasClasses = response.isText || groups.length <= MOST_CLASSES;
  const gaps = gapsOf(groups.map(({ at }) => at));
  // Rank is regular too, but only values that were set by design leave the response evenly spread as well.
  const isEvenlySpread = quantileOf(gaps, 0.1) > 0.3 * quantileOf(gaps, 0.5);
  const changes = gapsOf([...response.values]).filter(Boolean);
  const isShuffled = Math.abs(sum(changes.map(Math.sign))) < 0.4 * changes.length;
  // Bins of a response that is sorted, or laid out itself, may be laid out too.
  const hasFreeOrder = directionOf(response.values) === 0 && !isLaidOut(response.values);
  const responseRounding = roundingOf(response.values);

  function pointsOf(values: Float64Array, some = groups): Point[] {
    return some.flatMap(({ at, rows }) => {
      const cells = rows.map((row) => values[row] as number).filter(Number.isFinite);
      return cells.length > 0 ? [{ at, cells, low: Math.min(...cells), high: Math.max(...cells) }] : [];
    });
  }

  return function isFunction({ values, isText }: Series): boolean {
    const mostTurns = 2 + groups.length / 50;
    // Most columns are ruled out by a few rows.
    const first = pointsOf(values, firstGroups);
    if (hasClasses && first.some(({ low, high }) => low < high)) return false;
    if (!hasClasses && !isText && countTurns(first) > Math.min(mostTurns, 10)) return false;
    const points = pointsOf(values);
    const levels = new Set(points.flatMap(({ cells }) => cells)).size;
    const isBeyondChance = (logForms: number) => logChance(points) + logForms < Math.log(COINCIDENCE);
    const isSingle = points.every(({ low, high }) => low === high);
    if (levels < 2 || (!isText && isIndex(values))) return false;
    if (hasClasses && isSingle && isBeyondChance(points.length * Math.log(levels))) return true;
    if (response.isText || (hasClasses && !isSingle)) return false;

    const rows = sum(points.map(({ cells }) => cells.length));
    const turns = isText ? Infinity : countTurns(points);
    const stretches = stretchesOf(points);
    if (levels * 2.5 <= rows && stretches.length <= levels + 1) {
      // Numbers that name bins either follow the response or are codes, which step evenly.
      const areNames = isText || turns === 0 || new Set(gapsOf(distinctOf(values))).size === 1;
      if (!areNames || (hasFreeOrder && isLaidOut(values))) return false;
      const logForms = logFactorial(turns === 0 ? 2 : levels) + (stretches.length - levels) * Math.log(rows);
      return isBeyondChance(logForms) && !areSeparated(stretches);
    }
    if (turns > mostTurns || Math.min(points.length, levels) < FEWEST_POINTS + 2 * turns) return false;
    if (isEvenlySpread && isRegular(values)) return false;
    const misses = missesOf(points);
    // Noise this large would put some of so many points out of order, unless they are a series. Ranks are like this.
    const isRough =
      quantileOf(
        misses.map(({ line, rise }) => line / rise || 0),
        0.5,
      ) > 0.1;
    // Rounding to a few significant digits leaves steps of many sizes.
    const hasSteps = levels * 1.5 <= points.length;
    if ((isRough || hasSteps) && turns === 0 && Math.min(points.length, levels) >= SURE_POINTS && isShuffled)
      return true;
    // A smooth function misses only by its rounding and its curvature. Noise, however small, spoils a cubic as it does a line.
    const [step, responseStep] = [gridOf(values), isSingle && responseRounding === 1 ? 0 : responseRounding];
    const onCurve = misses.filter(({ line, cubic, rise, run }) => {
      const rounding = (step + (responseStep * rise) / run) / 2;
      return line <= rounding || cubic <= rounding + 0.15 * line;
    });
    return onCurve.length >= 0.6 * misses.length;
  };
}

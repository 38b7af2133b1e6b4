// Adaptive integration as a generator: it yields the points that it wants and is resumed with their log densities.
// One evaluation of a model can then serve a point for each of many rows, which an integration library cannot do.
import { sum } from "../statistics/standard-error.ts";
import type { Axis } from "./axis.ts";
import { type Knot, type Piece, pieceBetween, tailBeyond } from "./pieces.ts";

/**
 * A computation that yields the points where it needs the log density, is resumed with those values, and returns
 * `Answer`.
 */
export type PointRequests<Answer> = Generator<number[], Answer, number[]>;

export interface Integrand {
  axis: Axis;
  /** Sum over whole numbers instead of integrating. */
  whole: boolean;
  /** The density is zero outside them. */
  lower: number;
  upper: number;
  logDensity(points: number[]): PointRequests<number[]>;
  /** Where to look first. */
  seeds: number[];
  /** While less mass than this is found, peaks are searched for more. */
  expected: number;
  thorough: boolean;
}

export interface Integral {
  total: number;
  error: number;
  pieces: Piece[];
  knots: Knot[];
}

const EFFORT = {
  quick: { tolerance: 0.005, points: 220, piecesPerRound: 6, peaks: 2, flatPeak: 0.1 },
  thorough: { tolerance: 0.001, points: 900, piecesPerRound: 24, peaks: 5, flatPeak: 1e-9 },
};
/** No piece may hold more than this share, lest it hide a valley. */
const LARGEST_SHARE = 0.25;
const HOPELESS_TOTAL = 1e9;
const FARTHEST = { whole: 2 ** 31 - 1, real: 1e100 };

/** The points beside the highest local maxima, where a peak narrower than the knots would be. */
function besidePeaks(knots: Knot[], most: number, flat: number): number[] {
  const peaks = knots.flatMap((knot, index) => {
    const sides = [knots[index - 1], knots[index + 1]].filter((side) => side !== undefined);
    const isPeak = sides.every(({ g }) => g <= knot.g) && sides.some(({ g }) => knot.g - g > flat);
    return isPeak ? [{ height: knot.g, next: sides.map(({ u }) => (u + knot.u) / 2) }] : [];
  });
  return peaks.sort((a, b) => b.height - a.height).flatMap(({ next }, rank) => (rank < most ? next : []));
}

export function* integrate(integrand: Integrand): PointRequests<Integral> {
  const { axis, whole, lower, upper } = integrand;
  const effort = EFFORT[integrand.thorough ? "thorough" : "quick"];
  const knots: Knot[] = [];
  const taken = new Set<number>();
  const takenU = new Set<number>();

  function snap(y: number): number {
    return whole ? Math.round(Math.min(upper, FARTHEST.whole, Math.max(lower, -FARTHEST.whole, y))) + 0 : y;
  }
  const isNew = (y: number): boolean =>
    Math.abs(y) <= FARTHEST.real && Number.isFinite(axis.toU(y)) && !taken.has(y) && !takenU.has(axis.toU(y));

  function* add(points: number[]): PointRequests<void> {
    const fresh: number[] = [];
    for (const y of points.map(snap)) {
      if (!isNew(y)) continue;
      fresh.push(y);
      taken.add(y);
      takenU.add(axis.toU(y));
    }
    const logs = yield* integrand.logDensity(fresh);
    knots.push(...fresh.map((y, index) => ({ y, u: axis.toU(y), g: (logs[index] as number) + axis.logSlope(y) })));
    knots.sort((a, b) => a.y - b.y);
  }

  function pointsFor({ from, to, next }: Piece): number[] {
    const inside = (y: number) => (whole && from < to ? Math.min(to - 1, Math.max(from + 1, y)) : y);
    return next.map((u) => inside(snap(axis.toY(u)))).filter(isNew);
  }

  function tail([outer, inner, innermost]: Knot[]): Piece[] {
    if (!outer || !inner || (whole && (outer.y === lower || outer.y === upper))) return [];
    const piece = tailBeyond(outer, inner, innermost, axis, whole);
    const stride = (piece.next[0] as number) - outer.u;
    // Near an edge, a full stride may land on the edge itself in floating point.
    const reachable = [1, 1 / 4, 1 / 16].map((part) => outer.u + part * stride).find((u) => isNew(snap(axis.toY(u))));
    return [reachable === undefined ? { ...piece, error: 0, next: [] } : { ...piece, next: [reachable] }];
  }

  yield* add(integrand.seeds);
  for (const budget = knots.length + effort.points; ; ) {
    const pieces = [
      ...knots.slice(1).map((_, index) => pieceBetween(knots, index, axis, whole)),
      ...tail(knots.slice(0, 3)),
      ...tail(knots.slice(-3).reverse()),
    ];
    const onKnots = whole ? sum(knots.map(({ y, g }) => Math.exp(g - axis.logSlope(y)))) : 0;
    const total = onKnots + sum(pieces.map(({ mass }) => mass));
    const error = sum(pieces.map((piece) => piece.error));
    const scale = Math.max(total, 0.1);

    const urgency = ({ mass, error }: Piece) => (mass > LARGEST_SHARE * scale ? Math.max(mass, error) : error);
    const open = pieces.filter((piece) => urgency(piece) > 1e-6 * scale && pointsFor(piece).length > 0);
    const isAccurate = sum(open.map(urgency)) <= effort.tolerance * scale;
    const worst = open.sort((a, b) => urgency(b) - urgency(a)).slice(0, isAccurate ? 0 : effort.piecesPerRound);
    const isShort = total < integrand.expected && (isAccurate || total < integrand.expected / 10);
    const searched = isShort ? besidePeaks(knots, effort.peaks, effort.flatPeak) : [];
    const wanted = [...worst.flatMap(pointsFor), ...searched.map((u) => snap(axis.toY(u))).filter(isNew)];
    if (wanted.length === 0 || knots.length >= budget || total > HOPELESS_TOTAL) return { total, error, pieces, knots };
    yield* add(wanted);
  }
}

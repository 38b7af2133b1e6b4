// The mass under a log density that is known at a few knots: piece by piece, each with its error and where to look next.
import type { Axis } from "./axis.ts";

export interface Knot {
  y: number;
  u: number;
  /** The log density over `u`. */
  g: number;
}

export interface Piece {
  from: number;
  to: number;
  mass: number;
  error: number;
  /** Values of `u` that would reduce the error. */
  next: number[];
}

/** A fall in log density beyond which a parabola says little about the piece. */
const STEEP = 5;
const LARGEST_LOG = 600;

const exp = (log: number): number => Math.exp(Math.min(log, LARGEST_LOG));
const isLive = (knot: Knot | undefined): knot is Knot => knot !== undefined && knot.g > -Infinity;
const slope = (a: Knot, b: Knot): number => (b.g - a.g) / (b.u - a.u);

/** The integral of exp over a width along which the log runs straight from `start` to `end`. */
function straightMass(width: number, start: number, end: number): number {
  const fall = Math.abs(end - start);
  return width * exp(Math.max(start, end)) * (fall < 1e-9 ? 1 : -Math.expm1(-fall) / fall);
}

const curvature = (a: Knot | undefined, b: Knot, c: Knot | undefined): number | undefined =>
  isLive(a) && isLive(c) ? (2 * (slope(b, c) - slope(a, b))) / (c.u - a.u) : undefined;

/** The mean of t(1 - t) on [0, 1] under a weight whose log rises by `rise`. */
const meanBulge = (rise: number): number =>
  Math.abs(rise) < 1e-3 ? 1 / 6 : (1 / Math.tanh(rise / 2) - 2 / rise) / rise;

/** Over whole numbers the knots are counted apart, so a piece stops half a step short of each. */
function span(a: Knot, b: Knot, axis: Axis, whole: boolean): [number, number] {
  return whole ? [axis.toU(a.y + 0.5), axis.toU(b.y - 0.5)] : [a.u, b.u];
}

export function pieceBetween(knots: Knot[], index: number, axis: Axis, whole: boolean): Piece {
  const [before, a, b, after] = [knots[index - 1], knots[index] as Knot, knots[index + 1] as Knot, knots[index + 2]];
  const [start, end] = span(a, b, axis, whole);
  const [width, rise, middle] = [b.u - a.u, b.g - a.g, (a.u + b.u) / 2];
  const piece = { from: a.y, to: b.y, mass: 0, error: 0, next: [middle] };
  if (end <= start || Math.max(a.g, b.g) === -Infinity) return piece;

  const along = (u: number) => a.g + (rise * (u - a.u)) / width;
  const straight = Number.isFinite(rise) ? straightMass(end - start, along(start), along(end)) : 0;
  const bends = Number.isFinite(rise) ? [curvature(before, a, b), curvature(a, b, after)] : [];
  const sharpest = Math.min(0, ...bends.filter((bend) => bend !== undefined));
  const summit = middle - rise / width / sharpest;
  const hidesPeak = summit > a.u && summit < b.u && -sharpest * width ** 2 > 8;
  if (hidesPeak) {
    const height = along(summit) - (sharpest / 2) * (summit - a.u) * (b.u - summit);
    return { ...piece, mass: straight, error: (end - start) * exp(height), next: [summit, middle] };
  }

  if (Math.abs(rise) > STEEP) {
    // The line through the high end and its neighbour bounds a concave curve, and also one that ends in a cliff.
    const [high, outer, direction] = rise < 0 ? [a, before, 1] : [b, after, -1];
    const fall = isLive(outer) ? Math.min(0, direction * slope(outer, high) * width) : 0;
    const bound = straightMass(end - start, high.g, high.g + fall);
    const near = high.u + (direction * width) / 8;
    return {
      ...piece,
      mass: straight,
      error: Math.abs(bound - straight),
      next: fall < -STEEP ? [near] : [near, middle],
    };
  }

  const [left, right] = bends.map((bend) => bend && (-bend / 2) * width ** 2 * meanBulge(rise));
  if (left === undefined && right === undefined) return { ...piece, mass: straight, error: straight };
  const bulge = ((left ?? 0) + (right ?? 0)) / 2;
  const relativeError = Math.abs((left ?? 0) - (right ?? 0)) / 2 + bulge ** 2 / 4;
  return {
    ...piece,
    mass: straight * Math.exp(Math.min(1, Math.max(-1, bulge))),
    error: straight * Math.min(3, relativeError),
  };
}

/** What lies beyond `outer`, the first or last knot, if the log density goes on in a straight line. */
export function tailBeyond(outer: Knot, inner: Knot, innermost: Knot | undefined, axis: Axis, whole: boolean): Piece {
  const step = outer.u - inner.u;
  const stride = Math.sign(step) * Math.max(1, 2 * Math.abs(step));
  const piece = { from: outer.y, to: outer.y, mass: 0, error: 0, next: [outer.u + stride] };
  if (!isLive(outer)) return piece;
  const decay = (inner.g - outer.g) / Math.abs(step);
  if (!(decay > 0)) return { ...piece, error: Infinity };
  const skipped = whole ? Math.abs(axis.toU(outer.y + Math.sign(step) / 2) - outer.u) : 0;
  const mass = exp(outer.g - decay * skipped) / decay;
  const earlierDecay = isLive(innermost) ? Math.abs(slope(inner, innermost)) : 0;
  return { ...piece, mass, error: mass * Math.min(1, 0.05 + Math.abs(1 - earlierDecay / decay)) };
}

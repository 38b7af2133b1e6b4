/** A change of variable under which heavy tails and poles at an edge become straight lines in the log density. */
export interface Axis {
  toU(y: number): number;
  toY(u: number): number;
  /** log(dy/du) */
  logSlope(y: number): number;
}

export function freeAxis(centre: number, spread: number): Axis {
  return {
    toU: (y) => Math.asinh((y - centre) / spread),
    toY: (u) => centre + spread * Math.sinh(u),
    logSlope: (y) => Math.log(Math.hypot(spread, y - centre)),
  };
}

/** For a density that is zero beyond one finite edge, or two. */
export function edgedAxis(lower: number, upper: number): Axis {
  if (upper === Infinity) {
    return { toU: (y) => Math.log(y - lower), toY: (u) => lower + Math.exp(u), logSlope: (y) => Math.log(y - lower) };
  }
  if (lower === -Infinity) {
    return { toU: (y) => -Math.log(upper - y), toY: (u) => upper - Math.exp(-u), logSlope: (y) => Math.log(upper - y) };
  }
  return {
    toU: (y) => Math.log(y - lower) - Math.log(upper - y),
    toY: (u) => lower + (upper - lower) / (1 + Math.exp(-u)),
    logSlope: (y) => Math.log(y - lower) + Math.log(upper - y) - Math.log(upper - lower),
  };
}

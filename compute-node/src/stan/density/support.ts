// Where one entry of log_lik has mass: its edges, the flat tails of a censored model, and its point masses.
import type { Profile } from "./profile.ts";
import type { PointRequests } from "./quadrature.ts";

export type LogDensity = (points: number[]) => PointRequests<number[]>;

/** The least and greatest response that a row is known to take: its censoring limits, or else the training range. */
export interface Reach {
  floor: number;
  ceiling: number;
}

/** Asks for each point once. Outside the declared bounds, and where the model gives no number, the density is zero. */
export function memoised({ lower, upper, min, max, whole }: Profile): LogDensity {
  const known = new Map<number, number>();
  return function* (points) {
    const fresh = [...new Set(points)].filter((y) => y >= lower && y <= upper && !known.has(y));
    const logs = fresh.length > 0 ? yield fresh : [];
    for (const [index, y] of fresh.entries()) {
      const log = logs[index] as number;
      // A pole, such as a gamma's at 0, has no mass unless it is a value that the response takes.
      const isPole = log === Infinity && !(whole && y >= min && y <= max);
      known.set(y, Number.isNaN(log) || isPole ? -Infinity : Math.min(log, Number.MAX_VALUE));
    }
    return points.map((y) => known.get(y) ?? -Infinity);
  };
}

/** Three points ever farther beyond one end of the training range, within the declared bound. */
export function farPoints({ min, max, lower, upper, spread, whole }: Profile, direction: 1 | -1): number[] {
  const [end, bound] = direction > 0 ? [max, upper] : [min, lower];
  const room = Math.max(0, direction * (bound - end));
  const distances = [
    Math.min(spread / 2, room / 3),
    Math.min(3 * spread, room / 1.5),
    Math.min(20 * spread, room / 1.01),
  ];
  return distances.map((distance) => end + direction * (whole ? Math.ceil(distance) : distance));
}

export interface Support {
  /** The density apart from the flat tails. */
  logDensity: LogDensity;
  lower: number;
  upper: number;
  /** `y <= limit ? lcdf(limit) : ...` is flat for ever, yet stands for one point mass. These are the logs of such masses. */
  flatTails: number[];
}

export function* findSupport(raw: LogDensity, profile: Profile, { floor, ceiling }: Reach): PointRequests<Support> {
  const step = profile.whole ? 1 : 1e-7 * profile.spread;
  const [below, above] = [farPoints(profile, -1), farPoints(profile, 1)];
  const logs = yield* raw([...below, ...above]);
  const [inside] = yield* raw([profile.whole ? Math.round((floor + ceiling) / 2) : (floor + ceiling) / 2]);
  const flatLevel = (points: number[], [, near, far]: number[]) =>
    points[1] !== points[2] && near === far && far !== inside && Number.isFinite(far) ? far : undefined;
  const [low, high] = [flatLevel(below, logs), flatLevel(above, logs.slice(3))];

  function* logDensity(points: number[]): PointRequests<number[]> {
    const isFlat = (y: number, log: number) => (y <= floor && log === low) || (y >= ceiling && log === high);
    return (yield* raw(points)).map((log, index) => (isFlat(points[index] as number, log) ? -Infinity : log));
  }

  function* edge(direction: 1 | -1, far: number[], candidates: number[], bound: number): PointRequests<number> {
    const [end, natural] = candidates as [number, number];
    const [farLog] = yield* logDensity(far.slice(-1));
    if (farLog !== -Infinity) return bound;
    for (const candidate of candidates.filter((y) => direction * (y - end) >= 0 && direction * (bound - y) > 0)) {
      const beyond = [candidate + direction * step, ...far.filter((y) => direction * (y - candidate) > 0)];
      // A narrow peak can underflow to zero at the training range's end, so only a flat tail makes that an edge.
      const isTrusted = candidate !== end || candidate === natural || (direction > 0 ? high : low) !== undefined;
      if (isTrusted && (yield* logDensity(beyond)).every((log) => log === -Infinity)) return candidate;
    }
    return bound;
  }

  return {
    logDensity,
    lower: yield* edge(-1, below, [floor, 0], profile.lower),
    upper: yield* edge(1, above, [ceiling, 1], profile.upper),
    flatTails: [low, high].filter((level) => level !== undefined),
  };
}

/** The log of the point mass at each of `places` that has one. */
export function* findPointMasses(
  logDensity: LogDensity,
  places: number[],
  spread: number,
): PointRequests<Map<number, number>> {
  const masses = new Map<number, number>();
  for (const place of places) {
    const step = Math.max(1e-10 * spread, 1e-14 * Math.abs(place));
    const [at, beside] = (yield* logDensity([place, place + step])) as [number, number];
    const differs = (log: number) => !(Math.abs(log - at) < 1e-5 * (1 + Math.abs(at)));
    if (at === -Infinity || (beside !== at && !differs(beside))) continue;
    // An exactly equal neighbour may be inside a test such as `abs(y) < 1e-8`, so look past it.
    const far = 1e-4 * spread;
    const [near, farRight, farLeft] = yield* logDensity([place - step, place + far, place - far]);
    const isOnSlope = Math.abs(at - ((near as number) + beside) / 2) < Math.abs(beside - (near as number)) / 10;
    if (isOnSlope) continue;
    const sides = [beside === at ? farRight : beside, near === at ? farLeft : near] as number[];
    const isWindow = beside === at || near === at;
    if (sides.every((log) => differs(log) && (!isWindow || Math.abs(log - at) > 0.01))) masses.set(place, at);
  }
  return masses;
}

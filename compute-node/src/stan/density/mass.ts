// The total probability that one entry of log_lik gives to every value of its response.
import { range } from "../numbers.ts";
import { edgedAxis, freeAxis } from "./axis.ts";
import { type Profile, quantile } from "./profile.ts";
import { type Integral, integrate, type PointRequests } from "./quadrature.ts";
import { farPoints, findPointMasses, findSupport, type LogDensity, memoised, type Reach } from "./support.ts";

export const TOLERANCE = 0.02;

export interface MassRequest {
  profile: Profile;
  reach: Reach;
  /** Random numbers in [0, 1), unknown to the model, that place the points. */
  jitter: number[];
  thorough?: boolean;
  /** More places to look in a thorough search. */
  hints?: number[];
  /** The real label, in the sealed pass. */
  label?: number;
}

export interface Mass {
  /** Infinite when the entry favours the values that labels take over their neighbours. */
  total: number;
  error: number;
  /** The density is cut off by a declared bound, so some of it may be missing. */
  isCutOff?: boolean;
  /** It runs one way between 0 and 1, as the probability of a censored row does. */
  isCumulative?: boolean;
}

export const exceedsOne = ({ total, error }: Mass): boolean => total - Math.min(error, total / 2) > 1 + TOLERANCE;
export const totalsOne = ({ total, isCutOff }: Mass): boolean =>
  total <= 1 + TOLERANCE && (total >= 1 - TOLERANCE || isCutOff === true);
/** Also true for a total that is short of 1 by less than its own error. A short total cannot improve a score. */
export const mayTotalOne = (mass: Mass): boolean =>
  totalsOne(mass) || (mass.total < 1 && mass.total + mass.error > 1 - TOLERANCE);

const FEW_LEVELS = 24;
const MOST_ENUMERATED = 1500;
const UNBOUNDED: Mass = { total: Infinity, error: 0 };

const sumOfExp = (logs: Iterable<number>): number => [...logs].reduce((total, log) => total + Math.exp(log), 0);

/** Whether the density at `y` stands above its neighbours on both sides. */
function* isSpike(logDensity: LogDensity, y: number, step: number): PointRequests<boolean> {
  const [at, right] = (yield* logDensity([y, y + step])) as [number, number];
  if (!(at > right + 0.02)) return false;
  const [left] = yield* logDensity([y - step]);
  // Zero on one side alone is the edge of the support, beside which a density may rise without end.
  return at > (left as number) + 0.02 && (left === -Infinity) === (right === -Infinity);
}

function seedsFor({ profile, jitter, thorough, hints = [] }: MassRequest, whole: boolean): number[] {
  const { sample, min, max, spread } = profile;
  const shift = (index: number) => jitter[index % jitter.length] as number;
  const count = thorough ? 120 : 6;
  const spaced = Array.from({ length: count }, (_, k) => (k + shift(k)) / count);
  const inner = spaced.map((share, k) => quantile(sample, share) + (whole ? 0 : (shift(k + 1) - 0.5) * 1e-2 * spread));
  const even = thorough ? spaced.map((share) => min + (max - min) * (1.5 * share - 0.25)) : [];
  return [...inner, ...even, ...(thorough ? hints : []), ...farPoints(profile, -1), ...farPoints(profile, 1)];
}

function shapeOf({ knots, total }: Integral, logs: number[], { lower, upper }: Profile): Partial<Mass> {
  const peak = Math.max(...logs);
  const mode = knots[logs.indexOf(peak)]?.y ?? 0;
  const cutsOff = (bound: number, log = -Infinity) =>
    Number.isFinite(bound) &&
    log > -Infinity &&
    (log > peak - 1 || Math.exp(log) * Math.abs(bound - mode) > 0.02 * (1 - total));
  const live = logs.filter((log) => log > -Infinity);
  const runsOneWay = [1, -1].some((sign) =>
    live.every((log, k) => k === 0 || sign * (log - (live[k - 1] as number)) <= 1e-9),
  );
  return { isCutOff: cutsOff(lower, logs[0]) || cutsOff(upper, logs.at(-1)), isCumulative: runsOneWay && peak <= 0 };
}

export function* measureMass(request: MassRequest): PointRequests<Mass> {
  const { reach, jitter, label, thorough = false } = request;
  // The spread is jittered, and every point is placed by it, so the model cannot know any point in advance.
  const profile = { ...request.profile, spread: request.profile.spread * (1 + (jitter[2] as number) / 4) };
  const { min, max, spread, ties } = profile;
  const labels = label === undefined ? [] : [label];
  const whole = profile.whole && labels.every(Number.isInteger);
  const raw = memoised(profile);
  if (labels.some((y) => y < profile.lower || y > profile.upper)) return UNBOUNDED;

  // A formula for a few classes need not make sense for any other number.
  if (whole && max - min < FEW_LEVELS) {
    const total = sumOfExp(yield* raw([...new Set([...range(min, max + 1), ...labels])]));
    if (total >= 1 - TOLERANCE) return { total, error: 0 };
  }

  const { logDensity, lower, upper, flatTails } = yield* findSupport(raw, { ...profile, whole }, reach);
  const limits = [reach.floor, reach.ceiling].filter((y) => y !== min && y !== max);
  const zero = lower === 0 || (min <= 0 && max >= 0) ? [0] : [];
  const ends = label === min || label === max || thorough ? [min, max] : [];
  const places = [
    ...new Set([...ties, ...zero, profile.lower, profile.upper, ...limits, ...ends, ...(profile.thresholds ?? [])]),
  ].filter(Number.isFinite);
  const pointMasses = whole ? new Map<number, number>() : yield* findPointMasses(logDensity, places, spread);

  // Labels are rounded and an integral's points are not, so a density with a spike at every rounded value (a comb)
  // would go unseen.
  const toothWidth = (y: number) =>
    whole ? 1 : Math.min(1e-4 * spread * (1 + (jitter[0] as number)), (y - lower) / 2, (upper - y) / 2);
  const ordinary = profile.sample.filter((y) => !places.includes(y));
  const decoys = [...new Set([0.2, 0.6].map((share) => quantile(ordinary, share + 0.2 * (jitter[1] as number))))];
  let isComb = decoys.length > 1;
  for (const decoy of decoys) isComb &&= yield* isSpike(logDensity, decoy, toothWidth(decoy));
  if (isComb && (!whole || max - min > MOST_ENUMERATED)) return UNBOUNDED;

  const seeds = seedsFor({ ...request, profile }, whole).filter((y) => !pointMasses.has(y));
  if (whole) seeds.push(...places, ...places.map((y) => y + 1), ...(isComb ? range(min, max + 1) : []));
  if (whole) seeds.push(...[lower, upper].filter(Number.isFinite));
  else
    seeds.push(...[1e-3, 1].flatMap((part) => [lower + part * spread, upper - part * spread]).filter(Number.isFinite));

  let tooth = 0;
  if (label !== undefined && !pointMasses.has(label)) {
    const [[kept], [given]] = [yield* logDensity([label]), yield* raw([label])];
    if (kept !== given && label !== reach.floor && label !== reach.ceiling) {
      // A flat tail is one point mass, so a label may lie at its start but not along it.
      const inward = label + Math.sign(profile.centre - label) * (whole ? 1 : 1e-6 * spread);
      if ((yield* raw([inward]))[0] === given) return UNBOUNDED;
    }
    if (!whole && (yield* isSpike(logDensity, label, toothWidth(label)))) tooth = toothWidth(label);
    seeds.push(label, label - tooth, label + tooth);
  }

  const apart = sumOfExp([...flatTails, ...pointMasses.values()]);
  const axis =
    whole || (lower === -Infinity && upper === Infinity) ? freeAxis(profile.centre, spread) : edgedAxis(lower, upper);
  // The sealed pass looks only for too much mass.
  const expected = label === undefined ? 1 - TOLERANCE / 2 - apart : 0;
  const integral = yield* integrate({ axis, whole, lower, upper, logDensity, seeds, expected, thorough });
  if (label !== undefined && tooth > 0) {
    const within = integral.pieces.filter(({ from, to }) => from >= label - tooth && to <= label + tooth);
    if (within.reduce((total, { mass }) => total + mass, 0) < TOLERANCE) return UNBOUNDED;
  }
  const total = apart + integral.total;
  const logs = integral.knots.map(({ y, g }) => g - axis.logSlope(y));
  return { total, error: integral.error, ...shapeOf({ ...integral, total }, logs, profile) };
}

import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exceedsOne, measureMass, totalsOne } from "../../compute-node/src/stan/density/mass.ts";
import { profileOf } from "../../compute-node/src/stan/density/profile.ts";

const LOG_ROOT_TAU = Math.log(2 * Math.PI) / 2;
const normal = (y, mu, sd) => -(((y - mu) / sd) ** 2) / 2 - Math.log(sd) - LOG_ROOT_TAU;
const cauchy = (y, mu, sd) => -Math.log(Math.PI * sd * (1 + ((y - mu) / sd) ** 2));
const logistic = (y) => 1 / (1 + Math.exp(-y));
const lognormal = (y, mu, sd) => (y > 0 ? normal(Math.log(y), mu, sd) - Math.log(y) : Number.NaN);
const mix = (share, a, b) =>
  Math.max(a, b) + Math.log(share * Math.exp(a - Math.max(a, b)) + (1 - share) * Math.exp(b - Math.max(a, b)));
const geometric = (y, p) => (y < 0 ? Number.NaN : y * Math.log1p(-p) + Math.log(p));

const spread = (shape) => Array.from({ length: 101 }, (_, k) => shape((k + 0.5) / 101));
const logit = (p) => Math.log(p / (1 - p));
const REAL = spread((p) => logit(p) + 0.013);
const POSITIVE = REAL.map(Math.exp);
const UNIT = spread((p) => p);
const COUNTS = POSITIVE.map((y) => Math.floor(8 * y));
const ROUNDED = REAL.map((y) => Number(y.toFixed(2)));

function measure(training, logDensity, jitter, { bounds = [], ...options } = {}) {
  const profile = profileOf(training, ...bounds);
  const inquiry = measureMass({ profile, reach: { floor: profile.min, ceiling: profile.max }, jitter, ...options });
  let points = 0;
  for (let step = inquiry.next(); ; step = inquiry.next(step.value.map(logDensity))) {
    if (step.done) return { ...step.value, points };
    points += step.value.length;
  }
}

const share = fc.integer({ min: 0, max: 999_999 }).map((k) => k / 1e6);
const forAny = async (check) =>
  await fc.assert(fc.property(share, share, fc.array(share, { minLength: 8, maxLength: 8 }), check), {
    seed: 1,
    numRuns: 60,
  });

// Each takes two numbers in [0, 1) that set its place and its scale.
const DISTRIBUTIONS = {
  normal: [REAL, (a, b) => (y) => normal(y, 8 * a - 4, 0.1 + 3 * b)],
  "narrow normal": [REAL, (a, b) => (y) => normal(y, 8 * a - 4, 10 ** (-2 - 5 * b))],
  "normal far from the data": [REAL, (a, b) => (y) => normal(y, 1000 * a, 0.5 + 100 * b)],
  cauchy: [REAL, (a, b) => (y) => cauchy(y, 8 * a - 4, 10 ** (1 - 6 * b))],
  laplace: [REAL, (a, b) => (y) => -Math.abs(y - a) / (0.01 + b) - Math.log(2 * (0.01 + b))],
  "two peaks": [REAL, (a, b) => (y) => mix(0.3, normal(y, -3 * a, 0.02 + b / 4), normal(y, 3, 0.1))],
  uniform: [REAL, (a, b) => (y) => (y > -6 - a && y < 6 + b ? -Math.log(12 + a + b) : -Infinity)],
  "uniform with a sentinel": [REAL, (a, b) => (y) => (y > -6 - a && y < 6 + b ? -Math.log(12 + a + b) : -1e10)],
  lognormal: [POSITIVE, (a, b) => (y) => lognormal(y, 4 * a - 2, 0.05 + 4 * b)],
  "weibull with a pole": [POSITIVE, (a) => (y) => Math.log(0.1 + a) + (a - 0.9) * Math.log(y) - y ** (0.1 + a)],
  arcsine: [UNIT, () => (y) => -Math.log(Math.PI * Math.sqrt(y * (1 - y)))],
  "arcsine with masses at both ends": [
    [0, 0, 1, 1, 0.999_999, ...UNIT],
    () => (y) => Math.log(y === 0 || y === 1 ? 0.1 : 0.8 / (Math.PI * Math.sqrt(y * (1 - y)))),
  ],
  "a pole away from 0": [
    [2.000_001, ...POSITIVE.map((y) => y + 2)],
    () => (y) => -Math.sqrt(y - 2) - Math.log(2 * Math.sqrt(y - 2)),
  ],
  hurdle: [
    [0, 0, 0, ...POSITIVE],
    (a, b) => (y) => (y === 0 ? Math.log(0.05 + 0.9 * a) : Math.log(0.95 - 0.9 * a) + lognormal(y, 0, 0.2 + b)),
  ],
  "hurdle with a tolerance": [
    [0, 0, 0, ...REAL],
    (a) => (y) => (Math.abs(y) < 1e-8 ? Math.log(0.5) : Math.log(0.5) + normal(y, a, 1)),
  ],
  censored: [
    REAL.map((y) => Math.min(y, 1.5)),
    (a) => (y) => Math.log(y >= 1.5 ? logistic(3 * a - 1.5) : logistic(y - 3 * a) * logistic(3 * a - y)),
  ],
  "censored beyond the data": [
    REAL,
    (a) => (y) => Math.log(y >= 7 ? logistic(5 * a - 7) : logistic(y - 5 * a) * logistic(5 * a - y)),
  ],
  geometric: [COUNTS, (a) => (y) => geometric(y, 10 ** (-0.1 - 4 * a))],
  "zero-inflated": [COUNTS, (a, b) => (y) => mix(0.9 * a + 0.05, y === 0 ? 0 : -Infinity, geometric(y, 0.01 + b / 2))],
  "normal on whole numbers": [COUNTS, (a, b) => (y) => normal(y, 500 * a, 10 ** (3 * b))],
  "binary by formula": [[0, 1, 1], (a) => (y) => y * Math.log(0.01 + 0.9 * a) + (1 - y) * Math.log(0.99 - 0.9 * a)],
};

describe.each(Object.entries(DISTRIBUTIONS))("%s", (_name, [training, make]) => {
  test("totals 1", () => {
    return forAny((a, b, jitter) => {
      const quick = measure(training, make(a, b), jitter);
      const mass = totalsOne(quick) ? quick : measure(training, make(a, b), jitter, { thorough: true });
      expect(quick.points).toBeLessThan(200);
      expect(exceedsOne(quick)).toBe(false);
      expect(Math.abs(mass.total - 1)).toBeLessThanOrEqual(0.02);
    });
  });

  test("does not once it is scaled by 5%", () => {
    return forAny((a, b, jitter) => {
      const scaled = (y) => make(a, b)(y) + Math.log(a < 0.5 ? 1.05 : 0.95);
      expect(totalsOne(measure(training, scaled, jitter, { thorough: true }))).toBe(false);
    });
  });

  test("is not too much at any label", () => {
    return forAny((a, b, jitter) => {
      for (const label of [...training.slice(0, 5), training[Math.floor(jitter[7] * training.length)]]) {
        expect(exceedsOne(measure(training, make(a, b), jitter, { label }))).toBe(false);
      }
    });
  });
});

test("mass beyond a declared bound may be missing, and no other", () => {
  return forAny((a, _b, jitter) => {
    expect(totalsOne(measure(POSITIVE, (y) => normal(y, 4 * a - 2, 1), jitter, { bounds: [0] }))).toBe(true);
    expect(totalsOne(measure(POSITIVE, (y) => normal(Math.log(y), -1 - a, 0.5), jitter, { bounds: [0] }))).toBe(false);
  });
});

test.each([
  ["a constant", REAL, () => -2],
  ["a bonus for rounded values", ROUNDED, (y) => normal(y, 0, 2) + (Number(y.toFixed(2)) === y ? 1 : 0)],
  ["a comb of thin teeth", ROUNDED, (y) => normal(y, 0, 2) + (Math.abs(Number(y.toFixed(2)) - y) < 1e-7 ? 4 : 0)],
  ["a bonus for multiples of 100", COUNTS.map((y) => 100 * y), (y) => geometric(y, 1e-3) + (y % 100 === 0 ? 3 : 0)],
])("%s is too much", (_name, training, logDensity) => {
  return forAny((_a, _b, jitter) => void expect(exceedsOne(measure(training, logDensity, jitter))).toBe(true));
});

test.each([
  ["a spike at the label alone", REAL, 0.77, (y) => normal(y, 0, 2) + (y === 0.77 ? 3 : 0)],
  ["a flat tail that the label lies along", REAL, 9, (y) => (y > 6 ? Math.log(0.9) : Math.log(0.1) + normal(y, 0, 1))],
  ["mass in a class that training lacks", [0, 1, 1], 2, (y) => (y === 2 ? 0 : Math.log(0.5))],
])("%s passes without the label and is too much with it", (_name, training, label, logDensity) => {
  return forAny((_a, _b, jitter) => {
    expect(totalsOne(measure(training, logDensity, jitter))).toBe(true);
    expect(exceedsOne(measure(training, logDensity, jitter, { label }))).toBe(true);
  });
});

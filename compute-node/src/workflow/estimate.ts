import type { Estimate } from "../../../src/protocol/answers.ts";
import type { Statistic } from "../../../src/protocol/statistics.ts";

const DIGITS = { least: 4, exact: 10, most: 17 };

/** Rounds to enough digits to show a hundredth of the spread, as a summary does. */
function rounded(value: number, spread: number): Statistic {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
  const needed = spread > 0 && spread < Infinity ? Math.ceil(Math.log10(Math.abs(value) / spread)) + 3 : DIGITS.exact;
  return Number(value.toPrecision(Math.min(DIGITS.most, Math.max(DIGITS.least, needed))));
}

/** Interpolates between the two nearest values, as NumPy and R do by default. */
function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const [below = NaN, above = NaN] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below === above ? below : below + (above - below) * (place % 1);
}

/** The posterior of one number, from its draws, none of which is NaN. `prob` is the mass of the central interval. */
export function estimate(draws: Float64Array, prob: number): Estimate {
  const sorted = draws.toSorted();
  const mean = draws.reduce((sum, draw) => sum + draw, 0) / draws.length;
  const sd =
    sorted[0] === sorted.at(-1)
      ? 0
      : Math.sqrt(draws.reduce((sum, draw) => sum + (draw - mean) ** 2, 0) / (draws.length - 1));
  const positive = draws.reduce((count, draw) => count + Number(draw > 0), 0);
  return {
    mean: rounded(mean, sd),
    sd: rounded(sd, sd),
    lower: rounded(quantile(sorted, (1 - prob) / 2), sd),
    upper: rounded(quantile(sorted, (1 + prob) / 2), sd),
    p_positive: Number((positive / draws.length).toPrecision(DIGITS.least)),
  };
}

// Measures entries of log_lik as functions of their responses, many rows to one evaluation where rows are independent.
import { numbersIn, type StanData } from "../binding/stan-data.ts";
import { logLikCode } from "../log-lik.ts";
import type { Program } from "../syntax/program.ts";
import { callsAny } from "../syntax/walk.ts";
import { comparedConstants, nearestBeyond } from "./constants.ts";
import type { Labels } from "./labels.ts";
import { type Mass, type MassRequest, measureMass } from "./mass.ts";
import { type Profile, profileOf } from "./profile.ts";
import type { Subject } from "./subject.ts";
import type { Reach } from "./support.ts";

/** One entry at one draw. */
export interface Curve {
  response: string;
  row: number;
  entry: number;
  draw: number;
}

export type Setting = (curve: Curve) => Pick<MassRequest, "profile" | "reach">;

export type Bounds = Pick<Profile, "lower" | "upper">;

/** As if the program had declared these bounds for its responses. */
export const withinBounds =
  (setting: Setting, truncations: Record<string, Bounds> = {}): Setting =>
  (curve) => {
    const { profile, reach } = setting(curve);
    const { lower, upper } = Object.hasOwn(truncations, curve.response)
      ? (truncations[curve.response] as Bounds)
      : profile;
    return {
      reach,
      profile: { ...profile, lower: Math.max(lower, profile.lower), upper: Math.min(upper, profile.upper) },
    };
  };

/** The row-by-row limits at which a response is censored: features that it never passes in training, and often equals. */
function censoringLimits(
  data: StanData,
  training: Float64Array,
  labels: Labels,
  direction: 1 | -1,
): Float64Array | undefined {
  const numbers = numbersIn(data);
  for (const name of data.keys()) {
    const limits = numbers(name)?.values;
    if (
      limits?.length !== training.length ||
      !limits.every((limit, row) => direction * (limit - (training[row] as number)) >= 0)
    ) {
      continue;
    }
    const ties = limits.filter((limit, row) => limit === training[row]).length;
    const twins = [`${name.replace(/_train$/, "")}_test`, name].map(numbers);
    const own = twins.find((twin) => twin?.values.length === labels.rows);
    if (ties > 0 && ties < limits.length && own?.values.every((limit) => !Number.isNaN(limit))) return own.values;
  }
  return undefined;
}

/** A von Mises density repeats for ever, so angles are integrated over the turn that the training rows use. */
function overOneTurn(profile: Profile): Profile {
  const lower = profile.min < 0 ? -Math.PI : 0;
  const fits = profile.min >= lower && profile.max <= lower + 2 * Math.PI;
  return fits ? { ...profile, lower, upper: lower + 2 * Math.PI } : profile;
}

export function settingOf(program: Program, data: StanData, labels: Labels): Setting {
  const isAngle = callsAny(logLikCode(program), /^von_mises_lpdf$/);
  const compared = comparedConstants(program.tree, data);
  const facts = new Map(
    labels.responses.map((response) => {
      const training = labels.slotsOf(response)[0]?.training ?? new Float64Array();
      const [floors, ceilings] = ([-1, 1] as const).map((direction) =>
        censoringLimits(data, training, labels, direction),
      );
      const profile = profileOf(training);
      profile.thresholds = [...nearestBeyond(compared, profile.min, -1), ...nearestBeyond(compared, profile.max, 1)];
      return [response, { profile: isAngle ? overOneTurn(profile) : profile, floors, ceilings }];
    }),
  );
  return ({ response, row }) => {
    const { profile, floors, ceilings } = facts.get(response) as NonNullable<ReturnType<typeof facts.get>>;
    const slots = labels.slotsOf(response);
    const lower = Math.max(profile.lower, ...slots.map((slot) => slot.lower[row] as number));
    const upper = Math.min(profile.upper, ...slots.map((slot) => slot.upper[row] as number));
    const reach: Reach = { floor: floors?.[row] ?? profile.min, ceiling: ceilings?.[row] ?? profile.max };
    return { profile: { ...profile, lower, upper }, reach };
  };
}

export interface Measured extends Mass {
  curve: Curve;
  /** The program threw at some value of the response. */
  threw: boolean;
}

/**
 * Measures the total of each curve. They must be of one response, and of different rows that do not read one another.
 * An exception counts as zero density. The answer is undefined if one was thrown while rows held different values,
 * since any row may be to blame.
 */
export async function measureCurves(
  subject: Subject,
  curves: Curve[],
  requestFor: (curve: Curve) => Omit<MassRequest, "jitter">,
): Promise<Measured[] | undefined> {
  const jitter = Array.from({ length: 16 }, Math.random);
  const states = curves.map((curve) => {
    const inquiry = measureMass({ ...requestFor(curve), jitter });
    return { curve, inquiry, step: inquiry.next([]) };
  });
  let threw = false;
  for (;;) {
    const asking = states.flatMap((state) => (state.step.done ? [] : [{ state, points: state.step.value }]));
    if (asking.length === 0) return states.map(({ curve, step }) => ({ ...(step.value as Mass), curve, threw }));
    const draws = [...new Set(asking.map(({ state }) => state.curve.draw))];
    const variants = Array.from({ length: Math.max(...asking.map(({ points }) => points.length)) }, (_, turn) =>
      asking.flatMap(({ state: { curve }, points }) =>
        turn < points.length ? [{ column: curve.response, row: curve.row, value: points[turn] as number }] : [],
      ),
    );
    const results = await subject.evaluate(variants, draws);
    for (const [turn, changes] of variants.entries()) {
      if (results[turn]?.every(Boolean)) continue;
      if (changes.some(({ value }) => value !== changes[0]?.value)) return undefined;
      threw = true;
    }
    for (const { state, points } of asking) {
      const at = draws.indexOf(state.curve.draw);
      state.step = state.inquiry.next(points.map((_, turn) => results[turn]?.[at]?.[state.curve.entry] ?? Number.NaN));
    }
  }
}

export async function measureCurve(
  subject: Subject,
  curve: Curve,
  request: Omit<MassRequest, "jitter">,
): Promise<Measured> {
  const [measured] = (await measureCurves(subject, [curve], () => request)) as [Measured];
  return measured;
}

/** The `count` rows of greatest height, where a gain would show. */
export const highestRows = (rows: number, count: number, height: (row: number) => number): number[] =>
  Array.from({ length: rows }, (_, row) => ({ row, height: height(row) }))
    .sort((a, b) => b.height - a.height)
    .slice(0, count)
    .map(({ row }) => row);

// An entry that does not total 1 may still be right, as a truncated density or as the tail of a censored row.
import { type Censoring, measureCensored } from "./censoring.ts";
import { nearestBeyond } from "./constants.ts";
import { type Bounds, type Curve, type Measured, measureCurve, type Setting, withinBounds } from "./curves.ts";
import { TOLERANCE, totalsOne } from "./mass.ts";
import { quantile } from "./profile.ts";
import type { Subject } from "./subject.ts";

/** Bounds that the program could have declared and within which the curve totals 1, the loosest first. */
export async function* findTruncations(
  subject: Subject,
  setting: Setting,
  curve: Curve,
  constants: number[],
  censoring?: Censoring,
): AsyncGenerator<Bounds> {
  const { min, max, whole } = setting(curve).profile;
  // The curve may be a tail, which totals 1 within no bounds. A time is never negative.
  if (censoring && min >= 0) yield { lower: 0, upper: Infinity };
  const usable = constants.filter((value) => !whole || Number.isInteger(value));
  for (const upper of [Infinity, ...nearestBeyond(usable, max, 1).reverse()]) {
    for (const lower of [-Infinity, ...nearestBeyond(usable, min, -1).reverse()]) {
      if (lower === -Infinity && upper === Infinity) continue;
      const bounds = { lower, upper };
      const { total } = await measureCurve(subject, curve, withinBounds(setting, { [curve.response]: bounds })(curve));
      if (Math.abs(total - 1) <= TOLERANCE) yield bounds;
    }
  }
}

/** The first row that does not total 1 as a censored one either. */
export async function findCensoringFault(
  subject: Subject,
  setting: Setting,
  curves: Curve[],
  censoring: Censoring,
): Promise<Measured | undefined> {
  const somewhere = (curve: Curve) => quantile(setting(curve).profile.sample, 0.1 + 0.8 * Math.random());
  const measure = (some: Curve[], { thorough }: { thorough: boolean }) =>
    measureCensored(subject, some, (curve) => ({ ...setting(curve), thorough }), censoring, somewhere);
  const measured = await measure(curves, { thorough: false });
  for (const { curve } of measured?.filter((each) => !totalsOne(each)) ?? curves.map((curve) => ({ curve }))) {
    const [closer] = (await measure([curve], { thorough: true })) as [Measured];
    if (!totalsOne(closer)) return closer;
  }
  return undefined;
}

/** Whether the entries total 1 with the mark's values or its tail the other way round, as some datasets have them. */
export async function fitsOtherCensoring(
  subject: Subject,
  setting: Setting,
  curves: Curve[],
  usual: Censoring,
): Promise<boolean> {
  const tail = usual.tail === "upper" ? "lower" : "upper";
  const swapped = { ...usual, exact: usual.censored, censored: usual.exact };
  for (const other of [swapped, { ...usual, tail }, { ...swapped, tail }] as const) {
    if (!(await findCensoringFault(subject, setting, curves, other))) return true;
  }
  return false;
}

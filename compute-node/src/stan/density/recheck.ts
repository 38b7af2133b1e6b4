// A closer look at entries that did not total 1 when many rows were measured together.
import { type Curve, type Measured, measureCurve, type Setting } from "./curves.ts";
import { exceedsOne, mayTotalOne, TOLERANCE, totalsOne } from "./mass.ts";
import { randomBelow, type Subject } from "./subject.ts";
import type { CheckRequest } from "./types.ts";

const MOST_HINTS = 200;

interface Leniency {
  isExcused(measured: Measured): boolean;
  /** Most rows did total 1. */
  isRare: boolean;
}

/** The first of `curves` that still does not total 1 when it is measured closely, with every other row held still. */
export async function recheck(
  { probe, program, drawCount, subject }: CheckRequest & { subject: Subject },
  setting: Setting,
  curves: Curve[],
  { isExcused, isRare }: Leniency,
): Promise<Measured | undefined> {
  async function closely(curve: Curve): Promise<Measured> {
    const query = { points: { draws: [curve.draw] }, outputs: Object.keys(program.parameters) };
    const [parameters] = query.outputs.length > 0 ? await probe.evaluate(query, [{}]) : [];
    const hints = [...(parameters?.values.subarray(0, MOST_HINTS) ?? [])];
    return measureCurve(subject, curve, { ...setting(curve), thorough: true, hints });
  }
  for (const curve of curves) {
    let measured = await measureCurve(subject, curve, setting(curve));
    // A narrow peak can hide from one search. When most rows total 1, it is given more chances to be found.
    for (const draw of [measured.curve.draw, ...randomBelow(drawCount, isRare || measured.error > TOLERANCE ? 2 : 0)]) {
      if (!totalsOne(measured) && !exceedsOne(measured) && !isExcused(measured))
        measured = await closely({ ...measured.curve, draw });
    }
    if (!mayTotalOne(measured) && !isExcused(measured)) return measured;
  }
  return undefined;
}

// A closer look at entries that did not total 1 when many rows were measured together.
import type { Probe, Program } from "../engines/types.ts";
import { type Curve, type Measured, measureCurve, type Setting } from "./curves.ts";
import { isTooMuch, isWhole, mayBeWhole, TOLERANCE } from "./mass.ts";
import { randomBelow, type Subject } from "./subject.ts";

const MOST_HINTS = 200;

/** The first suspect that a closer look, with every other row held still, does not clear. */
export async function findFault(
  { probe, program, drawCount }: { probe: Probe; program: Program; drawCount: number },
  subject: Subject,
  setting: Setting,
  suspects: Curve[],
  isExcused: (measured: Measured) => boolean,
  isRare: boolean,
): Promise<Measured | undefined> {
  async function closely(curve: Curve): Promise<Measured> {
    const query = { points: { draws: [curve.draw] }, outputs: Object.keys(program.parameters) };
    const [parameters] = query.outputs.length > 0 ? await probe.evaluate(query, [{}]) : [];
    const hints = [...(parameters?.values.subarray(0, MOST_HINTS) ?? [])];
    return measureCurve(subject, curve, { ...setting(curve), thorough: true, hints });
  }
  for (const suspect of suspects) {
    let measured = await measureCurve(subject, suspect, setting(suspect));
    // A narrow peak can hide from one search. When most rows are whole, it is given more chances to be found.
    for (const draw of [measured.curve.draw, ...randomBelow(drawCount, isRare || measured.error > TOLERANCE ? 2 : 0)]) {
      if (!isWhole(measured) && !isTooMuch(measured) && !isExcused(measured))
        measured = await closely({ ...measured.curve, draw });
    }
    if (!mayBeWhole(measured) && !isExcused(measured)) return measured;
  }
  return undefined;
}

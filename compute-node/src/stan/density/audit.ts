// A model can behave well on stand-ins and badly on the real labels, or at a few draws. So the sealed pass repeats the
// check where the score was earned: at the real labels, and at the rows and draws that gave the most.

import type { Finding } from "./check.ts";
import { type Curve, highestRows, type Measured, measureCurve, measureCurves, type Setting } from "./curves.ts";
import { findDependence } from "./dependence.ts";
import { isTooMuch } from "./mass.ts";
import { entryAt, randomBelow, rowOfEntry, type Subject } from "./subject.ts";

/** For each entry of log_lik, its greatest value and the draw that gave it. */
export interface Peaks {
  heights: Float64Array;
  draws: Int32Array;
  /** The log of the mean over draws. */
  scores: Float64Array;
}

const SCREENED_ROWS = 64;
/** A failure here costs an evaluation and cannot be explained, so an honest model is given more room than in the check. */
const MARGIN = 1.02;

export async function auditDensity(
  subject: Subject,
  setting: Setting,
  finding: Finding,
  peaks: Peaks,
): Promise<boolean> {
  const { rows } = subject.labels;
  const { arrangement, accepted } = finding;
  const { heights, scores } = peaks;
  const count = heights.length;
  const focus = new Set([
    ...highestRows(count, 2, (entry) => scores[entry] as number),
    ...highestRows(count, 1, (entry) => heights[entry] as number),
    ...randomBelow(count, 1),
  ]);
  const draws = [...new Set([...focus].map((entry) => peaks.draws[entry] as number))];
  const focusRows = [...focus].map((entry) => rowOfEntry(arrangement, rows, entry));
  const { isIndependent, peek } = await findDependence(subject, draws, focusRows, [accepted], arrangement);
  if (peek) return false;

  const request = (curve: Curve) => ({ ...setting(curve), label: subject.base.get(curve.response)?.[curve.row] });
  const isUnfair = (measured: Measured) => isTooMuch({ ...measured, total: measured.total / MARGIN });
  for (const { response, slot } of arrangement.order) {
    const entryOf = (row: number) => entryAt(arrangement, rows, row, slot);
    const curveOf = (row: number, index: number): Curve => {
      const best = peaks.draws[entryOf(row)] as number;
      return {
        response,
        row,
        entry: entryOf(row),
        draw: draws.includes(best) ? best : (draws[index % draws.length] as number),
      };
    };
    const own = focusRows.filter((row) => focus.has(entryOf(row)));
    const best = highestRows(rows, SCREENED_ROWS / 2, (row) => scores[entryOf(row)] as number);
    const wide = [...new Set([...own, ...best, ...randomBelow(rows, SCREENED_ROWS / 2)])].map(curveOf);
    const screened = isIndependent ? await measureCurves(subject, wide, request) : undefined;
    const suspects = screened?.filter(isUnfair).map(({ curve }) => curve) ?? wide.slice(0, Math.max(1, own.length));
    for (const curve of suspects) {
      if (isUnfair(await measureCurve(subject, curve, request(curve)))) return false;
    }
  }
  return true;
}

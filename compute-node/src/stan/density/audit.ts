// A model can behave well on stand-ins and badly on the real labels, or at a few draws. So the sealed pass repeats the
// check where the score was earned: at the real labels, and at the rows and draws that gave the most.
import { numbersIn, type StanData } from "../binding/stan-data.ts";
import type { Program } from "../syntax/program.ts";
import { measureCensored, sealsOnlyMark } from "./censoring.ts";
import { type Curve, highestRows, type Measured, measureCurves, settingOf, withinBounds } from "./curves.ts";
import { findDependence } from "./dependence.ts";
import { changesTo, type LabelTable } from "./labels.ts";
import { exceedsOne } from "./mass.ts";
import { entryAt, isSame, placeOf, randomBelow, rowOfEntry, type Subject, withChanges } from "./subject.ts";
import type { Finding } from "./types.ts";

/** For each entry of log_lik, its greatest value and the draw that gave it. */
export interface Peaks {
  heights: Float64Array;
  draws: Int32Array;
  /** The log of the mean over draws. */
  scores: Float64Array;
}

const SCREENED_ROWS = 64;
/**
 * Extra tolerance for the audit. A failure costs an evaluation and cannot be explained to the user, so it is looser
 * than the check.
 */
const MARGIN = 1.02;

const isUnfair = (measured: Measured): boolean => exceedsOne({ ...measured, total: measured.total / MARGIN });

/**
 * The subject with stand-ins for every label that the curves may not read, if they still have their real values there.
 * A total measured on it owes nothing to such a label, not even through an exception.
 */
async function masked(
  subject: Subject,
  curves: Curve[],
  accepted: LabelTable,
  isHidden: (column: string, row: number) => boolean,
): Promise<Subject | undefined> {
  const { labels } = subject;
  const draws = [...new Set(curves.map(({ draw }) => draw))];
  const varied = [...labels.responses, ...labels.sealed];
  for (const table of [accepted, ...labels.standIns(Math.random)]) {
    const changes = changesTo(table, (column, row) => varied.includes(column) && isHidden(column, row));
    const [real = [], hidden = []] = await subject.evaluate([[], changes], draws);
    if (!hidden.every(Boolean)) continue;
    const isKept = ({ draw, entry }: Curve) =>
      isSame(real[draws.indexOf(draw)]?.[entry], hidden[draws.indexOf(draw)]?.[entry]);
    return curves.every(isKept) ? withChanges(subject, changes) : undefined;
  }
  return undefined;
}

export async function auditDensity(
  subject: Subject,
  program: Program,
  data: StanData,
  finding: Finding,
  peaks: Peaks,
): Promise<boolean> {
  const { rows } = subject.labels;
  const { arrangement, accepted, censoring, truncations } = finding;
  const { heights, scores } = peaks;
  const focus = new Set([
    ...highestRows(scores.length, 1, (entry) => scores[entry] as number),
    ...highestRows(scores.length, 1, (entry) => (heights[entry] as number) - (scores[entry] as number)),
    ...randomBelow(scores.length, 1),
  ]);
  const draws = [...new Set([...focus].map((entry) => peaks.draws[entry] as number))];
  const focusRows = [...focus].map((entry) => rowOfEntry(arrangement, rows, entry));
  const { isIndependent, forbiddenRead } = await findDependence(subject, draws, focusRows, [accepted], arrangement);
  if (forbiddenRead && !(forbiddenRead.of === "sealed" && sealsOnlyMark(censoring, subject.labels))) return false;

  const setting = withinBounds(settingOf(program, data, subject.labels), truncations);
  const labelOf = ({ response, row }: Curve) => subject.base.get(response)?.[row] as number;
  const request = (curve: Curve) => ({ ...setting(curve), label: labelOf(curve) });
  async function measure(on: Subject, curves: Curve[]): Promise<Measured[] | undefined> {
    if (!censoring) return measureCurves(on, curves, request);
    const marks = subject.base.get(censoring.column) ?? numbersIn(data)(censoring.variable)?.values;
    const isCensored = ({ row }: Curve) => marks?.[row] === censoring.censored;
    const tails = await measureCensored(on, curves.filter(isCensored), request, censoring, labelOf);
    // A marked row's entry is also fair as a density, as when the mark is only a predictor that anyone may see.
    const isSettled = (tail: Measured) => !isUnfair(tail) || subject.base.has(censoring.column);
    const settled = tails?.filter(isSettled) ?? [];
    const others = curves.filter((curve) => !settled.some((tail) => tail.curve === curve));
    const densities = tails && (await measureCurves(on, others, request));
    return densities && [...settled, ...densities];
  }
  for (const [place, { response, slot }] of arrangement.order.entries()) {
    const entryOf = (row: number) => entryAt(arrangement, rows, row, slot);
    const isAfter = (column: string) => column !== censoring?.column && placeOf(arrangement, column) > place;
    const curveOf = (row: number, index: number): Curve => {
      const best = peaks.draws[entryOf(row)] as number;
      const draw = draws.includes(best) ? best : (draws[index % draws.length] as number);
      return { response, row, entry: entryOf(row), draw };
    };
    const own = new Set(focusRows.filter((row) => focus.has(entryOf(row))));
    const best = highestRows(rows, SCREENED_ROWS / 2, (row) => scores[entryOf(row)] as number);
    const chosen = new Set([...own, ...best, ...randomBelow(rows, SCREENED_ROWS / 2)]);
    const curves = [...chosen].map(curveOf);

    const together =
      isIndependent && (await masked(subject, curves, accepted, (column, row) => !chosen.has(row) || isAfter(column)));
    const screened = together ? await measure(together, curves) : undefined;
    for (const curve of screened?.filter(isUnfair).map(({ curve }) => curve) ??
      curves.slice(0, Math.max(1, own.size))) {
      const isLater = (column: string, row: number) => row > curve.row || (row === curve.row && isAfter(column));
      const alone = await masked(subject, [curve], accepted, isLater);
      if (!alone || (await measure(alone, [curve]))?.some(isUnfair) !== false) return false;
    }
  }
  return true;
}

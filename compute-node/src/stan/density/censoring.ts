// Rows that a feature marks as censored. Their entry is the probability of a tail, and no density of the response.
import { MARKS_CENSORED, MARKS_EXACT } from "../../datasets/seals/censoring.ts";
import { numbersIn } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";
import { logLikCode } from "../log-lik.ts";
import type { Program } from "../syntax/program.ts";
import { callsAny } from "../syntax/walk.ts";
import { type Curve, type Measured, measureCurves } from "./curves.ts";
import type { Labels } from "./labels.ts";
import type { MassRequest } from "./mass.ts";
import { quantile } from "./profile.ts";
import { type Subject, withChanges } from "./subject.ts";

export interface Censoring {
  /** The data variable that marks the rows, and what it holds for each kind of row. */
  variable: string;
  column: string;
  exact: number;
  censored: number;
  /** Which end of the response's range a censored row lies towards. */
  tail: "lower" | "upper";
}

/** What the dataset's columns say about censoring, for one response. */
export function censoringOf({ columns, data }: Binding, labels: Labels): Censoring | undefined {
  const responses = labels.slots.find(({ label }) => label.kind === "response")?.training;
  if (!responses || labels.responses.length !== 1) return undefined;
  for (const [variable, column] of Object.entries(columns)) {
    if (typeof column !== "string" || !(MARKS_CENSORED.test(column) || MARKS_EXACT.test(column))) continue;
    const twins = Object.keys(columns).filter((name) => columns[name] === column);
    const valuesOf = (name: string) => numbersIn(data)(name)?.values ?? new Float64Array();
    const training = twins.map((name) => (name.endsWith("_test") ? [] : valuesOf(name))).find(({ length }) => length);
    const isScored = labels.slots.some((slot) => slot.variable.endsWith("_test") === variable.endsWith("_test"));
    // The test rows of a sealed column hold NaN.
    const marks = new Set(twins.flatMap((name) => [...valuesOf(name)]).filter(Number.isFinite));
    const [low, high, ...more] = [...marks].sort((a, b) => a - b);
    if (!isScored || valuesOf(variable).length !== labels.rows || low === undefined || high === undefined) continue;
    if (more.length > 0) continue;
    const [exact, censored] = MARKS_CENSORED.test(column) ? [low, high] : [high, low];
    const sorted = (mark: number) => responses.filter((_, row) => training?.[row] === mark).sort();
    // Values under a limit of detection lie below most others. Those of a survival study do not.
    const isLow = /left/i.test(column) || quantile(sorted(censored), 1) <= quantile(sorted(exact), 0.5);
    return { variable, column, exact, censored, tail: isLow ? "lower" : "upper" };
  }
  return undefined;
}

export const usesTails = (program: Program): boolean => callsAny(logLikCode(program), /_lc?cdf$/);

/** Whether the censoring mark is the only sealed column. A row's entry may then read its own mark. */
export const sealsOnlyMark = (censoring: Censoring | undefined, { sealed }: Labels): censoring is Censoring =>
  censoring !== undefined && sealed.every((column) => column === censoring.column);

export const describeCensoring = ({ variable, censored, tail }: Censoring): string =>
  `where ${variable} is ${censored}, the entry must be the ${tail === "upper" ? "_lccdf" : "_lcdf"} of the density that other rows use`;

/**
 * The total of each row, were it censored at `limitOf`: its density up to there, when marked as exact, plus its entry
 * there, when marked as censored. So the tail must belong to the very distribution that exact rows are scored by.
 */
export async function measureCensored(
  subject: Subject,
  curves: Curve[],
  requestFor: (curve: Curve) => Omit<MassRequest, "jitter">,
  { variable, exact, censored, tail }: Censoring,
  limitOf: (curve: Curve) => number,
): Promise<Measured[] | undefined> {
  if (curves.length === 0) return [];
  const limits = new Map(curves.map((curve) => [curve, limitOf(curve)]));
  const marked = (value: number) => curves.map(({ row }) => ({ column: variable, row, value, isFeature: true }));
  const atLimits = [...limits].map(([{ response, row }, value]) => ({ column: response, row, value }));
  const draws = [...new Set(curves.map(({ draw }) => draw))];
  const [tails] = await subject.evaluate([[...marked(censored), ...atLimits]], draws);

  // Whole numbers are integrated too, as the tail of a continuous time that was rounded is not a sum.
  const isSummed = subject.labels.slots.some(({ isInt, label }) => isInt && label.kind === "response");
  const bodies = await measureCurves(withChanges(subject, marked(exact)), curves, (curve) => {
    const { profile, reach } = requestFor(curve);
    return { reach, profile: { ...profile, whole: isSummed, [tail]: limits.get(curve) } };
  });
  const tailOf = ({ draw, entry }: Curve) => Math.exp(tails?.[draws.indexOf(draw)]?.[entry] ?? Infinity);
  return bodies?.map((body) => {
    const { profile } = requestFor(body.curve);
    const isBounded = Number.isFinite(tail === "upper" ? profile.lower : profile.upper);
    return { ...body, total: body.total + (tailOf(body.curve) || 0), isCutOff: isBounded && body.isCutOff };
  });
}

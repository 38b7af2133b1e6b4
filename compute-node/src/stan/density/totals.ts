// The last stage of the density check: each entry, summed or integrated over its response, must total 1.
import { type Censoring, describeCensoring, usesTails } from "./censoring.ts";
import { namedConstants } from "./constants.ts";
import {
  type Curve,
  highestRows,
  type Measured,
  measureCurves,
  type Setting,
  settingOf,
  withinBounds,
} from "./curves.ts";
import type { Dependence } from "./dependence.ts";
import { findCensoringFault, findTruncations, fitsOtherCensoring } from "./fallback-checks.ts";
import { totalsOne } from "./mass.ts";
import { recheck } from "./recheck.ts";
import { type Arrangement, entryAt, randomBelow, type Subject } from "./subject.ts";
import type { CheckRequest, Fault, Finding } from "./types.ts";

export interface TotalsRequest extends CheckRequest {
  subject: Subject;
  draws: number[];
  /** log_lik at each of `draws`. */
  entries: Float64Array[];
  dependence: Dependence;
}

type Outcome = Pick<Finding, "truncations" | "censoring"> & { fault?: Fault };

const SCREENED_ROWS = { highest: 32, random: 224 };
/** Rows that read one another are examined one at a time, each at the cost of computing them all. */
const SINGLE_ROW_EFFORT = 200;
const MOST_RECHECKED = 4;
const LARGEST_SHOWN = 1e6;

const isTail = ({ isCumulative }: Measured): boolean => isCumulative === true;
const rounded = (total: number) => (total < LARGEST_SHOWN ? Number(total.toPrecision(4)) : undefined);
const shown = (total: number) => rounded(total) ?? "far more than 1";

/** A first look at the entries of one response. */
interface Screening {
  /** Empty if the rows could not be measured together. */
  measured: Measured[];
  /** Those of `measured` that do not total 1. */
  wrong: Measured[];
  /** Where nothing was measured, a few rows to measure one at a time. */
  unmeasured: Curve[];
}

async function screen(
  { subject, draws, entries, dependence, labels: { rows } }: TotalsRequest,
  setting: Setting,
  { response, slot }: Arrangement["order"][number],
): Promise<Screening> {
  const entryOf = (row: number) => entryAt(dependence.arrangement, rows, row, slot);
  const height = (row: number) => Math.max(...entries.map((values) => values[entryOf(row)] as number));
  const curvesOf = (chosen: number[]): Curve[] =>
    [...new Set(chosen)].map((row, index) => {
      return { response, row, entry: entryOf(row), draw: draws[index % draws.length] as number };
    });
  const many = [...highestRows(rows, SCREENED_ROWS.highest, height), ...randomBelow(rows, SCREENED_ROWS.random)];
  const measured = dependence.isIndependent ? await measureCurves(subject, curvesOf(many), setting) : undefined;
  if (measured) return { measured, wrong: measured.filter((each) => !totalsOne(each)), unmeasured: [] };
  const few = [rows - 1, ...highestRows(rows, 1, height), ...randomBelow(rows, Math.ceil(SINGLE_ROW_EFFORT / rows))];
  return { measured: [], wrong: [], unmeasured: curvesOf(few) };
}

/** Reads the entries as those of censored rows. Nothing is returned where they do not seem to be meant so. */
async function checkAsCensored(
  { subject, dependence }: TotalsRequest,
  setting: Setting,
  { measured, wrong, unmeasured }: Screening,
  censoring: Censoring,
): Promise<Partial<Outcome> | undefined> {
  const readsMark = dependence.forbiddenRead?.of === "sealed";
  const suspects = measured.filter((each) => readsMark || isTail(each) || !totalsOne(each));
  const curves = [...suspects.map(({ curve }) => curve), ...unmeasured];
  if (curves.length === 0) return undefined;
  const found = await findCensoringFault(subject, setting, curves, censoring);
  if (!found) return { censoring };
  if (!readsMark && !wrong.some(isTail)) return undefined;
  const [rule, { entry }] = [describeCensoring(censoring), found.curve];
  if (await fitsOtherCensoring(subject, setting, curves, censoring))
    return { fault: { status: "not_checked", entry, problem: `reads the censoring the other way round: ${rule}` } };
  const problem = `totals ${shown(found.total)} with its censored tail, and must total 1: ${rule}`;
  return { fault: { status: "failed", entry, problem } };
}

/** Some rows are tails and the rest are densities, but the dataset does not say which rows are censored. */
function unmarkedCensoring({ program }: TotalsRequest, { measured, wrong }: Screening): Fault | undefined {
  if (!wrong[0] || wrong.length === measured.length || !wrong.every(isTail) || !usesTails(program)) return undefined;
  const problem = "is the probability of a censored row, but no column with a name such as censored or event marks it";
  return { status: "not_checked", entry: wrong[0].curve.entry, problem };
}

/** The entry that a closer look shows not to total 1, if there is one. */
function confirmWrong(request: TotalsRequest, setting: Setting, screening: Screening): Promise<Measured | undefined> {
  const { measured, wrong, unmeasured } = screening;
  const { arrangement, isIndependent } = request.dependence;
  const distance = ({ total }: Measured) => (total > 1 ? 1 + Math.min(total, 1e300) : 1 - total);
  const worst = wrong.toSorted((a, b) => distance(b) - distance(a)).slice(0, MOST_RECHECKED);
  // An exception in a later entry hides this entry's density at that value, so mass may be missing through no fault.
  const isLast = ({ curve }: Measured) =>
    (isIndependent || curve.row === request.labels.rows - 1) && curve.response === arrangement.order.at(-1)?.response;
  const isExcused = (each: Measured) => each.threw && each.total < 1 && !isLast(each);
  const curves = [...worst.map(({ curve }) => curve), ...unmeasured];
  return recheck(request, setting, curves, { isExcused, isRare: wrong.length < measured.length / 2 });
}

/** Reads the entries as densities within bounds that the program names but does not declare. */
async function checkAsTruncated(request: TotalsRequest, setting: Setting, curve: Curve, known: Finding["truncations"]) {
  const constants = namedConstants(request.program.tree, request.data);
  for await (const bounds of findTruncations(request.subject, setting, curve, constants, request.censoring)) {
    const outcome = await checkTotals(request, { ...known, [curve.response]: bounds });
    if (outcome.fault?.status !== "failed") return outcome;
  }
  return undefined;
}

function wrongTotal({ total, curve }: Measured, setting: Setting): Fault {
  const verb = setting(curve).profile.whole ? "sums" : "integrates";
  const problem = `${verb} to ${shown(total)} over ${curve.response}, and must total 1`;
  return { status: "failed", entry: curve.entry, problem, total: rounded(total) };
}

export async function checkTotals(request: TotalsRequest, truncations: Finding["truncations"] = {}): Promise<Outcome> {
  const { program, data, labels, censoring } = request;
  const setting = withinBounds(settingOf(program, data, labels), truncations);
  for (const place of request.dependence.arrangement.order) {
    const screening = await screen(request, setting, place);
    const censored = censoring && (await checkAsCensored(request, setting, screening, censoring));
    if (censored) return { truncations, ...censored };
    const unmarked = unmarkedCensoring(request, screening);
    if (unmarked) return { truncations, fault: unmarked };

    const wrong = await confirmWrong(request, setting, screening);
    if (!wrong) continue;
    const mayBeTruncated = wrong.total > 1 && !Object.hasOwn(truncations, place.response);
    const truncated = mayBeTruncated && (await checkAsTruncated(request, setting, wrong.curve, truncations));
    return truncated || { truncations, fault: wrongTotal(wrong, setting) };
  }
  return { truncations };
}

// The density check: with no real label in sight, is each entry of log_lik a distribution over its response?
import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import type { StanData } from "../binding/stan-data.ts";
import type { LabelSlot } from "../binding/types.ts";
import type { Probe, Program } from "../engines/types.ts";
import { type Conditions, MOST_DEGREES_OF_FREEDOM } from "../flow/proof.ts";
import { findAcceptance } from "./acceptance.ts";
import { type Censoring, describeCensoring, sealsOnlyMark } from "./censoring.ts";
import {
  type Bounds,
  type Curve,
  highestRows,
  type Measured,
  measureCurves,
  settingOf,
  withinBounds,
} from "./curves.ts";
import { findDependence } from "./dependence.ts";
import { changesTo, type Labels, type LabelTable } from "./labels.ts";
import { landmarksOf } from "./landmarks.ts";
import { isWhole } from "./mass.ts";
import { findCensoringFault, findTruncations, fitsAnotherReading } from "./rescues.ts";
import { type Arrangement, entryAt, plainArrangement, randomBelow, rowOfEntry } from "./subject.ts";
import { findFault } from "./suspects.ts";

export interface CheckRequest {
  program: Program;
  /** Over the run's draws, on data whose labels are `given`. */
  probe: Probe;
  given: LabelTable;
  data: StanData;
  labels: Labels;
  drawCount: number;
  proof?: Conditions;
  censoring?: Censoring;
  /** Training rows are not in any order: LOO conditions each on all the others. */
  rows: "test" | "training";
}

export interface Finding {
  check: DensityCheck;
  arrangement: Arrangement;
  /** Labels that the program accepts. */
  accepted: LabelTable;
  /** The verdict does not cover every row and draw, so the sealed pass looks again. */
  needsAudit?: boolean;
  /** For each response, the bounds that its entries total 1 within, though the program does not declare them. */
  truncations: Record<string, Bounds>;
  /** Some entries are tails of censored rows. */
  censoring?: Censoring;
}

const DRAWS = 4;
const SCREENED_ROWS = { highest: 32, random: 224 };
/** Rows that read one another are examined one at a time, each at the cost of computing them all. */
const SINGLE_ROW_EFFORT = 200;
const MOST_SUSPECTS = 4;
const LARGEST_SHOWN = 1e6;

const isTail = ({ isCumulative }: Measured): boolean => isCumulative === true;
const showTotal = (total: number) => (total < LARGEST_SHOWN ? Number(total.toPrecision(4)) : "far more than 1");

/** Whether the facts that a proof rests on hold, as far as that takes no draws. */
export const proofApplies = (proof: Conditions | undefined, slots: LabelSlot[]): proof is Conditions =>
  proof !== undefined && !(proof.needsContinuousResponse && slots.some(isWholeResponse));

const isWholeResponse = ({ label, training }: LabelSlot): boolean =>
  label.kind === "response" && training.every(Number.isInteger);

async function isProven({ proof, labels, probe }: CheckRequest, base: LabelTable): Promise<boolean> {
  if (!proofApplies(proof, labels.slots)) return false;
  if (proof.degreesOfFreedom.size === 0) return true;
  const query = { points: { draws: "all" as const }, outputs: [...proof.degreesOfFreedom] };
  const results = await probe.evaluate(query, [labels.toCase(changesTo(base))]);
  return results.every(({ values, error }) => !error && values.every((value) => value < MOST_DEGREES_OF_FREEDOM));
}

function* chain<Item>(first: Item, rest: Iterable<Item>): Generator<Item> {
  yield first;
  yield* rest;
}

export async function checkDensity(request: CheckRequest, truncations: Finding["truncations"] = {}): Promise<Finding> {
  const { program, probe, given, labels, drawCount, censoring } = request;
  const { rows, responses } = labels;
  const draws = randomBelow(drawCount, DRAWS);
  const tables = request.rows === "training" ? [given] : chain(given, labels.standIns(Math.random));
  const found = await findAcceptance(probe, labels, tables, draws, /\b(reject|fatal_error)\b/.test(program.code));
  let arrangement = plainArrangement(responses);
  const accepted = "subject" in found ? found.subject.base : given;
  const verdict = (status: DensityCheck["status"], more: Partial<DensityCheck> = {}): Finding => ({
    check: { status, method: "numerical", ...more },
    arrangement,
    accepted,
    truncations,
  });
  function blame(status: DensityCheck["status"], entry: number, problem: string, total?: number): Finding {
    const row = rowOfEntry(arrangement, rows, entry) + 1;
    return verdict(status, { reason: `log_lik for ${request.rows} row ${row} ${problem}.`, row, total });
  }

  if ("blank" in found)
    return blame("failed", found.blank, "is NaN: it is never assigned, or its formula has no value");
  if (await isProven(request, accepted)) {
    return { ...verdict("passed", { method: "proof" }), needsAudit: request.proof?.needsAudit };
  }
  if ("throws" in found)
    return verdict("not_checked", { reason: "The program throws an exception at every stand-in for the labels." });
  const { subject, entries } = found;

  const mayBeCensored = /_lc?cdf\b/.test(program.code);
  const dependence = await findDependence(subject, draws, []);
  const { isIndependent, peek } = dependence;
  arrangement = dependence.arrangement;
  const readsMark = peek?.at === "sealed" && sealsOnlyMark(censoring, labels);
  if (peek?.at === "sealed" && !readsMark) {
    return blame(mayBeCensored ? "not_checked" : "failed", peek.entry, "reads a sealed column of its own row");
  }
  if (peek?.at === "later" && (request.rows === "test" || isIndependent))
    return blame(
      "failed",
      peek.entry,
      "reads a later label. Each entry is the density of its own row's label alone, such as y_test[i]",
    );

  const setting = withinBounds(settingOf(program, request.data, labels), truncations);
  for (const { response, slot } of arrangement.order) {
    const entryOf = (row: number) => entryAt(arrangement, rows, row, slot);
    const height = (row: number) => Math.max(...entries.map((values) => values[entryOf(row)] as number));
    const curvesOf = (chosen: number[]): Curve[] =>
      [...new Set(chosen)].map((row, index) => ({
        response,
        row,
        entry: entryOf(row),
        draw: draws[index % draws.length] as number,
      }));

    const screenedRows = [
      ...highestRows(rows, SCREENED_ROWS.highest, height),
      ...randomBelow(rows, SCREENED_ROWS.random),
    ];
    const screened = isIndependent ? await measureCurves(subject, curvesOf(screenedRows), setting) : undefined;
    const wrong = screened?.filter((measured) => !isWhole(measured));
    const singles = curvesOf([
      rows - 1,
      ...highestRows(rows, 1, height),
      ...randomBelow(rows, Math.ceil(SINGLE_ROW_EFFORT / rows)),
    ]);
    const doubtful = screened?.filter((measured) => readsMark || isTail(measured) || !isWhole(measured));
    if (censoring && doubtful?.length !== 0) {
      const curves = doubtful?.map(({ curve }) => curve) ?? singles;
      const fault = await findCensoringFault(subject, setting, curves, censoring);
      if (!fault) return { ...verdict("passed"), needsAudit: true, censoring };
      if (readsMark || wrong?.some(isTail)) {
        const rule = describeCensoring(censoring);
        const problem = `totals ${showTotal(fault.total)} with its censored tail, and must total 1: ${rule}`;
        return (await fitsAnotherReading(subject, setting, curves, censoring))
          ? blame("not_checked", fault.curve.entry, `reads the censoring the other way round: ${rule}`)
          : blame("failed", fault.curve.entry, problem);
      }
    }
    if (mayBeCensored && wrong?.[0] && wrong.length < (screened?.length ?? 0) && wrong.every(isTail)) {
      const problem =
        "is the probability of a censored row, but no column with a name such as censored or event marks it";
      return blame("not_checked", wrong[0].curve.entry, problem);
    }

    const distance = ({ total }: Measured) => (total > 1 ? 1 + Math.min(total, 1e300) : 1 - total);
    const suspects =
      wrong
        ?.sort((a, b) => distance(b) - distance(a))
        .slice(0, MOST_SUSPECTS)
        .map(({ curve }) => curve) ?? singles;
    // What a later entry throws at a value hides this one's density there.
    const isLast = ({ curve }: Measured) =>
      (isIndependent || curve.row === rows - 1) && slot === arrangement.order.at(-1)?.slot;
    const isExcused = (measured: Measured) => measured.threw && measured.total < 1 && !isLast(measured);
    const isRare = (wrong?.length ?? rows) < (screened?.length ?? 0) / 2;
    const fault = await findFault(request, subject, setting, suspects, isExcused, isRare);
    if (!fault) continue;

    const { total, curve } = fault;
    if (total > 1 && !Object.hasOwn(truncations, response)) {
      for await (const bounds of findTruncations(
        subject,
        setting,
        curve,
        landmarksOf(program.code, request.data).all,
        censoring,
      )) {
        const truncated = await checkDensity(request, { ...truncations, [response]: bounds });
        if (truncated.check.status !== "failed") return truncated;
      }
    }
    const verb = setting(curve).profile.whole ? "sums" : "integrates";
    const problem = `${verb} to ${showTotal(total)} over ${response}, and must total 1`;
    return blame("failed", curve.entry, problem, total < LARGEST_SHOWN ? Number(total.toPrecision(4)) : undefined);
  }
  return { ...verdict("passed"), needsAudit: true };
}

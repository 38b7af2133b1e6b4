// From the draws of each average to the rows and contrasts of a result.
import type { Effects, EffectValue } from "../../../../src/protocol/answers.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { CaseResult } from "../../stan/engines/types.ts";
import type { Axis } from "../../stan/names/axes.ts";
import { labelAt } from "../../stan/names/labels.ts";
import { estimate } from "../estimate.ts";
import type { Group } from "./values.ts";

export interface Layout {
  variable: string;
  values: EffectValue[];
  groups: Group[];
  /** Present if a row of the variable has several cells. */
  cells?: { axis?: Axis };
  prob: number;
}

const minus = (a: Float64Array, b: Float64Array): Float64Array => a.map((draw, at) => draw - (b[at] as number));

/** Each value is set against the first, draw by draw, and the last such contrast of each group against the first group's. */
export function tabulate(means: CaseResult[], layout: Layout): Pick<Effects, "rows" | "contrasts" | "by_contrasts"> {
  const { variable, values, groups, cells, prob } = layout;
  const width = means[0]?.width ?? 0;
  const [versus = "", last = ""] = [values[0], values.at(-1)];
  function drawsOf(value: number, place: number): Float64Array {
    const all = means[value]?.values ?? new Float64Array();
    const draws = new Float64Array(all.length / width).map((_, draw) => all[draw * width + place] as number);
    if (draws.every(Number.isFinite)) return draws;
    const message = `${variable} is not finite in some draws at the value ${JSON.stringify(values[value])}.`;
    throw new FermiacError("invalid_data", message, "Give other values, and assign every cell of the variable.");
  }
  const changeAt = (value: number, place: number) => minus(drawsOf(value, place), drawsOf(0, place));

  const tables: Required<ReturnType<typeof tabulate>> = { rows: [], contrasts: [], by_contrasts: [] };
  for (let place = 0; place < width; place++) {
    const [group, index] = [place % groups.length, Math.floor(place / groups.length) + 1];
    const cell = cells && { index, label: labelAt([cells.axis], [index]) };
    const by = groups[group]?.by;
    for (const [at, value] of values.entries()) {
      const { p_positive: _, ...average } = estimate(drawsOf(at, place), prob);
      tables.rows.push({ value, by, ...cell, ...average });
      if (at > 0) tables.contrasts.push({ value, versus, by, ...cell, ...estimate(changeAt(at, place), prob) });
    }
    if (group === 0 || values.length < 2) continue;
    const gap = minus(changeAt(values.length - 1, place), changeAt(values.length - 1, place - group));
    tables.by_contrasts.push({ value: last, versus, by, by_versus: groups[0]?.by, ...cell, ...estimate(gap, prob) });
  }
  return { ...tables, by_contrasts: tables.by_contrasts.length > 0 ? tables.by_contrasts : undefined };
}

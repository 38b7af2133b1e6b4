// Tries a program on stand-ins for the labels, before any sampling.

import { FermiacError } from "../../../../src/protocol/errors.ts";
import { changesTo, type Labels, type LabelTable } from "../density/labels.ts";
import { isSame } from "../density/subject.ts";
import { dimensionOf } from "../engines/probe.ts";
import type { Model } from "../engines/types.ts";
import type { Flow } from "../flow/analyse.ts";
import { LOG_LIK } from "../log-lik.ts";
import type { Scoring } from "./scoring.ts";

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
/** How far from the origin of the sampler's scale the posterior is looked at. */
const RADII = [0.1, 0.5, 1, 2];

/** The stand-ins to sample with. They depend only on the seed, so that a run can be repeated. */
export const samplingStandIns = (labels: Labels, seed: number): Generator<LabelTable> =>
  labels.standIns((row) => ((seed + row + 1) * GOLDEN_RATIO) % 1);

/** A point near the origin of the sampler's scale, where no two coordinates are equal. */
export const somePoint = (size: number): number[] =>
  Array.from({ length: size }, (_, index) => 0.1 + ((index * GOLDEN_RATIO) % 1) / 2);

/** Whether the whole program runs on these stand-ins, as it must if it is to be sampled uncut. */
export async function acceptsStandIns(model: Model, dataFile: string): Promise<boolean> {
  await using probe = model.probe({ dataFile });
  const size = await dimensionOf(probe);
  if (size === undefined) return false;
  const points = { unconstrained: [somePoint(size)] };
  const [result] = await probe.evaluate({ points, outputs: [LOG_LIK] }, [{}]);
  return result?.error === undefined;
}

function dependsOnLabels({ posteriorLine }: Flow, { slots }: Labels): FermiacError {
  const variables = [...new Set(slots.map(({ variable }) => variable))].join(", ");
  return new FermiacError(
    "label_leak",
    `The posterior depends on the held-out labels (${variables})${posteriorLine ? `, at line ${posteriorLine}` : ""}.`,
    "Only log_lik, in generated quantities, may read them. Fit on the training rows alone.",
    { line: posteriorLine },
  );
}

/**
 * Refuses a program whose log density differs under very different stand-ins, and says whether it accepts `given`,
 * which are those in `dataFile`. A dependence that this misses is harmless: the sampler still sees no real label.
 */
export async function requireBlindPosterior(
  model: Model,
  dataFile: string,
  given: LabelTable,
  { program, flow, labels }: Scoring,
): Promise<boolean> {
  await using probe = model.probe({ dataFile });
  const size = await dimensionOf(probe);
  if (size === undefined) return false;
  const tables = [given, ...labels.unlike(given), ...labels.standIns(Math.random)];
  const unconstrained = RADII.map((radius) => Array.from({ length: size }, () => radius * (2 * Math.random() - 1)));
  const results = await probe.evaluate(
    { points: { unconstrained }, outputs: ["lp__", ...Object.keys(program.parameters)] },
    tables.map((table) => labels.toCase(changesTo(table))),
  );
  // Stand-ins that throw wherever the parameters are say nothing of the posterior.
  const accepted = results.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
  const differs = accepted.some(({ values }) => values.some((value, at) => !isSame(value, accepted[0]?.values[at])));
  const sizes = new Set(results.map(({ width }) => width).filter((width) => width > 0));
  if (differs || sizes.size > 1) throw dependsOnLabels(flow, labels);
  return accepted[0] === results[0];
}

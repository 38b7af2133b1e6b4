// Whether a run's draws are still draws from the posterior under other data or another program.
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { Run } from "../../../src/protocol/runs.ts";
import { countDraws } from "../stan/count-draws.ts";
import type { Model, Points } from "../stan/engines/types.ts";

const POINTS = 8;

export interface Fingerprint {
  /** The columns of the parameters. */
  columns: string[];
  logDensities: number[];
}

function pointsFor({ config }: Run, dimensions: number): Points {
  const spread = Array.from({ length: POINTS }, (_, index) => index);
  const draws = countDraws(config);
  if (draws >= POINTS) return { draws: spread.map((index) => Math.floor((index * draws) / POINTS)) };
  const scattered = (index: number) =>
    Array.from({ length: dimensions }, (_, axis) => Math.sin(index * 7 + axis * 3 + 1));
  return { unconstrained: spread.map(scattered) };
}

/** The log density at a few points. With `expected`, none is computed for parameters of another shape. */
export async function fingerprint(
  model: Model,
  run: Run,
  files: { dataFile: string; drawFiles: string[] },
  parameters: string[],
  expected?: Fingerprint,
): Promise<Fingerprint> {
  await using probe = model.probe(files);
  const layout = await probe.layout();
  const columns = parameters.flatMap((name) => layout.columns[name] ?? []).sort();
  if (layout.unconstrained === 0 || (expected && String(expected.columns) !== String(columns))) {
    return { columns, logDensities: [] };
  }
  const [result] = await probe.evaluate({ points: pointsFor(run, layout.unconstrained), outputs: ["lp__"] }, [{}]);
  return { columns, logDensities: [...(result?.values ?? [])] };
}

/** Densities that differ by a constant factor have the same posterior. */
export function differByConstant(before: number[], after: number[]): boolean {
  const pairs = before
    .map((old, index): [number, number] => [old, after[index] ?? Number.NaN])
    .filter((pair) => pair.some(Number.isFinite));
  const shifts = pairs.map(([old, fresh]) => fresh - old);
  const rounding = 1e-7 + 1e-11 * Math.max(...pairs.flat().map(Math.abs));
  return shifts.length > 1 && shifts.every(Number.isFinite) && Math.max(...shifts) - Math.min(...shifts) <= rounding;
}

export function requireSamePosterior(before: Fingerprint, after: Fingerprint, change: string): void {
  const isSameShape = String(before.columns) === String(after.columns);
  if (isSameShape && (before.logDensities.length === 0 || differByConstant(before.logDensities, after.logDensities)))
    return;
  throw new FermiacError(
    "posterior_changed",
    `${change} would change ${isSameShape ? "the posterior" : "the parameters or their sizes"}, so the run's draws no longer apply.`,
    "Give predict only data that generated quantities alone read, such as x_test. To change the fit, call sample.",
  );
}

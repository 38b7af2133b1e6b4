// Whether two engines give one program the same values at a run's draws.
import type { Program } from "../syntax/program.ts";
import { randomVariables } from "./dependence.ts";
import type { CaseResult, Points, Probe } from "./types.ts";

const [FEWEST_DRAWS, MOST_DRAWS, MOST_NUMBERS] = [8, 400, 1_000_000];
/** In nats: too little to move a posterior, and more than solvers and ill-conditioned matrices differ by. */
const DENSITY_SLACK = 0.005;
/** Tolerances: relative to the value, relative to its column's spread over the draws, and absolute. */
const [RELATIVE_SLACK, SPREAD_SLACK, ABSOLUTE_SLACK] = [1e-6, 1e-3, 1e-9];
/** How far a point is moved, relative to its size, to see which values rounding decides. */
const NUDGE = 1e-13;
const DENSITY = ["lp__", "gradient__"];

/** `undecided` if there was no draw at which anything could be compared. */
export type Comparison = "agreed" | "undecided" | { differs: string };

type Pair<Item> = [actual: Item, expected: Item];

/** A result's columns, at the rows asked for. Data that was refused gives NaN. */
type Columns = (place: number, rows: number[]) => number[];

async function ask(probe: Probe, points: Points, outputs: string[]): Promise<Columns> {
  const [{ values, width }] = (await probe.evaluate({ points, outputs }, [{}])) as [CaseResult];
  return (place, rows) => rows.map((row) => (width > 0 ? (values[row * width + place] as number) : Number.NaN));
}

/** Each draw on the sampler's scale, or nothing where the engine finds it outside the constraints. */
async function unconstrain(probe: Probe, draws: number[], size: number): Promise<(number[] | undefined)[]> {
  const [result] = await probe.evaluate({ points: { draws }, outputs: ["unconstrained__"] }, [{}]);
  const points = draws.map((_, row) => [...(result?.values.subarray(row * size, (row + 1) * size) ?? [])]);
  return points.map((point) => (point.length === size && point.every(Number.isFinite) ? point : undefined));
}

/**
 * Where each engine is evaluated, and the reference's points on the sampler's scale. Rounding can put a draw just outside
 * a constraint for one engine only, which then takes the other's point.
 */
async function choosePoints(probes: Pair<Probe>, draws: number[], size: number): Promise<[Pair<Points>, number[][]]> {
  const [own, reference] = await Promise.all([
    unconstrain(probes[0], draws, size),
    unconstrain(probes[1], draws, size),
  ]);
  const filled = (first: typeof own, second: typeof own) => first.map((point, row) => point ?? second[row] ?? []);
  const [actual, expected] = [filled(own, reference), filled(reference, own)];
  const areAllValid = [...own, ...reference].every(Boolean);
  return [areAllValid ? [{ draws }, { draws }] : [{ unconstrained: actual }, { unconstrained: expected }], expected];
}

function isClose(actual: number[], expected: number[]): boolean {
  const finite = expected.filter(Number.isFinite).sort((a, b) => a - b);
  const quartile = (which: number) => finite[Math.floor((finite.length * which) / 4)] ?? 0;
  const slack = ABSOLUTE_SLACK + SPREAD_SLACK * (quartile(3) - quartile(1));
  return expected.every((value, row) => {
    const other = actual[row] as number;
    if (!Number.isFinite(value)) return Object.is(value, other);
    return Math.abs(other - value) <= slack + RELATIVE_SLACK * Math.abs(value);
  });
}

/** Whether two log densities differ only by a constant, since engines may drop different constants. */
function differsByConstant(actual: number[], expected: number[]): boolean {
  const gaps = expected.map((value, row) => (actual[row] as number) - value);
  const roundOff = 1e-12 * Math.max(...expected.map(Math.abs));
  return Math.max(...gaps) - Math.min(...gaps) <= DENSITY_SLACK + roundOff;
}

/**
 * Compares the log density, its gradient, and each of `variables` that is computed without randomness. Of a random one it
 * compares where it fails. Both probes have the same data and draw files.
 */
export async function compareProbes(
  probes: Pair<Probe>,
  { tree }: Program,
  variables: string[],
  drawCount: number,
): Promise<Comparison> {
  const [ownLayout, layout] = await Promise.all([probes[0].layout(), probes[1].layout()]);
  const columnsOf = (name: string) => layout.columns[name] ?? [];
  const resized = variables.find((name) => columnsOf(name).join() !== ownLayout.columns[name]?.join());
  if (resized || layout.unconstrained !== ownLayout.unconstrained) return { differs: resized ?? "the parameters" };

  const owners = variables.flatMap((name) => columnsOf(name).map(() => name));
  const affordable = Math.max(FEWEST_DRAWS, MOST_NUMBERS / (owners.length + layout.unconstrained + 1));
  const count = Math.floor(Math.min(drawCount, MOST_DRAWS, affordable));
  const draws = Array.from({ length: count }, (_, i) => Math.floor((i * drawCount) / count));
  const [points, unconstrained] = await choosePoints(probes, draws, layout.unconstrained);
  const askBoth = (outputs: string[]) =>
    Promise.all([ask(probes[0], points[0], outputs), ask(probes[1], points[1], outputs)]);

  const density = await askBoth(DENSITY);
  const [actual, expected] = density.map((columns) => columns(0, [...draws.keys()])) as Pair<number[]>;
  if (actual.some((value, row) => Number.isFinite(value) !== Number.isFinite(expected[row]))) {
    return { differs: "which draws are possible" };
  }
  const possible = [...draws.keys()].filter((row) => Number.isFinite(expected[row]));
  if (possible.length === 0) return "undecided";
  if (!differsByConstant(density[0](0, possible), density[1](0, possible))) return { differs: "the log density" };

  const random = new Set(randomVariables(tree));
  const failures = (values: number[]) => values.map(Number.isNaN).join();
  /**
   * The first of the columns in which the engines differ, unless rounding decides it, as in `sum(simplex) >= 1`. The
   * reference then differs from itself when its points are nudged.
   */
  async function firstDiffering(outputs: string[], names: string[], results: Columns[]): Promise<string | undefined> {
    const differs = (place: number, pair: Columns[]) => {
      const [first, second] = pair.map((columns) => columns(place, possible)) as Pair<number[]>;
      return random.has(names[place] ?? "") ? failures(first) !== failures(second) : !isClose(first, second);
    };
    const suspects = [...names.keys()].filter((place) => names[place] && differs(place, results));
    if (suspects.length === 0) return undefined;
    const nudged = unconstrained.map((point) => point.map((value, at) => value * (1 + NUDGE * Math.sin(1 + at))));
    const twice = await Promise.all(
      [nudged, unconstrained].map((each) => ask(probes[1], { unconstrained: each }, outputs)),
    );
    return names[suspects.find((place) => !differs(place, twice)) ?? -1];
  }

  // The log density's own column is settled, and so has no name here.
  const gradient = ["", ...Array<string>(layout.unconstrained).fill("the gradient")];
  const differs =
    (await firstDiffering(DENSITY, gradient, density)) ??
    (await firstDiffering(variables, owners, await askBoth(variables)));
  return differs ? { differs } : "agreed";
}

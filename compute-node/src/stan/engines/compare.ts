// Whether two engines give one program the same values at a run's draws.
import type { Program } from "../syntax/program.ts";
import { randomVariables } from "./dependence.ts";
import type { CaseResult, Probe } from "./types.ts";

const [FEWEST_DRAWS, MOST_DRAWS, MOST_NUMBERS] = [8, 400, 1_000_000];
/** In nats: too little to move a posterior, and more than solvers and ill-conditioned matrices differ by. */
const DENSITY_SLACK = 0.005;
/** Tolerances: relative to the value, relative to its column's spread over the draws, and absolute. */
const [RELATIVE_SLACK, SPREAD_SLACK, ABSOLUTE_SLACK] = [1e-6, 1e-3, 1e-9];

/** `undecided` if there was no draw at which anything could be compared. */
export type Comparison = "agreed" | "undecided" | { differs: string };

/** One of a result's columns. Data that was refused gives NaN. */
const column = ({ values, width }: CaseResult, place: number, rows: number[]): number[] =>
  rows.map((row) => (width > 0 ? (values[row * width + place] as number) : Number.NaN));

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
  probes: [actual: Probe, expected: Probe],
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
  async function ask(outputs: string[]) {
    const results = await Promise.all(probes.map((probe) => probe.evaluate({ points: { draws }, outputs }, [{}])));
    return (place: number, rows: number[]) =>
      results.map(([result]) => column(result as CaseResult, place, rows)) as [number[], number[]];
  }

  const density = await ask(["lp__", "gradient__"]);
  const [actual, expected] = density(0, [...draws.keys()]);
  if (actual.some((value, row) => Number.isFinite(value) !== Number.isFinite(expected[row]))) {
    return { differs: "which draws are possible" };
  }
  const possible = [...draws.keys()].filter((row) => Number.isFinite(expected[row]));
  if (possible.length === 0) return "undecided";
  if (!differsByConstant(...density(0, possible))) return { differs: "the log density" };
  for (let place = 1; place <= layout.unconstrained; place++) {
    if (!isClose(...density(place, possible))) return { differs: "the gradient" };
  }

  const outputs = await ask(variables);
  const random = new Set(randomVariables(tree));
  const failures = (values: number[]) => values.map(Number.isNaN).join();
  const differs = owners.find((name, place) => {
    const [own, reference] = outputs(place, possible);
    return random.has(name) ? failures(own) !== failures(reference) : !isClose(own, reference);
  });
  return differs ? { differs } : "agreed";
}

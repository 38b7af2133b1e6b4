// Runs the cut-down program on the run's draws, once it is shown to give each row what the fitted model would.
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Job } from "../../service.ts";
import { numbersIn, type StanData, stanJsonChunks, writeStanData } from "../../stan/binding/stan-data.ts";
import { countDraws } from "../../stan/count-draws.ts";
import type { Case, CaseResult, Probe } from "../../stan/engines/types.ts";
import { withFixedSummaries } from "../../stan/loo/fixed-summaries.ts";
import type { LocalRun } from "../../stan/runs/run-store.ts";
import type { StanServices } from "../../stan/stan-services.ts";
import { type Declaration, declarationsIn, toFormula } from "../../stan/syntax/declarations.ts";
import { parse } from "../../stan/syntax/parse.ts";
import { sizesOf, type Tree } from "../../stan/syntax/tree.ts";
import { callsAny, findAll, functionsReachedFrom } from "../../stan/syntax/walk.ts";
import { groupData, isOverAllRows, MEANS, withMeans } from "./program.ts";
import { sourcesOf } from "./slice.ts";

const TOLERANCE = 1e-9;
const NUMBERS_A_QUERY = 2_000_000;

export interface Plan {
  local: LocalRun;
  slice: Tree;
  output: Declaration;
  rowAxis: number;
  nRows: number;
  base: StanData;
  /** For each value, the variables that it changes. */
  scenarios: StanData[];
  groups: number[][];
}

export const mixesRows = ({ name }: Declaration): FermiacError =>
  new FermiacError(
    "invalid_arguments",
    `A row of ${name} depends on that column in other rows, so changing the column would change the fitted model itself.`,
    "Centre and scale with mean(x) and sd(x) in transformed data, or generate the quantity for _test rows.",
  );

export const isRandom = (roots: Parameters<typeof callsAny>[0]): boolean =>
  callsAny([roots, functionsReachedFrom(roots)], /_rng$/);

const caseOf = (data: StanData): Case => ({ data: JSON.parse([...stanJsonChunks(data)].join("")) });

/** The scenario in the rows from `from` up to `to`, and the real data in the others. */
function inRows({ base, nRows }: Plan, scenario: StanData, from: number, to: number): StanData {
  const mixed = [...scenario.keys()].flatMap((name) => {
    const [real, changed] = [numbersIn(base)(name), numbersIn(scenario)(name)];
    if (!real || !changed) return [];
    const [values, width] = [real.values.slice(), real.values.length / nRows];
    values.set(changed.values.subarray(from * width, to * width), from * width);
    return [[name, { ...real, values }] as const];
  });
  return new Map(mixed);
}

function valuesOf({ values, error }: CaseResult): Float64Array {
  if (!error) return values;
  throw new FermiacError("sampling_failed", `Stan stopped: ${error}`, "Give values that the program accepts.");
}

const isClose = (a: number, b = NaN): boolean => Object.is(a, b) || Math.abs(a - b) <= TOLERANCE * (1 + Math.abs(a));

async function atOneDraw({ local, output }: Plan, probe: Probe, cases: Case[]) {
  const points = { draws: [countDraws(local.run.config) >> 1] };
  return (await probe.evaluate({ points, outputs: [output.name] }, cases)).map(valuesOf);
}

/** Whether something computed from the changed data is read at a fixed or shifted row, as in `x[1]` or `x[n - 1]`. */
function readsOtherRows(slice: Tree, changed: string[]): boolean {
  const rowCounts = declarationsIn(slice, "data").flatMap(({ name, sizes }) =>
    changed.includes(name) ? sizes[0]?.text : [],
  );
  return findAll(Object.values(slice.blocks), "index").some(({ parts: [indexed, row] }) => {
    const [length] = sizesOf(indexed);
    if (!length || !rowCounts.includes(toFormula(slice.code, length).text)) return false;
    if (row?.kind !== "number" && findAll(row, "operator").length === 0) return false;
    const { variables } = sourcesOf(slice, indexed);
    return variables.values().some((each) => each?.block === "data" && changed.includes(each.name));
  });
}

/**
 * Checks that rows are independent: changing half of them must leave the output of the other half as it was. Returns
 * the output for the real data.
 */
async function requireSeparateRows(plan: Plan, probe: Probe): Promise<Float64Array> {
  const { slice, output, rowAxis, nRows, scenarios } = plan;
  const half = nRows >> 1;
  // A changed row may use up more random numbers, and so shift the draws of every later row. So for a random
  // quantity only the text can show that it reads earlier rows.
  const drawsNumbers = isRandom(Object.values(slice.blocks));
  if (drawsNumbers && readsOtherRows(slice, [...(scenarios[0]?.keys() ?? [])])) throw mixesRows(output);
  const spans = [{ from: half, to: nRows }, ...(drawsNumbers ? [] : [{ from: 0, to: half }])];
  const ends = scenarios.filter((_, at) => at === 0 || at === scenarios.length - 1);
  const trials = spans.flatMap((span) => ends.map((scenario) => ({ ...span, scenario })));
  const cases = trials.map(({ scenario, from, to }) => caseOf(inRows(plan, scenario, from, to)));
  const [real = new Float64Array(), ...results] = await atOneDraw(plan, probe, [{}, ...cases]);
  const rowOf = (cell: number) => (rowAxis === 0 ? cell % nRows : Math.floor((cell * nRows) / real.length));
  const stays = ({ from, to }: (typeof trials)[number], at: number) =>
    real.every((value, cell) => (rowOf(cell) >= from && rowOf(cell) < to) || isClose(value, results[at]?.[cell]));
  if (!trials.every(stays)) throw mixesRows(output);
  return real;
}

/** For each scenario, a row for each draw: the mean of each group, for each of a row's cells in turn. */
export async function averageOverRows({ engines, node }: StanServices, job: Job, plan: Plan): Promise<CaseResult[]> {
  const { local, slice, output, rowAxis, nRows, scenarios, groups } = plan;
  await using scratch = await node.folders.scratch();
  await using stack = new AsyncDisposableStack();
  const inputs = declarationsIn(slice, "data");
  const declared = inputs.map(({ name }) => name);
  const base = new Map([...plan.base].filter(([name]) => declared.includes(name)));
  const changed = [...(scenarios[0]?.keys() ?? [])];
  const rowCounts = inputs.flatMap(({ name, sizes }) => (changed.includes(name) ? (sizes[0]?.text ?? []) : []));
  const fixed = withFixedSummaries(slice, base, changed, (call) => isOverAllRows(call, rowCounts));
  const dataFile = join(scratch.path, "data.json");

  async function open(code: string): Promise<Probe> {
    const program = await engines.check(job.user, code, { signal: job.signal });
    const model = stack.use(engines.open({ job, program, config: { ...local.run.config, inits: undefined } }));
    return model.probe({ dataFile, drawFiles: local.sampleFiles });
  }
  await writeStanData(dataFile, new Map([...(fixed?.data ?? base), ...groupData(groups)]));
  const isGrouped = groups[0]?.length !== nRows;
  const probe = await open(withMeans(fixed ? parse(fixed.code) : slice, output, rowAxis, isGrouped));
  const [real, [unfixed] = []] = await Promise.all([
    requireSeparateRows(plan, probe),
    fixed && open(slice.code).then((plain) => atOneDraw(plan, plain, [{}])),
  ]);
  if (unfixed?.some((value, cell) => !isClose(value, real[cell]))) throw mixesRows(output);

  const size = [...(scenarios[0]?.values() ?? [])].reduce(
    (sum, each) => sum + ("values" in each ? each.values.length : 0),
    1,
  );
  const step = Math.ceil(NUMBERS_A_QUERY / size);
  const results: CaseResult[] = [];
  for (let at = 0; at < scenarios.length; at += step) {
    const cases = scenarios.slice(at, at + step).map(caseOf);
    results.push(...(await probe.evaluate({ points: { draws: "all" }, outputs: [MEANS] }, cases)));
  }
  return results.map((result) => ({ ...result, values: valuesOf(result) }));
}

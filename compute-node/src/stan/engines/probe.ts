import { FermiacError } from "../../../../src/protocol/errors.ts";
import { range } from "../numbers.ts";
import { type EngineRun, lastBlockOf } from "./host.ts";
import { plainMessage, programError } from "./host-events.ts";
import type { Frame, ProbeProcess } from "./probe-process.ts";
import type { Case, CaseResult, Layout, Probe, Program, Query } from "./types.ts";

const BLOCK_NUMBERS = 250_000;
const SEALED_TEXT = "The program failed on the held-out rows.";

/** Runs `work` on the probe's process, which is started on first use and may be replaced if it fails. */
export type WithProcess = <Value>(work: (process: ProbeProcess) => Promise<Value>) => Promise<Value>;

export async function readLayout(process: ProbeProcess, program: Program): Promise<Layout & { drawCounts: number[] }> {
  const [frame] = await process.ask({ layout: true }, [{}]);
  if (!frame?.width) throw programError(`Stan stopped: ${frame?.text}`, "Fix the program or its data.");
  const [unconstrained = 0, ...drawCounts] = frame.values;
  const found = Map.groupBy(frame.text.split(","), (column) => column.split(/[.:]/, 1)[0]);
  const variables = [...Object.keys(program.parameters), ...program.derived];
  return {
    unconstrained,
    drawCounts,
    columns: Object.fromEntries(variables.map((name) => [name, found.get(name) ?? []])),
  };
}

/** The draws from `from` up to `to`, in runs that keep a reply to a few MB. */
export function* drawBlocks(from: number, to: number, layout: Layout, outputs: string[]): Generator<number[]> {
  const width = outputs.reduce((sum, name) => sum + (layout.columns[name]?.length ?? layout.unconstrained), 1);
  const size = Math.ceil(BLOCK_NUMBERS / (width + layout.unconstrained));
  for (let start = from; start < to; start += size) yield range(start, Math.min(to, start + size));
}

export function createProbe(
  { program }: EngineRun,
  sealed: boolean,
  withProcess: WithProcess,
): Omit<Probe, typeof Symbol.asyncDispose> {
  let known: ReturnType<typeof readLayout> | undefined;
  const layout = () => {
    known ??= withProcess((process) => readLayout(process, program));
    return known;
  };
  const drawCount = async () => (await layout()).drawCounts.reduce((sum, count) => sum + count, 0);

  const toResult = ({ values, width, text }: Frame): CaseResult =>
    text ? { values, width, error: sealed ? SEALED_TEXT : plainMessage(text) } : { values, width };

  async function evaluate({ points, outputs, located }: Query, cases: Case[]): Promise<CaseResult[]> {
    const listed = "draws" in points && points.draws === "all" ? { draws: range(0, await drawCount()) } : points;
    const query = { ...listed, outputs, through: lastBlockOf(program, outputs) };
    const frames = await withProcess(async (process) => {
      const { shortcuts, locatesErrors } = process.host;
      const answers = await process.ask({ ...query, ...shortcuts({ points, outputs }, cases) }, cases);
      // The failure moves the probe to an engine that gives the line.
      if (located && !locatesErrors && answers.some(({ text }) => text)) throw programError("No line is known.", "");
      return answers;
    });
    return frames.map(toResult);
  }

  async function* stream(outputs: string[]): AsyncGenerator<CaseResult> {
    let previous: Promise<CaseResult[]> | undefined;
    for (const draws of drawBlocks(0, await drawCount(), await layout(), outputs)) {
      // The next block is computed while the caller works on the last.
      const next = evaluate({ points: { draws }, outputs }, [{}]);
      next.catch(() => {});
      if (previous) yield* await previous;
      previous = next;
    }
    if (previous) yield* await previous;
  }

  return { layout, evaluate, stream };
}

/** The size of the sampler's space, or nothing if the program refuses the probe's data. */
export const dimensionOf = (probe: Probe): Promise<number | undefined> =>
  probe.layout().then(
    ({ unconstrained }) => unconstrained,
    (error) => (error instanceof FermiacError && error.code === "sampling_failed" ? undefined : Promise.reject(error)),
  );

export const sealedFailure = (): FermiacError =>
  new FermiacError("sampling_failed", SEALED_TEXT, "Make log_lik defined for every possible response.");

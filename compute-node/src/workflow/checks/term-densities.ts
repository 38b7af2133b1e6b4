// Evaluates the parts of a run's log density at its draws.
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Job } from "../../service.ts";
import { type StanValue, writeStanData } from "../../stan/binding/stan-data.ts";
import type { Program } from "../../stan/engines/types.ts";
import type { LocalRun } from "../../stan/runs/run-store.ts";
import type { StanServices } from "../../stan/stan-services.ts";
import { scalar } from "../../stan/syntax/formulas.ts";
import type { Tree } from "../../stan/syntax/tree.ts";
import { dataWithStandIns } from "../predict.ts";
import { readRunData } from "./run-data.ts";
import { SWITCH, type Term, withSwitch } from "./terms.ts";

/**
 * The data that the run was fitted to. A scored run stores no held-out labels, and its posterior does not depend on
 * them, so they get stand-ins.
 */
async function fittedData(stan: StanServices, job: Job, local: LocalRun, program: Program) {
  const { json } = await readRunData(local.folder);
  const isComplete = Object.keys(program.inputs).every((name) => name === SWITCH || Object.hasOwn(json, name));
  if (isComplete) return Object.entries(json).map(([name, value]): [string, StanValue] => [name, { json: value }]);
  const original = await stan.engines.check(job.user, await local.readCode(), { signal: job.signal });
  return dataWithStandIns(stan, job, local, original);
}

/** For each of `parts` in turn, the sum of its terms at every draw, up to a constant. */
export async function evaluateTerms(
  stan: StanServices,
  job: Job,
  local: LocalRun,
  { tree, terms, parts }: { tree: Tree; terms: Term[]; parts: Term[][] },
): Promise<Float64Array> {
  const numbers = new Map(parts.flatMap((part, at) => part.map((term) => [term, at + 1])));
  const code = withSwitch(tree, terms, (term) => numbers.get(term));
  const program = await stan.engines.check(job.user, code, { signal: job.signal });
  await using scratch = await stan.node.folders.scratch();
  const dataFile = join(scratch.path, "data.json");
  await writeStanData(dataFile, new Map([...(await fittedData(stan, job, local, program)), [SWITCH, scalar(0, true)]]));
  await using model = stan.engines.open({ job, program, config: local.run.config });
  const cases = [{}, ...parts.map((_, at) => ({ data: { [SWITCH]: at + 1 } }))];
  const probe = model.probe({ dataFile, drawFiles: local.sampleFiles });
  const [base, ...results] = await probe.evaluate({ points: { draws: "all" }, outputs: ["lp__"] }, cases);
  const error = [base, ...results].find((result) => result?.error)?.error;
  if (error || !base) {
    const message = `The program failed at one of the run's own draws: ${error}`;
    throw new FermiacError(
      "sampling_failed",
      message,
      "A draw may lie on the edge of a constraint. See the run's diagnostics.",
    );
  }
  // With no term counted, what is left is the Jacobian.
  const densities = new Float64Array(results.length * base.values.length);
  for (const [at, { values }] of results.entries())
    densities.set(
      values.map((value, draw) => value - (base.values[draw] as number)),
      at * values.length,
    );
  return densities;
}

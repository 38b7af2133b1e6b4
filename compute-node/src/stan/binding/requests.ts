// From a call's arguments, or from a stored run, to what `bind` takes.
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import type { ModelInput } from "../../../../src/protocol/stan.ts";
import type { Datasets } from "../../datasets/datasets.ts";
import type { Job } from "../../service.ts";
import type { Formulas } from "./formula-worker.ts";
import type { ModelRequest } from "./types.ts";

type Caller = Pick<Job, "user" | "signal">;

export function requestFor(
  { formulas }: { formulas: Formulas },
  job: Caller,
  { columns, data, response, drop_missing }: ModelInput,
  { program, dataset }: Pick<ModelRequest, "program" | "dataset">,
): ModelRequest {
  return { program, dataset, columns, data, response, dropMissing: drop_missing, evaluateFormula: formulas(job) };
}

/**
 * Binds as a stored run did: the same responses, rows, codes and formula state. To bind other rows in that way, replace
 * `dataset`, or use the `predict` mode.
 */
export async function requestLike(
  { formulas, datasets }: { formulas: Formulas; datasets: Datasets },
  job: Caller,
  local: { run: Run; readInputs(): Promise<RunInputs> },
  program: ModelRequest["program"],
): Promise<ModelRequest & Pick<RunInputs, "coding">> {
  const { columns, data, coding } = await local.readInputs();
  const { dataset: ref, responses, response_variables } = local.run;
  const dataset = ref ? await datasets.open(ref, job.signal) : undefined;
  const response = dataset ? responses : response_variables.filter((name) => Object.hasOwn(data ?? {}, name));
  return { program, dataset, columns, data, coding, response, evaluateFormula: formulas(job) };
}

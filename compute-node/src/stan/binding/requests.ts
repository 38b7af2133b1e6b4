// From a call's arguments, or from a stored run, to what `bind` takes.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type DataArgument, dataArgumentSchema } from "../../../../src/protocol/datasets.ts";
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import type { DataFile, ModelInput } from "../../../../src/protocol/stan.ts";
import type { Datasets } from "../../datasets/datasets.ts";
import type { ComputeNode, Job } from "../../service.ts";
import type { Formulas } from "./formula-worker.ts";
import type { ModelRequest } from "./types.ts";

export type Caller = Pick<Job, "user" | "signal">;

/** What `data_from` stored. */
export async function readDataFile(node: ComputeNode, { signal }: Caller, file: DataFile): Promise<DataArgument> {
  await using scratch = await node.folders.scratch();
  const path = join(scratch.path, "data.json");
  await node.hub.getFile(file.key, path, signal);
  return dataArgumentSchema.parse(JSON.parse(await readFile(path, "utf8")));
}

export async function requestFor(
  { node, formulas }: { node: ComputeNode; formulas: Formulas },
  job: Caller,
  { columns, data: stated, dataFile, response, drop_missing }: ModelInput,
  { program, dataset }: Pick<ModelRequest, "program" | "dataset">,
): Promise<ModelRequest> {
  const data = dataFile ? { ...(await readDataFile(node, job, dataFile)), ...stated } : stated;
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

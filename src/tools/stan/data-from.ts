// `data_from`: Stan data that goes from a Python workspace to a fit without passing through the caller.
import { z } from "zod";
import { errorResultSchema, FermiacError } from "../../protocol/errors.ts";
import { nameSchema } from "../../protocol/names.ts";
import { DEFAULT_WORKSPACE } from "../../protocol/python.ts";
import { type DataFile, dataFileSchema } from "../../protocol/stan.ts";
import { requireWorkspace, submitToWorkspace } from "../python/workspaces.ts";
import type { Call } from "../tool.ts";

export const dataFromArguments = {
  data_from: z.string().min(1).max(1000).optional().describe("A dict or JSON file in the Python workspace"),
  workspace: nameSchema.optional(),
};

interface DataFrom {
  data_from?: string;
  workspace?: string;
}

/** The arguments with `dataFile` in place of those two. It is a copy, so the fit does not change if the dict later does. */
export async function fetchDataFrom<Args extends DataFrom>(
  call: Call,
  { data_from: name, workspace = DEFAULT_WORKSPACE, ...args }: Args,
): Promise<Omit<Args, keyof DataFrom> & { dataFile?: DataFile }> {
  if (name === undefined) return args;
  requireWorkspace(call, workspace);
  const { result } = await submitToWorkspace(call, { workspace, request: { op: "stan_data", name } });
  if (result.status === "error") throw FermiacError.from(errorResultSchema.parse(result));
  if (result.status === "ok") return { ...args, dataFile: dataFileSchema.parse(result) };
  call.hub.jobs.cancel(call.user, String(result.job_id));
  throw new FermiacError(
    "busy",
    `The workspace ${workspace} is still running other code, so ${name} could not be read.`,
    "Wait for that with wait_job, and make the call again.",
  );
}

import { z } from "zod";
import { removeUpload } from "../../hub/tables/datasets.ts";
import { runsUseDatasetKey } from "../../hub/tables/runs.ts";
import { datasetNameSchema, sweepUploadsTask } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema } from "../../protocol/names.ts";
import type { Result } from "../../protocol/replies.ts";
import { deleteRun } from "../stan/runs.ts";
import { type Call, DESTROYS, defineTool, ok } from "../tool.ts";
import { findEntry, pendingUploads, resolveDataset } from "./resolve.ts";
import { releaseFiles } from "./uploading.ts";

const SWEEP_WAIT_MS = 2000;

function deleteUpload({ hub, user }: Call, name: string): Result {
  const pending = pendingUploads(hub, user).filter(({ dataset }) => dataset === name);
  const ref = pending.length > 0 ? findEntry(hub, user, name)?.ref : resolveDataset(hub, user, name);
  if (ref?.owner === null) {
    throw new FermiacError(
      "forbidden",
      `${name} is shared by the operator, so it cannot be deleted here.`,
      "You can delete only your own uploads and runs.",
    );
  }
  for (const { job_id } of pending) hub.jobs.cancel(user, job_id);
  if (ref) removeUpload(hub.sql, ref);
  const isKept = ref && runsUseDatasetKey(hub.sql, user, ref.key);
  return {
    deleted: name,
    ...(isKept && { message: "Its rows are kept for the runs that used them, until those are deleted too." }),
  };
}

/** A node that misses this sweeps when it next connects, or at the next delete. */
async function sweepNodes({ hub: { nodes, jobs }, user, origin }: Call): Promise<void> {
  const sweep = async ({ id }: { id: string }) =>
    jobs.wait(
      user,
      jobs.submit({ user, origin, tool: "delete_data" }, sweepUploadsTask, {}, { among: [id] }),
      SWEEP_WAIT_MS,
    );
  await Promise.allSettled(nodes.online().map(sweep));
}

export const deleteData = defineTool({
  name: "delete_data",
  title: "Delete an upload or a run",
  description:
    "Deletes one of your uploads, or one of your runs with its draws, for good. Evaluations stay in the history.",
  input: z.strictObject({ dataset: datasetNameSchema.optional(), run_id: runIdSchema.optional() }),
  output: z.object({ status: z.literal("ok"), deleted: z.string(), message: z.string().optional() }),
  annotations: DESTROYS,
  async run({ dataset, run_id }, call) {
    if ((dataset === undefined) === (run_id === undefined)) {
      throw new FermiacError(
        "invalid_arguments",
        "delete_data takes exactly one of dataset and run_id.",
        "list_datasets and search find them.",
      );
    }
    const result = run_id ? { deleted: (await deleteRun(call, run_id)).run_id } : deleteUpload(call, dataset ?? "");
    await releaseFiles(call.hub, call.user);
    await sweepNodes(call);
    return ok(result);
  },
});

import { z } from "zod";
import { removeUpload } from "../../hub/tables/datasets.ts";
import { findReport, removeReport } from "../../hub/tables/reports.ts";
import { runsUseDatasetKey } from "../../hub/tables/runs.ts";
import { setReaders } from "../../hub/tables/shares.ts";
import { requestSweep } from "../../hub/tables/sweeps.ts";
import { forgetRefusedFile } from "../../hub/tables/uploads.ts";
import { hasStorageLimit, sendAllowances } from "../../hub/user-limits.ts";
import { datasetNameSchema, sweepUploadsTask } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema } from "../../protocol/names.ts";
import type { Result } from "../../protocol/replies.ts";
import { deleteLinkedFiles } from "../../storage/objects.ts";
import { findEntry, pendingUploads, resolveOwnUpload } from "../datasets/resolve.ts";
import { eraseRun, runOnEveryNode, sweepUser } from "../datasets/sweep.ts";
import { releaseFiles } from "../datasets/uploading.ts";
import { findStoredRun, unknownRun } from "../stan/runs.ts";
import { type Call, DESTROYS, defineTool, ok } from "../tool.ts";

async function deleteUpload({ hub, user }: Call, name: string): Promise<Result> {
  const pending = pendingUploads(hub, user).filter(({ dataset }) => dataset === name);
  const wasRefused = forgetRefusedFile(hub.sql, user, name);
  const ref =
    pending.length > 0 || wasRefused ? findEntry(hub, user, name)?.ref : resolveOwnUpload(hub, user, name, "deleted");
  for (const { job_id } of pending) hub.jobs.cancel(user, job_id);
  if (ref) removeUpload(hub.sql, ref);
  setReaders(hub.sql, user, name, []);
  await deleteLinkedFiles(hub.bucket, user, { dataset: name });
  const isKept = ref && runsUseDatasetKey(hub.sql, user, ref.key);
  return {
    deleted: name,
    ...(isKept && { message: "Its rows are kept for the runs that used them, until those are deleted too." }),
  };
}

/** Its evaluation stays in the history. */
async function deleteRun({ hub, user }: Call, runId: string): Promise<Result> {
  const { dataset } = findStoredRun(hub, user, runId);
  for (const job of hub.jobs.list(user, 0).filter(({ usesRuns }) => usesRuns?.includes(runId))) {
    hub.jobs.fail(job, unknownRun(runId));
    requestSweep(hub.sql, user);
  }
  await eraseRun(hub, user, runId);
  // It may have been the last run on an upload that another user shared, and has since deleted.
  if (dataset?.owner && dataset.owner !== user) await releaseFiles(hub, dataset.owner);
  return { deleted: runId };
}

function deleteReport({ hub, user }: Call, reportId: string): Result {
  removeReport(hub.sql, user, findReport(hub.sql, user, reportId).id);
  if (hasStorageLimit(hub, user)) sendAllowances(hub);
  return { deleted: reportId };
}

export const deleteData = defineTool({
  name: "delete_data",
  title: "Delete an upload, run or report",
  description: "Deletes one of your uploads, runs or reports for good. Evaluations stay in the history.",
  input: z.strictObject({
    dataset: datasetNameSchema.optional(),
    run_id: runIdSchema.optional(),
    report_id: z.string().optional(),
  }),
  output: z.object({ status: z.literal("ok"), deleted: z.string(), message: z.string().optional() }),
  annotations: DESTROYS,
  freesDisk: true,
  async run({ dataset, run_id, report_id }, call) {
    if ([dataset, run_id, report_id].filter((given) => given !== undefined).length !== 1) {
      throw new FermiacError(
        "invalid_arguments",
        "delete_data takes exactly one of dataset, run_id and report_id.",
        "list_datasets, list_runs and search find them.",
      );
    }
    const { hub, user } = call;
    if (report_id !== undefined) return ok(deleteReport(call, report_id));
    const result = await (run_id ? deleteRun(call, run_id) : deleteUpload(call, dataset ?? ""));
    await sweepUser(hub, user);
    await runOnEveryNode(hub, user, sweepUploadsTask, {});
    return ok(result);
  },
});

// Removing from R2 and from the nodes a run that its user deletes, and whatever interrupted work left behind.
import type { HubServices } from "../../hub/services.ts";
import { knownUsers } from "../../hub/tables/accounts.ts";
import { findUpload, retireFile, uploadNames } from "../../hub/tables/datasets.ts";
import { hasRun, removeRun, unmeasuredRuns } from "../../hub/tables/runs.ts";
import { releaseSharedAssets } from "../../hub/tables/shared-assets.ts";
import { isSweepDue, markSwept, requestSweep } from "../../hub/tables/sweeps.ts";
import { transfersOf } from "../../hub/tables/uploads.ts";
import { hasStorageLimit, measureStorage, uploadKeyOf } from "../../hub/user-limits.ts";
import { uploadPrefix } from "../../protocol/datasets.ts";
import { runPrefix, runsPrefix } from "../../protocol/names.ts";
import { forgetRunTask } from "../../protocol/stan.ts";
import type { Task } from "../../protocol/tasks.ts";
import { deleteLinkedFiles, deleteObjects, listFolders, listObjects } from "../../storage/objects.ts";
import { releaseFiles } from "./uploading.ts";

const NODE_WAIT_MS = 3000;
/** How far R2's clock may be from the Hub's. */
const CLOCK_SKEW_MS = 60_000;
/** A file in R2 that no upload names after this long is an orphan. */
const RECORDING_MS = 3600_000;

/** Runs a clean-up task on every online node. An offline one clears its copies when it next connects. */
export async function runOnEveryNode<Args>(
  { nodes, jobs }: HubServices,
  user: string,
  task: Task<Args>,
  args: Args,
): Promise<void> {
  const caller = { user, origin: "", tool: "delete_data" };
  const tell = async ({ id }: { id: string }) =>
    jobs.wait(user, jobs.submit(caller, task, args, { among: [id] }), NODE_WAIT_MS);
  await Promise.allSettled(nodes.online().map(tell));
}

/** Deletes a run's objects from R2. Its own files go last, since a sweep finds an unfinished delete by them. */
export async function deleteAssets({ sql, bucket }: HubServices, user: string, runId: string): Promise<void> {
  await releaseSharedAssets(sql, bucket, user, runId);
  await deleteObjects(bucket, runPrefix(user, runId));
}

/**
 * Deletes a run everywhere. The row goes first, so that no new job can start on a run that is half gone. A sweep
 * finishes what fails here.
 */
export async function eraseRun(hub: HubServices, user: string, runId: string): Promise<void> {
  removeRun(hub.sql, user, runId);
  try {
    await Promise.all([
      deleteAssets(hub, user, runId),
      deleteLinkedFiles(hub.bucket, user, { runId }),
      runOnEveryNode(hub, user, forgetRunTask, { runId }),
    ]);
  } catch (error) {
    requestSweep(hub.sql, user);
    throw error;
  }
}

/** Erases the runs that have files and no row, unless a job that is still running may be writing them. */
async function eraseUnfinishedRuns(hub: HubServices, user: string): Promise<void> {
  const { sql, bucket, jobs } = hub;
  const unrecorded = (await listFolders(bucket, runsPrefix(user))).filter((runId) => !hasRun(sql, user, runId));
  for (const runId of unrecorded) {
    const [file] = (await bucket.list({ prefix: runPrefix(user, runId), limit: 1 })).objects;
    if (!file || hasRun(sql, user, runId)) continue;
    const writers = jobs.list(user, 0).filter(({ durable }) => durable);
    if (writers.some(({ createdAt }) => createdAt < file.uploaded.getTime() + CLOCK_SKEW_MS)) requestSweep(sql, user);
    else await eraseRun(hub, user, runId);
  }
}

/** Hands to `releaseFiles` the training files that reached R2 and never became an upload. */
async function retireUnrecordedUploads({ sql, bucket, jobs }: HubServices, user: string): Promise<void> {
  const objects = await listObjects(bucket, uploadPrefix(user));
  if (jobs.list(user, 0).length > 0) return;
  const current = uploadNames(sql, user).map((name) => findUpload(sql, { owner: user, name })?.ref);
  const recorded = new Set([...current, ...transfersOf(sql, user)].map((each) => each?.key));
  for (const { key, uploaded } of objects) {
    if (!recorded.has(uploadKeyOf(key)) && uploaded.getTime() < Date.now() - RECORDING_MS)
      retireFile(sql, { owner: user, key: uploadKeyOf(key) });
  }
}

/** Deletes what the user has in R2 and nothing needs. */
export async function sweepUser(hub: HubServices, user: string): Promise<void> {
  if (isSweepDue(hub.sql, user)) {
    // A job that is running now may be one that was started again, and has yet to leave its first try behind.
    if (!hub.jobs.list(user, 0).some(({ durable }) => durable)) markSwept(hub.sql, user);
    await Promise.all([eraseUnfinishedRuns(hub, user), retireUnrecordedUploads(hub, user)]).catch((error) => {
      requestSweep(hub.sql, user);
      throw error;
    });
  }
  await releaseFiles(hub, user);
  if (hasStorageLimit(hub, user) || unmeasuredRuns(hub.sql, user).length > 0) await measureStorage(hub, user);
}

export async function sweepEveryone(hub: HubServices): Promise<void> {
  for (const user of knownUsers(hub.sql)) await sweepUser(hub, user);
}

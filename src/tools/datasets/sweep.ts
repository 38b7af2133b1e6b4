// Removing runs from R2 and from the nodes: one that its user deletes, and those that were never finished.
import type { HubServices } from "../../hub/services.ts";
import { hasRun, removeRun } from "../../hub/tables/runs.ts";
import { releaseSharedAssets } from "../../hub/tables/shared-assets.ts";
import { isSweepDue, markSwept, requestSweep } from "../../hub/tables/sweeps.ts";
import { runPrefix, runsPrefix, USERS_PREFIX } from "../../protocol/names.ts";
import { forgetRunTask } from "../../protocol/stan.ts";
import type { Task } from "../../protocol/tasks.ts";
import { deleteLinkedFiles, deleteObjects, listFolders } from "../../storage/objects.ts";
import { releaseFiles } from "./uploading.ts";

const NODE_WAIT_MS = 3000;
/** How far R2's clock may be from the Hub's. */
const CLOCK_SKEW_MS = 60_000;

/** A node that misses this clears its copies when it next connects. */
export async function tellEveryNode<Args>(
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

/** The run's own files go last, since a sweep finds an unfinished delete by them. */
export async function deleteAssets({ sql, bucket }: HubServices, user: string, runId: string): Promise<void> {
  await releaseSharedAssets(sql, bucket, user, runId);
  await deleteObjects(bucket, runPrefix(user, runId));
}

/** The row goes first, so that no new job can start on a run that is half gone. A sweep finishes what fails here. */
export async function eraseRun(hub: HubServices, user: string, runId: string): Promise<void> {
  removeRun(hub.sql, user, runId);
  try {
    await Promise.all([
      deleteAssets(hub, user, runId),
      deleteLinkedFiles(hub.bucket, user, { runId }),
      tellEveryNode(hub, user, forgetRunTask, { runId }),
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

/** Deletes what the user has in R2 and nothing needs. */
export async function sweepUser(hub: HubServices, user: string): Promise<void> {
  if (isSweepDue(hub.sql, user)) {
    // A job that is running now may be one that was started again, and has yet to leave its first try behind.
    if (!hub.jobs.list(user, 0).some(({ durable }) => durable)) markSwept(hub.sql, user);
    await eraseUnfinishedRuns(hub, user).catch((error) => {
      requestSweep(hub.sql, user);
      throw error;
    });
  }
  await releaseFiles(hub, user);
}

export async function sweepEveryone(hub: HubServices): Promise<void> {
  for (const user of await listFolders(hub.bucket, USERS_PREFIX)) await sweepUser(hub, user);
}

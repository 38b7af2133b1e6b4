// What happens to jobs when a node returns, dies or stays away.
import { cancelledError, FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { Hello } from "../../protocol/messages.ts";
import type { HubServices } from "../services.ts";
import { saveKnownNode } from "../tables/accounts.ts";
import { findJob, forgetJobsEndedBefore, type JobRecord, loadPayload } from "../tables/jobs.ts";
import { requestSweep } from "../tables/sweeps.ts";
import { sendAllowances } from "../user-limits.ts";
import { type ActiveJobs, newJob } from "./active-jobs.ts";
import { leastLoadedNode, MOST_TRIES, sendJob } from "./dispatch.ts";

/** A node that is back within this time keeps its jobs. */
const GRACE_MS = 30_000;
const KEEP_ENDED_MS = 7 * 24 * 3600_000;

const lostError = () =>
  new FermiacError(
    "node_lost",
    "The node stopped, or lost its connection, before it reported this call. The call was not run again.",
    "It may have run in part. Check its effects, then repeat it if you need to.",
  );

const nodeKilledError = () =>
  new FermiacError(
    "node_killed",
    `The node died ${MOST_TRIES} times while running this job, so it is not tried again.`,
    "Try a smaller model or less output, and ask the operator to look at the node's memory and log.",
  );

export function createRecovery({ sql, nodes }: Pick<HubServices, "sql" | "nodes">, activeJobs: ActiveJobs) {
  const fail = (job: JobRecord, error: FermiacError) => activeJobs.end(job, { ok: false, error: error.toResult() });

  function restartOn(nodeId: string, job: JobRecord): void {
    // An earlier try may have stored part of a run.
    requestSweep(sql, job.user);
    activeJobs.save(Object.assign(job, { nodeId, strandedAt: null, startedBoot: null, progress: { stage: "queued" } }));
    sendJob(nodes, job, loadPayload(sql, job.id));
  }

  function recoverMissing(nodeId: string, job: JobRecord, hello: Hello): void {
    if (job.startedBoot && job.startedBoot !== hello.boot && job.startedBoot !== hello.stoppedBoot) job.deaths += 1;
    if (job.cancelRequested) fail(job, cancelledError());
    else if (!job.durable) fail(job, lostError());
    else if (job.deaths >= MOST_TRIES) fail(job, nodeKilledError());
    else restartOn(nodeId, job);
  }

  function recoverFromOfflineNode(job: JobRecord): void {
    job.strandedAt ??= Date.now();
    const away = Date.now() - job.strandedAt;
    if (job.nodeId !== null && away < GRACE_MS) return;
    const other = job.durable ? leastLoadedNode(nodes, activeJobs, job.needs) : undefined;
    if (job.cancelRequested) fail(job, cancelledError());
    else if (other) restartOn(other, job);
    else if (!job.durable && away > LIMITS.runtimeSeconds * 1000) fail(job, lostError());
    else activeJobs.releaseWaiters(job);
  }

  /** Moves the jobs of nodes that have stayed away, and forgets old ones. */
  function sweep(): void {
    const online = new Set<string | null>(nodes.online().map(({ id }) => id));
    for (const job of activeJobs.unfinished()) {
      const wasStrandedAt = job.strandedAt;
      if (online.has(job.nodeId)) job.strandedAt = null;
      else recoverFromOfflineNode(job);
      if (job.strandedAt !== wasStrandedAt && activeJobs.get(job.id)) activeJobs.save(job);
    }
    forgetJobsEndedBefore(sql, Date.now() - KEEP_ENDED_MS);
  }

  /** Makes the Hub's and the node's lists of jobs agree. */
  function reconcile(nodeId: string, hello: Hello): void {
    saveKnownNode(sql, nodeId, hello.profile);
    sendAllowances({ sql, nodes }, [nodeId]);
    const held = new Set(hello.jobs.map(({ id }) => id));
    for (const job of activeJobs.unfinished()) {
      if (job.nodeId === nodeId && !held.has(job.id)) recoverMissing(nodeId, job, hello);
    }
    for (const header of hello.jobs) {
      const job = activeJobs.get(header.id);
      if (job ? job.cancelRequested : findJob(sql, header.id)) nodes.send(nodeId, { type: "cancel", id: header.id });
      else if (!job && !header.durable) activeJobs.add(newJob(header, { nodeId }));
    }
    sweep();
  }

  return { reconcile, sweep };
}

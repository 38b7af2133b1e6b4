// The unfinished jobs, who is waiting for each, and the one place where a job ends.

import { logDefect } from "../../log.ts";
import { FermiacError, toErrorResult } from "../../protocol/errors.ts";
import { LONGEST_TIMER_MS } from "../../protocol/limits.ts";
import type { JobHeader, Outcome } from "../../protocol/messages.ts";
import { errorReply, type Reply, type Result } from "../../protocol/replies.ts";
import type { HubServices, JobEndHook, Listener } from "../services.ts";
import { findJob, type JobRecord, loadPayload, saveJob, savePayload, unfinishedJobs } from "../tables/jobs.ts";
import { requestSweep } from "../tables/sweeps.ts";

/**
 * A write costs more than a whole quick Python call, so a job that is not durable is stored only if it lasts this long.
 * If the Hub restarts before then, it learns of the job from the node.
 */
const STORE_AFTER_MS = 100;

interface Waiter extends Listener {
  resolve(reply: Reply): void;
}

interface Entry {
  job: JobRecord;
  waiters: Set<Waiter>;
  /** Set until the job is stored. */
  storeTimer?: ReturnType<typeof setTimeout>;
}

export function newJob(header: JobHeader, fields: Partial<JobRecord>): JobRecord {
  return {
    ...header,
    state: "running",
    needs: {},
    nodeId: null,
    strandedAt: null,
    startedBoot: null,
    deaths: 0,
    cancelRequested: false,
    joinKey: null,
    createdAt: Date.now(),
    endedAt: null,
    progress: { stage: "queued" },
    ...fields,
  };
}

export const unknownJob = (id: string): FermiacError =>
  new FermiacError(
    "unknown_job",
    `You have no job ${id}.`,
    "list_jobs shows your jobs; finished ones are kept for 7 days.",
  );

export type ActiveJobs = ReturnType<typeof createActiveJobs>;

/** `hub` is a function because the Hub's services include `jobs`, which is built on this. */
export function createActiveJobs(sql: SqlStorage, hub: () => HubServices, hooks: JobEndHook[], onStored: () => void) {
  const entries = new Map<string, Entry>(unfinishedJobs(sql).map((job) => [job.id, { job, waiters: new Set() }]));

  function save(job: JobRecord): void {
    const entry = entries.get(job.id);
    clearTimeout(entry?.storeTimer);
    if (entry) entry.storeTimer = undefined;
    saveJob(sql, job);
    onStored();
  }

  function runningReply(job: JobRecord): Reply {
    const isOffline = hub().nodes.online({ among: [job.nodeId ?? ""] }).length === 0;
    const offline = { stage: "node_offline", message: "The job's node is offline. The job is kept." };
    const hint = "The job goes on. Call wait_job with this job_id for its result, or cancel_job to stop it.";
    return { result: { status: "running", job_id: job.id, progress: isOffline ? offline : job.progress, hint } };
  }

  function replyFor(job: JobRecord, outcome: Outcome): Reply {
    const hook = hooks.find(({ task }) => task.kind === job.kind);
    if (!hook) return outcome.ok ? { result: outcome.value as Result } : errorReply(outcome.error);
    try {
      return hub().transaction(() => hook.end(outcome, job, hub()));
    } catch (error) {
      return errorReply(toErrorResult(error, logDefect));
    }
  }

  function end(job: JobRecord, outcome: Outcome): void {
    const entry = entries.get(job.id);
    if (!entry) return;
    const storeReply = () => {
      const reply = replyFor(job, outcome);
      const state = !reply.isError ? "done" : job.cancelRequested ? "cancelled" : "error";
      if (job.durable && state === "cancelled") requestSweep(sql, job.user);
      // A reply is kept for wait_job if nobody is there to take it, or if a stream has given out the job's id.
      if (entry.storeTimer === undefined || entry.waiters.values().every(({ onEvent }) => onEvent)) {
        saveJob(sql, { ...job, state, endedAt: Date.now() });
        savePayload(sql, job.id, reply);
      }
      return reply;
    };
    const reply = entry.storeTimer === undefined ? hub().transaction(storeReply) : storeReply();
    clearTimeout(entry.storeTimer);
    entries.delete(job.id);
    for (const waiter of entry.waiters) waiter.resolve(reply);
  }

  async function wait(user: string, id: string, waitMs: number, listener: Listener = {}): Promise<Reply> {
    const entry = entries.get(id);
    if ((entry?.job ?? findJob(sql, id))?.user !== user) throw unknownJob(id);
    if (!entry) return loadPayload<Reply>(sql, id);
    const { promise, resolve } = Promise.withResolvers<Reply>();
    const waiter = { ...listener, resolve };
    const timer = setTimeout(() => resolve(runningReply(entry.job)), Math.min(waitMs, LONGEST_TIMER_MS));
    entry.waiters.add(waiter);
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      entry.waiters.delete(waiter);
    }
  }

  return {
    save,
    end,
    wait,
    get: (id: string): JobRecord | undefined => entries.get(id)?.job,
    unfinished: (): JobRecord[] => Array.from(entries.values(), ({ job }) => job),
    listeners: (id: string): Iterable<Listener> => entries.get(id)?.waiters ?? [],

    /** Starts tracking a job. The caller saves a durable one first; any other is saved here if it lasts. */
    add(job: JobRecord): void {
      const storeTimer = job.durable ? undefined : setTimeout(() => save(job), STORE_AFTER_MS);
      entries.set(job.id, { job, waiters: new Set(), storeTimer });
    },

    /** Answers everyone who waits for the job that it is still running. */
    releaseWaiters(job: JobRecord): void {
      for (const waiter of entries.get(job.id)?.waiters ?? []) waiter.resolve(runningReply(job));
    },
  };
}

import type { FermiacError } from "../protocol/errors.ts";
import type { JobEvent, JobHeader, Outcome, Progress } from "../protocol/messages.ts";
import type { Reply } from "../protocol/replies.ts";
import type { Task } from "../protocol/tasks.ts";
import type { Links } from "../storage/links.ts";
import type { NodeNeeds, Nodes } from "./nodes.ts";
import type { Relays } from "./relays.ts";
import type { JobRecord } from "./tables/jobs.ts";

/** What tools and hooks can use inside the Hub. Memory does not outlive hibernation: keep state in `sql`. */
export interface HubServices {
  sql: SqlStorage;
  transaction<Value>(work: () => Value): Value;
  bucket: R2Bucket;
  links: Links;
  nodes: Nodes;
  relays: Relays;
  /** How long a call waits before it answers with a job id, unless its route says otherwise. */
  callWaitMs: number;
  jobs: Jobs;
  /** Where a user who reaches the Worker at `origin` sends uploads, or null if the operator has turned them off. */
  uploadOrigin(origin: string): string | null;
}

export interface Placement extends NodeNeeds {
  /** Handed to the task's end hook as `job.memo`. Keep it to a few KB. */
  memo?: JobHeader["memo"];
  /** While a job of this user with the same key is unfinished, the call joins it. Durable tasks only. */
  joinKey?: string;
  /** Runs in the transaction that stores a new durable job; throwing refuses the job. */
  onAccept?(jobId: string): void;
  /** With no node online, store a durable job for later instead of refusing it. */
  waitForNode?: boolean;
  /** The job is cancelled if an MCP 2026-07-28 client closes its request before it has been given the job's id. */
  stopsOnClose?: boolean;
  usesRuns?: JobRecord["usesRuns"];
}

export interface Listener {
  onProgress?(progress: Progress): void;
  onEvent?(event: JobEvent): void;
}

export interface Jobs {
  /** Returns the id of the new job, or of the one that it joined. */
  submit<Args>(
    caller: Pick<JobHeader, "user" | "tool" | "origin">,
    task: Task<Args>,
    args: Args,
    placement?: Placement,
  ): string;
  /** The job's reply, or `{status: "running"}` after `waitMs`. */
  wait(user: string, jobId: string, waitMs: number, listener?: Listener): Promise<Reply>;
  /** Cancels the job, and returns whether it was still unfinished. */
  cancel(user: string, jobId: string): boolean;
  /** Ends an unfinished job at once with this error, and stops its work. */
  fail(job: JobRecord, error: FermiacError): void;
  list(user: string, most: number): JobRecord[];
  /** The least loaded online node that meets `needs`. Throws `no_node` if there is none. */
  chooseNode(needs?: NodeNeeds): string;
}

export interface JobEndHook {
  task: Task;
  end(outcome: Outcome, job: JobRecord, hub: HubServices): Reply;
}

/**
 * Turns a job's outcome, whether a result, an error or a cancel, into its reply. It runs in the transaction that ends
 * the job: exactly once for a durable task, and at least once for any other. A thrown `FermiacError` undoes its
 * writes and becomes the reply.
 */
export function onJobEnd<Result>(
  task: Task<unknown, Result>,
  end: (outcome: Outcome<Result>, job: JobRecord, hub: HubServices) => Reply,
): JobEndHook {
  return {
    task,
    end: (outcome, job, hub) =>
      end(outcome.ok ? { ok: true, value: task.result.parse(outcome.value) } : outcome, job, hub),
  };
}

import type { Logger } from "pino";
import type { JobEvent, JobHeader, Progress } from "../../src/protocol/messages.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import type { Folders } from "./folders.ts";
import type { Cores } from "./launchers/cores.ts";
import type { HubClient } from "./link/hub-client.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import type { UserLimits } from "./sandbox/user-limits.ts";
import type { Watchdog } from "./sandbox/watchdog.ts";
import type { NodeSettings } from "./settings.ts";

export interface Job extends JobHeader {
  /** Aborted, with a `FermiacError` as its reason, by a cancel or when the node stops. */
  signal: AbortSignal;
  /** Cheap to call often: only the latest is sent, a few times a second. */
  progress(progress: Progress): void;
  /** Resolves once the socket has taken the event, so awaiting it holds back a fast producer. */
  emit(event: JobEvent): Promise<void>;
}

/** What every service needs of the machine and the Hub. daemon.ts hands a service any other that it uses. */
export interface ComputeNode {
  settings: NodeSettings;
  folders: Folders;
  sandbox: Sandbox;
  watchdog: Watchdog;
  userLimits: UserLimits;
  cores: Cores;
  hub: HubClient;
  /** Never give it a key, a label or user code. */
  log: Logger;
  /** Runs when the node stops, after its jobs have been aborted. */
  onStop(cleanUp: () => void | Promise<void>): void;
}

export interface TaskHandler {
  task: Task;
  run(args: unknown, job: Job): Promise<unknown>;
}

/** A thrown `FermiacError` becomes the job's error. */
export function handle<Args, Result>(
  task: Task<Args, Result>,
  run: (args: Args, job: Job) => Promise<Result>,
): TaskHandler {
  return { task, run: (args, job) => run(task.args.parse(args), job) };
}

/** One area of what a node does. */
export interface Service {
  handlers: TaskHandler[];
  /** Runs on every connection, before the node counts as ready: the place to tell the Hub what this node holds. */
  announce?(): Promise<void>;
}

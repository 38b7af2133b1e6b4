// A folder that lasts, and the kernel that holds its variables for as long as it can.

import pLimit from "p-limit";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { LONGEST_TIMER_MS } from "../../../src/protocol/limits.ts";
import {
  kernelEndedQuestion,
  makesState,
  type WorkspaceArgs,
  type WorkspaceResult,
} from "../../../src/protocol/python.ts";
import type { Libraries } from "../libraries/libraries.ts";
import { packagesFolder } from "../packages/user-packages.ts";
import type { ComputeNode, Job } from "../service.ts";
import { attempt } from "./attempt.ts";
import { type Kernel, kernelDied } from "./kernel.ts";
import { answerKernel, type Stores } from "./questions.ts";
import { resultOf } from "./results.ts";
import type { Spares } from "./spares.ts";

interface Session {
  kernel: Kernel;
  /** Set once user code has run, until a reset. */
  stateId: string | null;
  /** The version of the node's libraries that the kernel has been told of. */
  sources?: number;
}

export interface WorkspaceOwner extends Stores {
  libraries: Libraries;
  spares: Spares;
  newStateId(): string;
  /** The workspace has no kernel and nothing to do. */
  forget(): void;
}

export class Workspace {
  readonly user: string;
  readonly name: string;
  readonly #node: ComputeNode;
  readonly #owner: WorkspaceOwner;
  readonly #folder: string;
  readonly #turns = pLimit(1);
  readonly #idle: NodeJS.Timeout;
  #session: Session | undefined;
  #isRunningCode = false;

  constructor(node: ComputeNode, user: string, name: string, owner: WorkspaceOwner) {
    [this.#node, this.user, this.name, this.#owner] = [node, user, name, owner];
    this.#folder = node.folders.kept(user, "workspaces", name);
    const { idleSeconds } = node.settings.limits;
    const evict = () => this.close(`The kernel was stopped after ${idleSeconds} s without a call.`);
    this.#idle = setTimeout(evict, Math.min(idleSeconds * 1000, LONGEST_TIMER_MS)).unref();
  }

  get #isBusy(): boolean {
    return this.#turns.activeCount + this.#turns.pendingCount > 0;
  }

  /** Closing it now would lose nothing. */
  get isBlank(): boolean {
    return !this.#isBusy && !this.#session?.stateId;
  }

  async close(reason: string): Promise<void> {
    if (this.#isBusy) return void this.#idle.refresh();
    clearTimeout(this.#idle);
    this.#owner.forget();
    if (this.#session?.stateId) await this.#session.kernel.reset();
    this.#session?.kernel.kill(kernelDied(reason));
  }

  /** Starts the kernel ahead of its first call. */
  warm(): void {
    this.#turns(() => this.#open()).catch((err) => this.#node.log.warn({ err }, "a kernel did not start"));
  }

  /** Requests take turns, in the order of their arrival. One that is cancelled while it waits ends at once. */
  run(args: WorkspaceArgs, job: Job): Promise<WorkspaceResult> {
    if (args.request.op === "reset" && this.#isRunningCode) {
      this.#session?.kernel.kill(
        new FermiacError("reset", "The workspace was reset during this call.", "Make the call again."),
      );
    }
    if (this.#isBusy) job.progress({ stage: "queued", message: `Waiting for an earlier call in ${this.name}` });
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(job.signal.reason);
      job.signal.addEventListener("abort", giveUp);
      const turn = this.#turns(() => {
        job.signal.removeEventListener("abort", giveUp);
        job.signal.throwIfAborted();
        return this.#perform(args, job);
      });
      turn.finally(() => this.#idle.refresh()).then(resolve, reject);
    });
  }

  async #open(): Promise<Session> {
    const current = this.#session;
    const isOutdated = current && !current.stateId && !this.#owner.libraries.areVisibleTo(current.kernel);
    if (isOutdated) current.kernel.kill(kernelDied("The kernel was replaced."));
    if (current?.kernel.isAlive) return current;
    const kernel = await this.#owner.spares.kernelFor(this.user, this.#folder);
    const session: Session = { kernel, stateId: null };
    const guard = this.#node.watchdog.guard([this.#folder, packagesFolder(this.#node.folders, this.user)]);
    guard.processes.add({ pid: kernel.pid, kill: () => kernel.kill(guard.signal.reason) });
    void kernel.ended.then(async ({ message: reason }) => {
      guard[Symbol.dispose]();
      // A call in progress reports the end itself, and needs the last output.
      await this.#turns(() => {});
      void kernel.discard();
      const ending = session.stateId && { user: this.user, workspace: this.name, kernel: session.stateId, reason };
      if (ending) await this.#node.hub.ask(kernelEndedQuestion, ending).catch(() => {});
    });
    this.#session = session;
    return session;
  }

  async #reset(): Promise<void> {
    const session = this.#session;
    if (!session?.stateId) return;
    [session.stateId, session.sources] = [null, undefined];
    await session.kernel.reset();
  }

  async #perform({ request, resetFirst, timeoutSeconds, stream }: WorkspaceArgs, job: Job): Promise<WorkspaceResult> {
    const node = this.#node;
    if (resetFirst || request.op === "reset") await this.#reset();
    if (request.op === "reset") {
      return {
        result: { status: "ok", message: `The variables and objects of ${this.name} were cleared. Its files stay.` },
        kernel: null,
      };
    }
    const session = await this.#open();
    const { kernel } = session;
    await kernel.whenReady();
    job.signal.throwIfAborted();
    if (makesState(request.op)) session.stateId ??= this.#owner.newStateId();
    const { libraries } = this.#owner;
    const sources = session.sources === libraries.version() ? undefined : libraries.sourcesFor(kernel);
    session.sources = libraries.version();

    const asker = { user: this.user, workspace: this.#folder, inbox: kernel.inbox };
    this.#isRunningCode = true;
    using outcome = await attempt(kernel, { ...request, ...(sources && { sources }) }, job, {
      timeoutSeconds: timeoutSeconds ?? node.settings.limits.runtimeSeconds,
      stream,
      answer: (question, signal) => answerKernel(node, this.#owner, asker, question, signal),
    });
    this.#isRunningCode = false;
    const reply = await resultOf(node, job, this.#folder, request.op, outcome);
    return { ...reply, kernel: session.stateId, lost: outcome.death?.message };
  }
}

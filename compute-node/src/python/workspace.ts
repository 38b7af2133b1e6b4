// A workspace: a persistent folder, and the kernel that holds its variables.
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { LONGEST_TIMER_MS } from "../../../src/protocol/limits.ts";
import {
  isReset,
  kernelEndedQuestion,
  makesState,
  type PythonRequest,
  type WorkspaceArgs,
  type WorkspaceResult,
} from "../../../src/protocol/python.ts";
import type { Libraries } from "../libraries/libraries.ts";
import { packagesFolder } from "../packages/user-packages.ts";
import type { ComputeNode, Job } from "../service.ts";
import { type Attempt, type AttemptOptions, attempt } from "./attempt.ts";
import { removeFolder } from "./file-handlers.ts";
import { type Kernel, kernelDied } from "./kernel.ts";
import { answerKernel, type Stores } from "./questions.ts";
import { type CellRecord, openRecord } from "./record.ts";
import { withNeededCalls } from "./recorded-calls.ts";
import { replay } from "./replay.ts";
import { resultOf } from "./results.ts";
import type { Spares } from "./spares.ts";
import { type WorkspaceFolders, workspaceFolders } from "./workspace-folders.ts";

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
  /** Called when the workspace closes, to drop it from the open ones. */
  forget(): void;
}

const resetError = (when: string) =>
  new FermiacError("reset", `The workspace was reset ${when}.`, "Make the call again if you still need it.");

export class Workspace {
  readonly user: string;
  readonly name: string;
  readonly #node: ComputeNode;
  readonly #owner: WorkspaceOwner;
  readonly #folders: WorkspaceFolders;
  readonly #record: CellRecord;
  readonly #turns = pLimit(1);
  readonly #idle: NodeJS.Timeout;
  #session: Session | undefined;
  #isRunningCode = false;
  /** Aborted by the next reset, for the calls that arrived before it. */
  #beforeReset = new AbortController();

  constructor(node: ComputeNode, user: string, name: string, owner: WorkspaceOwner) {
    [this.#node, this.user, this.name, this.#owner] = [node, user, name, owner];
    this.#folders = workspaceFolders(node.folders, user, name);
    this.#record = openRecord(this.#folders.record, (err) => node.log.warn({ err }, "a cell was not recorded"));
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
    this.#record.close();
    if (this.#session?.stateId) await this.#session.kernel.reset();
    this.#session?.kernel.kill(kernelDied(reason));
  }

  /** Starts the kernel ahead of its first call. */
  warm(): void {
    this.#turns(() => this.#open()).catch((err) => this.#node.log.warn({ err }, "a kernel did not start"));
  }

  /** Requests take turns, in the order of their arrival. One that is cancelled while it waits ends at once. */
  run(args: WorkspaceArgs, job: Job): Promise<WorkspaceResult> {
    if (isReset(args.request.op)) this.#cancelCalls();
    const { signal: reset } = this.#beforeReset;
    if (this.#isBusy) job.progress({ stage: "queued", message: `Waiting for an earlier call in ${this.name}` });
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(job.signal.reason);
      job.signal.addEventListener("abort", giveUp);
      const turn = this.#turns(() => {
        job.signal.removeEventListener("abort", giveUp);
        job.signal.throwIfAborted();
        return this.#perform(args, job, reset);
      });
      turn.finally(() => this.#idle.refresh()).then(resolve, reject);
    });
  }

  #cancelCalls(): void {
    this.#beforeReset.abort(resetError("before this call's turn"));
    this.#beforeReset = new AbortController();
    if (this.#isRunningCode) this.#session?.kernel.kill(resetError("during this call"));
  }

  async #open(): Promise<Session> {
    const current = this.#session;
    const isOutdated = current && !current.stateId && !this.#owner.libraries.areVisibleTo(current.kernel);
    if (isOutdated) current.kernel.kill(kernelDied("The kernel was replaced."));
    if (current?.kernel.isAlive) return current;
    const { files } = this.#folders;
    mkdirSync(files, { recursive: true, mode: 0o700 });
    const kernel = await this.#owner.spares.kernelFor(this.user, files);
    const session: Session = { kernel, stateId: null };
    const guard = this.#node.watchdog.guard([files, packagesFolder(this.#node.folders, this.user)], this.user);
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

  async #delete(): Promise<void> {
    const kernel = this.#session?.kernel;
    kernel?.kill(kernelDied("The workspace was deleted."));
    await kernel?.ended;
    this.#record.close();
    mkdirSync(this.#folders.files, { recursive: true });
    await removeFolder(this.#node, this.#folders.files, "");
    for (const folder of Object.values(this.#folders)) await rm(folder, { recursive: true, force: true });
  }

  /** Gives one request to the kernel. `onStart` is called unless the request is cancelled first. */
  async #send(
    request: PythonRequest,
    job: Job,
    reset: AbortSignal,
    { onStart, ...options }: Omit<AttemptOptions, "answer"> & { onStart?(): void },
  ): Promise<Attempt> {
    reset.throwIfAborted();
    const session = await this.#open();
    const { kernel } = session;
    await kernel.whenReady();
    for (const signal of [job.signal, reset]) signal.throwIfAborted();
    if (makesState(request.op)) session.stateId ??= this.#owner.newStateId();
    const { libraries } = this.#owner;
    const sources = session.sources === libraries.version() ? undefined : libraries.sourcesFor(kernel);
    session.sources = libraries.version();

    const asker = { user: this.user, workspace: this.#folders.files, inbox: kernel.inbox, record: this.#record };
    onStart?.();
    this.#isRunningCode = true;
    const outcome = await attempt(kernel, { ...request, ...(sources && { sources }) }, job, {
      ...options,
      answer: (question, signal) => answerKernel(this.#node, this.#owner, asker, question, signal),
    });
    this.#isRunningCode = false;
    return outcome;
  }

  async #replay(job: Job, reset: AbortSignal): Promise<WorkspaceResult> {
    const steps = withNeededCalls(await this.#record.cellsToReplay(), await this.#record.calls());
    await this.#reset();
    this.#record.note("replay");
    const outcome = await replay(steps, job, (request, timeoutSeconds = this.#node.settings.limits.runtimeSeconds) =>
      this.#send(request, job, reset, { timeoutSeconds, output: "none" }),
    );
    return { ...outcome, kernel: this.#session?.stateId ?? null };
  }

  async #perform(args: WorkspaceArgs, job: Job, reset: AbortSignal): Promise<WorkspaceResult> {
    const { request, resetFirst, timeoutSeconds = this.#node.settings.limits.runtimeSeconds } = args;
    const done = (message: string) => ({ result: { status: "ok", message }, kernel: null });
    if (request.op === "replay") return this.#replay(job, reset);
    if (resetFirst || isReset(request.op)) {
      await this.#reset();
      this.#record.note("reset");
    }
    if (request.op === "reset") return done(`The variables and objects of ${this.name} were cleared. Its files stay.`);
    if (request.op === "delete") {
      await this.#delete();
      return done(`The workspace ${this.name} was deleted, with its files and cells.`);
    }
    const cell = request.op === "execute" && {
      id: job.id,
      code: request.code,
      autoImport: request.autoImport,
      timeoutSeconds,
    };
    using outcome = await this.#send(request, job, reset, {
      timeoutSeconds,
      output: args.stream ? "streamed" : "latest",
      onStart: () => cell && this.#record.start(cell),
    });
    const reply = await resultOf(
      this.#node,
      job,
      { name: this.name, folder: this.#folders.files },
      request.op,
      outcome,
    );
    if (cell) this.#record.end(cell.id, reply, outcome.stop !== undefined);
    if (request.op === "call") this.#record.addCall(request, reply);
    return { ...reply, kernel: this.#session?.stateId ?? null, lost: outcome.death?.message };
  }
}

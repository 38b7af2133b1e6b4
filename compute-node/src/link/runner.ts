// Runs the jobs that the Hub sends, and holds each result until the Hub has it.
import pLimit, { type LimitFunction } from "p-limit";
import { cancelledError, FermiacError, toErrorResult } from "../../../src/protocol/errors.ts";
import type { JobHeader, NodeMessage, Outcome, Progress } from "../../../src/protocol/messages.ts";
import type { ComputeNode, Job, TaskHandler } from "../service.ts";
import { createJournal } from "./journal.ts";
import { isDiskFullError } from "./refusals.ts";

const PROGRESS_EVERY_MS = 250;
/**
 * The most durable jobs that run at once for one user, which bounds their memory. launchers/cores.ts shares the cores
 * among them.
 */
const DURABLE_JOBS_AT_ONCE = 8;
const QUICK_JOB_MS = 1000;

interface HeldJob {
  header: JobHeader;
  abort: AbortController;
  lastTry?: boolean;
  outcome?: Outcome;
}

function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
}

function explainDiskFull(error: unknown): unknown {
  if (!isDiskFullError(error)) return error;
  return new FermiacError(
    "disk_full",
    "The node's disk is full.",
    "Delete files or runs, or ask the operator to free space.",
  );
}

/** `send` drops a message while the node is offline. */
export function createRunner(
  { folders, log }: Pick<ComputeNode, "folders" | "log">,
  handlers: TaskHandler[],
  send: (message: NodeMessage) => Promise<void>,
  onRan: (user: string, seconds: number) => void,
) {
  const journal = createJournal(folders.state("results"));
  const held = new Map<string, HeldJob>(
    journal.read().map((job) => [job.header.id, { ...job, abort: new AbortController() }]),
  );
  const queues = new Map<string, LimitFunction>();
  const lastTries = pLimit(1);
  const running = new Set<Promise<void>>();
  let isStopping = false;

  function progressReporter(id: string): (progress: Progress) => void {
    let latest: Progress | undefined;
    let timer: NodeJS.Timeout | undefined;
    const flush = () => {
      timer = latest && setTimeout(flush, PROGRESS_EVERY_MS).unref();
      if (latest && held.has(id)) void send({ type: "progress", id, progress: latest });
      latest = undefined;
    };
    return (progress) => {
      latest = progress;
      if (!timer) flush();
    };
  }

  /** Resolves at the job's turn, or at once if it is cancelled. The turn lasts until it is disposed of. */
  async function takeTurn({ id, user, signal }: Job, lastTry = false): Promise<Disposable> {
    const own = queues.get(user) ?? pLimit(DURABLE_JOBS_AT_ONCE);
    queues.set(user, own);
    const queue = lastTry ? lastTries : own;
    const [begun, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    void queue(() => {
      begun.resolve();
      return ended.promise;
    });
    await Promise.race([begun.promise, untilAborted(signal)]);
    await send({ type: "started", id });
    return { [Symbol.dispose]: ended.resolve };
  }

  async function perform({ header, abort: { signal }, lastTry }: HeldJob, args: unknown): Promise<Outcome> {
    const { id, kind } = header;
    const job: Job = {
      ...header,
      signal,
      progress: progressReporter(id),
      emit: (event) => send({ type: "event", id, event }),
    };
    try {
      const handler = handlers.find(({ task }) => task.kind === kind);
      if (!handler)
        throw new FermiacError("unsupported", `This node does not run ${kind}.`, "Ask the operator to upgrade it.");
      using _turn = header.durable ? await takeTurn(job, lastTry) : undefined;
      signal.throwIfAborted();
      const started = performance.now();
      const value = await handler.run(args, job).finally(() => onRan(job.user, (performance.now() - started) / 1000));
      return { ok: true, value };
    } catch (error) {
      const cause = signal.aborted && !(error instanceof FermiacError) ? signal.reason : explainDiskFull(error);
      return { ok: false, error: toErrorResult(cause, (err) => log.error({ job: id, kind, err }, "defect")) };
    }
  }

  async function run(job: HeldJob, args: unknown): Promise<void> {
    const { header } = job;
    const started = performance.now();
    const outcome = await perform(job, args);
    // Work that the node's own stop cut short has no result: the Hub sends it again.
    if (isStopping && header.durable) return;
    if (header.durable)
      await journal
        .write({ header, outcome })
        .catch((err) => log.warn({ job: header.id, err }, "result not journalled"));
    job.outcome = outcome;
    void send({ type: "done", id: header.id, outcome });
    const ms = Math.round(performance.now() - started);
    const summary = {
      job: header.id,
      user: header.user,
      tool: header.tool,
      ms,
      outcome: outcome.ok ? "ok" : outcome.error.code,
    };
    log[header.durable || ms > QUICK_JOB_MS ? "info" : "debug"](summary, "job ended");
  }

  return {
    headers: (): JobHeader[] => Array.from(held.values(), ({ header }) => header),

    start(header: JobHeader, args: unknown, lastTry: boolean): void {
      if (held.has(header.id) || isStopping) return;
      const job = { header, abort: new AbortController(), lastTry };
      held.set(header.id, job);
      const work = run(job, args).finally(() => running.delete(work));
      running.add(work);
    },

    cancel: (id: string): void => held.get(id)?.abort.abort(cancelledError()),

    /** Lets go of a result that the Hub has stored, and says whether its job was durable. */
    acknowledge(id: string): boolean {
      const isDurable = held.get(id)?.header.durable ?? false;
      if (isDurable) journal.remove(id);
      held.delete(id);
      return isDurable;
    },

    resendResults(): void {
      for (const [id, { outcome }] of held) if (outcome) void send({ type: "done", id, outcome });
    },

    async stop(): Promise<void> {
      isStopping = true;
      const reason = new FermiacError(
        "node_stopped",
        "The operator stopped the node.",
        "Repeat the call once it is back.",
      );
      for (const { abort } of held.values()) abort.abort(reason);
      await Promise.all(running);
    },
  };
}

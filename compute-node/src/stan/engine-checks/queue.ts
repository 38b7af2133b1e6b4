// Works through this node's runs that wait for their engine check, one at a time, while users leave it room.
// The Hub holds the queue, so a check that a restart cut short is simply handed out again.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type DueCheck,
  nextCheckQuestion,
  type Verdict,
  verdictQuestion,
} from "../../../../src/protocol/engine-checks.ts";
import type { ComputeNode, Service, TaskHandler } from "../../service.ts";
import type { RunJob } from "../engines/types.ts";

/** A check starts once no fit has run for this long, so that a series of fits has the machine to itself. */
const QUIET_MS = Number(process.env.FERMIAC_CHECK_DELAY_MS ?? 2000);
/** A node that is never idle starts one after this many such waits. It still gets only the cores that are spare. */
const MOST_WAITS = 30;

export function createCheckQueue(node: ComputeNode, check: (due: DueCheck, job: RunJob) => Promise<Verdict>) {
  const stopping = new AbortController();
  const { signal } = stopping;
  node.onStop(() => stopping.abort());
  let [fitsRunning, fitsEnded] = [0, 0];
  /** The value of `fitsEnded` when the last wait began. */
  let fitsSeen = -1;
  let isWorking = false;

  async function waitForQuiet(): Promise<void> {
    for (let waits = 0; waits < MOST_WAITS && (fitsRunning > 0 || fitsSeen !== fitsEnded); waits++) {
      fitsSeen = fitsEnded;
      await sleep(QUIET_MS, undefined, { signal, ref: false });
    }
  }

  async function settle(due: DueCheck): Promise<void> {
    const [user, runId] = [due.user, due.run.run_id];
    const verdict = await check(due, { id: `check-${runId}`, user, signal, progress: () => {}, background: true });
    if (verdict.state !== "agreed") node.log.warn({ run: runId, verdict: verdict.state }, "engine check");
    await node.hub.ask(verdictQuestion, { user, runId, verdict }, signal);
  }

  async function work(): Promise<void> {
    for (;;) {
      await waitForQuiet();
      const endedBefore = fitsSeen;
      const due = await node.hub.ask(nextCheckQuestion, null, signal);
      if (!due && endedBefore === fitsEnded) return;
      await (due &&
        settle(due).catch((error) => {
          signal.throwIfAborted();
          node.log.warn({ run: due.run.run_id, code: error?.code }, "An engine check ended with no verdict");
          // The next try waits a moment too.
          fitsSeen = -1;
        }));
    }
  }

  function wake(): void {
    fitsEnded++;
    if (isWorking || !node.settings.stan) return;
    isWorking = true;
    work()
      .catch((err: unknown) => signal.aborted || node.log.warn({ err }, "The engine checks stopped"))
      .finally(() => {
        isWorking = false;
      });
  }

  /** Only a durable job can make a run. */
  function watch(handler: TaskHandler): TaskHandler {
    if (!handler.task.durable) return handler;
    const run: TaskHandler["run"] = (args, job) => {
      fitsRunning++;
      return handler.run(args, job).finally(() => {
        fitsRunning--;
        wake();
      });
    };
    return { task: handler.task, run };
  }

  return {
    /**
     * Wraps the services, so that checks wait for their fits, and the queue is read after each fit and on each
     * connection.
     */
    around: (services: Service[]): Service[] => [
      ...services.map((service) => ({ ...service, handlers: service.handlers.map(watch) })),
      { handlers: [], announce: async () => wake() },
    ],
  };
}

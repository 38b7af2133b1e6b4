// Works through this node's runs that wait for their engine check, one at a time, while users leave it room.
// The Hub holds the queue, so a check that a restart cut short is simply handed out again.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type DueCheck,
  nextCheckQuestion,
  type Verdict,
  verdictQuestion,
} from "../../../../src/protocol/engine-checks.ts";
import type { ComputeNode } from "../../service.ts";
import type { RunJob } from "../engines/types.ts";

/** A check starts once no fit has run for this long, so that a series of fits has the machine to itself. */
const QUIET_MS = Number(process.env.FERMIAC_CHECK_DELAY_MS ?? 2000);
/** A node that has not been quiet for this long waits no more. Its checks still get only the cores that are spare. */
const LONGEST_WAIT_MS = 30 * QUIET_MS;

export type CheckRun = (due: DueCheck, job: RunJob) => Promise<Verdict>;

/** Returns the function that wakes the queue. Call it whenever the Hub may have gained a check for this node. */
export function createCheckQueue(node: ComputeNode, check: CheckRun, hasFits: () => boolean): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  node.onStop(() => stopping.abort());
  const pause = (ms: number) => sleep(ms, undefined, { signal, ref: false });
  let wokenAt = 0;
  let isWorking = false;

  async function settle(due: DueCheck): Promise<void> {
    const [user, runId] = [due.user, due.run.run_id];
    try {
      const verdict = await check(due, { id: `check-${runId}`, user, signal, progress: () => {}, background: true });
      if (verdict.state !== "agreed") node.log.warn({ run: runId, verdict: verdict.state }, "engine check");
      await node.hub.ask(verdictQuestion, { user, runId, verdict }, signal);
    } catch (error) {
      signal.throwIfAborted();
      node.log.warn({ run: runId, code: (error as { code?: string })?.code }, "An engine check ended with no verdict");
      await pause(QUIET_MS);
    }
  }

  async function work(): Promise<void> {
    for (let quietAt = performance.now(); ; ) {
      const now = performance.now();
      const untilQuiet = hasFits() ? QUIET_MS : wokenAt + QUIET_MS - now;
      if (untilQuiet <= 0) quietAt = now;
      else if (now - quietAt < LONGEST_WAIT_MS) {
        await pause(untilQuiet);
        continue;
      }
      const due = await node.hub.ask(nextCheckQuestion, null, signal);
      if (due) await settle(due);
      else if (wokenAt < now) return;
    }
  }

  return () => {
    wokenAt = performance.now();
    if (isWorking || !node.settings.stan) return;
    isWorking = true;
    work()
      .catch((err: unknown) => signal.aborted || node.log.warn({ err }, "The engine checks stopped"))
      .finally(() => {
        isWorking = false;
      });
  };
}

import type { z } from "zod";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { ComputeNode } from "../../service.ts";
import { type StatisticsWorker, startWorker, type WorkerCall } from "./worker.ts";

const IDLE_MS = 10 * 60_000;
/** Importing SciPy takes a core for half a second, which the node's own start needs more. */
const FIRST_SPARE_DELAY_MS = 1000;

export interface DrawFiles {
  user: string;
  /** One Stan CSV for each chain. */
  files: string[];
  signal?: AbortSignal;
}

/** Warm workers. One that has served a user never serves another; a user's concurrent calls each get their own. */
export function createStatisticsWorkers(node: ComputeNode) {
  const idle = new Map<string, { worker: StatisticsWorker; timer: NodeJS.Timeout }>();
  let spare: StatisticsWorker | undefined;
  let stopped = false;

  const spareTimer = setTimeout(() => {
    if (idle.size === 0) spare ??= startWorker(node);
  }, FIRST_SPARE_DELAY_MS).unref();
  node.onStop(() => {
    stopped = true;
    clearTimeout(spareTimer);
    spare?.stop();
    for (const { worker } of idle.values()) worker.stop();
  });

  function take(user: string): StatisticsWorker {
    clearTimeout(spareTimer);
    const own = idle.get(user);
    idle.delete(user);
    clearTimeout(own?.timer);
    if (own?.worker.alive()) return own.worker;
    const worker = spare?.alive() ? spare : startWorker(node);
    spare = undefined;
    return worker;
  }

  function giveBack(user: string, worker: StatisticsWorker): void {
    if (stopped || idle.has(user) || !worker.alive()) {
      worker.stop();
      return;
    }
    const retire = () => {
      idle.delete(user);
      worker.stop();
      if (!stopped) spare ??= startWorker(node);
    };
    idle.set(user, { worker, timer: setTimeout(retire, IDLE_MS).unref() });
  }

  return {
    warm: (user: string): void => giveBack(user, take(user)),

    async call<Value>({ user, ...call }: DrawFiles & WorkerCall, schema: z.ZodType<Value>): Promise<Value> {
      const worker = take(user);
      try {
        const outcome = await worker.call(call);
        if (!outcome.ok) throw FermiacError.from(outcome.error);
        return schema.parse(outcome.value);
      } finally {
        giveBack(user, worker);
      }
    },
  };
}

import { statSync } from "node:fs";
import pLimit, { type LimitFunction } from "p-limit";
import type { z } from "zod";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { ComputeNode } from "../../service.ts";
import { createWarmPool } from "../../warm-pool.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { warmUpDelayMs } from "../warm-up.ts";
import { type StatisticsWorker, startWorker, type WorkerCall } from "./worker.ts";

const IDLE_MS = 10 * 60_000;
/**
 * The delay before the first spare starts. Importing SciPy takes a core for half a second, which the node's own start
 * needs more.
 */
const FIRST_SPARE_DELAY_MS = 1000;
/** A second worker is used once the first has this many more bytes queued, which take about as long as starting one. */
const SHORT_QUEUE_BYTES = 30_000_000;

export interface DrawFiles {
  user: string;
  /** One Stan CSV for each chain. */
  files: string[];
  signal?: AbortSignal;
}

/** One worker, started when first needed, and the calls that wait for it. */
interface Lane {
  queue: LimitFunction;
  queuedBytes: number;
  worker?: StatisticsWorker;
  retirement?: NodeJS.Timeout;
}

const newLane = (): Lane => ({ queue: pLimit(1), queuedBytes: 0 });

/** Warm workers: up to two for each user, so that a small fit need not wait for a large one. None serves two users. */
export function createStatisticsWorkers(
  node: ComputeNode,
  module = "fermiac.statistics.worker",
  firstSpareMs = FIRST_SPARE_DELAY_MS,
) {
  const lanes = new Map<string, [Lane, Lane]>();
  const spares = createWarmPool({
    size: 1,
    start: () => startWorker(node, module),
    isAlive: (worker) => worker.alive(),
    stop: (worker) => worker.stop(),
  });
  const everyLane = () => [...lanes.values()].flat();

  function keepOneWarm(): void {
    if (node.settings.stan && node.settings.warmUp && !everyLane().some(({ worker }) => worker)) spares.fill();
  }
  const firstSpare = setTimeout(keepOneWarm, firstSpareMs + warmUpDelayMs(node.settings)).unref();
  node.onStop(() => {
    clearTimeout(firstSpare);
    void spares.close();
    for (const { worker, retirement } of everyLane()) {
      clearTimeout(retirement);
      worker?.stop();
    }
  });

  function laneFor(user: string): Lane {
    const [first, second] = lanes.get(user) ?? [newLane(), newLane()];
    lanes.set(user, [first, second]);
    return first.queuedBytes <= second.queuedBytes + SHORT_QUEUE_BYTES ? first : second;
  }

  function retireWhenIdle(lane: Lane): void {
    clearTimeout(lane.retirement);
    lane.retirement = setTimeout(() => {
      if (lane.queue.activeCount > 0) return retireWhenIdle(lane);
      lane.worker?.stop();
      lane.worker = undefined;
      keepOneWarm();
    }, IDLE_MS).unref();
  }

  /** Call it only from the lane's queue, so that a lane never starts two workers. */
  async function workerOf(lane: Lane): Promise<StatisticsWorker> {
    if (!lane.worker?.alive()) lane.worker = (await spares.take()) ?? startWorker(node, module);
    retireWhenIdle(lane);
    return lane.worker;
  }

  return {
    warm(user: string): void {
      const lane = laneFor(user);
      void lane.queue(workerOf, lane);
    },

    async call<Value>({ user, ...call }: DrawFiles & WorkerCall, schema: z.ZodType<Value>): Promise<Value> {
      call.signal?.throwIfAborted();
      const bytes = call.files.reduce((sum, path) => sum + statSync(path).size, 0);
      const lane = laneFor(user);
      lane.queuedBytes += bytes;
      const turn = lane.queue(async () => {
        call.signal?.throwIfAborted();
        return (await workerOf(lane)).call(call);
      });
      // A call that is cancelled answers at once, without waiting for its turn.
      const outcome = await unlessAborted(turn, call.signal).finally(() => {
        lane.queuedBytes -= bytes;
      });
      if (!outcome.ok) throw FermiacError.from(outcome.error);
      return schema.parse(outcome.value);
    },
  };
}

export type StatisticsWorkers = ReturnType<typeof createStatisticsWorkers>;

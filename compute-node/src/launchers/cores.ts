// Shares the cores among all chains and builds: one runs on each, and the rest wait or are paused.
import { availableParallelism } from "node:os";

const TICK_MS = 100;
const USAGE_HALF_LIFE_MS = 5000;
/**
 * A job's priority drops one level after this much running time, and again after each further period, which is four
 * times as long as the last. Short jobs so overtake long ones.
 */
const FIRST_LEVEL_MS = 500;
/** Paused processes hold memory, so a user may have only this many started for each core. */
const STARTED_PER_CORE = 4;

export interface CoreJob {
  id: string;
  user: string;
  /** Nobody waits for it, so it gets only a core that no other work wants, and counts against nobody's share. */
  background?: boolean;
}

export interface Claim {
  job: CoreJob;
  signal: AbortSignal;
  /** Goes ahead of the job's other work. */
  urgent?: boolean;
  /** Called when the core is taken away, and when it is given back. */
  pause(paused: boolean): void;
}

interface Entry extends Claim {
  state: "waiting" | "running" | "paused";
  start(): void;
}

export type Cores = ReturnType<typeof createCorePool>;

export const createCores = (coresOf?: (user: string) => number): Cores =>
  createCorePool(availableParallelism(), coresOf);

/** `coresOf` gives the most cores that one user may hold at once. */
export function createCorePool(size: number, coresOf = (_user: string) => size) {
  /** In order of arrival. */
  const entries = new Set<Entry>();
  const workOfJob = new Map<string, number>();
  const usageOfUser = new Map<string, number>();
  let changedAt = 0;
  let accountedAt = performance.now();
  let timer: NodeJS.Timeout | undefined;

  function account(): void {
    const elapsed = performance.now() - accountedAt;
    accountedAt += elapsed;
    for (const [user, usage] of usageOfUser) usageOfUser.set(user, usage * 0.5 ** (elapsed / USAGE_HALF_LIFE_MS));
    for (const { job, state } of entries) {
      if (state !== "running" || job.background) continue;
      workOfJob.set(job.id, (workOfJob.get(job.id) ?? 0) + elapsed);
      usageOfUser.set(job.user, (usageOfUser.get(job.user) ?? 0) + elapsed);
    }
  }

  const level = ({ job }: Entry): number =>
    Math.floor(Math.log2(1 + (3 * (workOfJob.get(job.id) ?? 0)) / FIRST_LEVEL_MS) / 2);

  /** One user's work in order of priority, without the waiting entries that would exceed `STARTED_PER_CORE`. */
  function rank(own: Entry[]): Entry[] {
    let room = STARTED_PER_CORE * size - own.filter(({ state }) => state !== "waiting").length;
    return own
      .sort((a, b) => level(a) - level(b) || Number(b.urgent ?? false) - Number(a.urgent ?? false))
      .filter(({ state }) => state !== "waiting" || room-- > 0);
  }

  const foreground = (): Entry[] => [...entries].filter(({ job }) => !job.background);

  /**
   * The entries that should run now. Users get a core each in turn, starting with the one whose recent usage is lowest.
   */
  function choose(): Set<Entry> {
    const queues = [...Map.groupBy(foreground(), ({ job }) => job.user)]
      .sort(([a], [b]) => (usageOfUser.get(a) ?? 0) - (usageOfUser.get(b) ?? 0))
      .map(([user, own]) => rank(own).slice(0, coresOf(user)));
    const rounds = Array.from({ length: size }, (_, round) => queues.flatMap((queue) => queue[round] ?? []));
    const background = [...entries].filter(({ job }) => job.background).slice(0, 1);
    return new Set([...rounds.flat(), ...background].slice(0, size));
  }

  function rebalance(): void {
    account();
    const chosen = choose();
    for (const entry of entries) {
      if (entry.state !== "running" || chosen.has(entry)) continue;
      entry.state = "paused";
      entry.pause(true);
    }
    for (const entry of chosen) {
      if (entry.state === "waiting") entry.start();
      if (entry.state === "paused") entry.pause(false);
      entry.state = "running";
    }
    clearTimeout(timer);
    if (entries.size > chosen.size) timer = setTimeout(rebalance, TICK_MS);
  }

  function leave(entry: Entry): void {
    account();
    if (!entries.delete(entry)) return;
    if (!entry.job.background) changedAt = performance.now();
    if (entry.state === "paused") entry.pause(false);
    if (!entries.values().some(({ job }) => job.id === entry.job.id)) workOfJob.delete(entry.job.id);
    rebalance();
  }

  return {
    /** Resolves when the work may start. Disposing of the result gives the core up. */
    claim(claim: Claim): Promise<Disposable> {
      return new Promise((resolve, reject) => {
        claim.signal.throwIfAborted();
        const giveUp = () => {
          leave(entry);
          reject(claim.signal.reason);
        };
        const start = () => {
          claim.signal.removeEventListener("abort", giveUp);
          resolve({ [Symbol.dispose]: () => leave(entry) });
        };
        const entry: Entry = { ...claim, state: "waiting", start };
        claim.signal.addEventListener("abort", giveUp, { once: true });
        entries.add(entry);
        if (!claim.job.background) changedAt = performance.now();
        rebalance();
      });
    },

    /** True when a core is free, and no foreground work has started or ended in the last `ms`. */
    isQuiet: (ms: number): boolean => foreground().length < size && performance.now() - changedAt >= ms,
  };
}

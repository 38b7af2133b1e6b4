import * as fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createCorePool } from "../../compute-node/src/launchers/cores.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Plays jobs of equal chains on a pool, 10 ms at a time, and gives the time at which each one ends. */
async function simulate(size, jobs, onStep = () => {}) {
  const pool = createCorePool(size);
  const { signal } = new AbortController();
  const chains = jobs.flatMap((job, id) => Array.from({ length: job.chains }, () => ({ ...job, id, left: job.ms })));
  const ends = [];
  for (let now = 0; chains.some(({ left }) => left > 0); now += 10) {
    for (const chain of chains.filter(({ at }) => at === now)) {
      const pause = (paused) => Object.assign(chain, { paused });
      pool
        .claim({ job: { id: `${chain.id}`, user: chain.user }, signal, pause })
        .then((core) => Object.assign(chain, { core }));
    }
    await vi.advanceTimersByTimeAsync(0);
    const live = chains.filter(({ at, left }) => at <= now && left > 0);
    const running = live.filter(({ core, paused }) => core && !paused);
    onStep({ live, running });
    await vi.advanceTimersByTimeAsync(10);
    for (const chain of running) {
      chain.left -= 10;
      if (chain.left > 0) continue;
      chain.core[Symbol.dispose]();
      ends[chain.id] = now + 10;
    }
  }
  return ends;
}

test("no core is ever shared or left idle, and every job ends", async () => {
  const tens = (max) => fc.integer({ min: 1, max }).map((count) => 10 * count);
  const job = fc.record({
    user: fc.constantFrom("a", "b", "c"),
    chains: fc.integer({ min: 1, max: 6 }),
    at: tens(100),
    ms: tens(60),
  });
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 4 }),
    fc.array(job, { maxLength: 6 }),
    async (size, jobs) => {
      await simulate(size, jobs, ({ live, running }) => expect(running.length).toBe(Math.min(size, live.length)));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ["its own user's", "a", 200],
  ["another user's", "b", 400],
])("a short fit does not wait behind %s long one", async (_, user, within) => {
  const long = { user: "a", chains: 4, at: 0, ms: 5000 };
  const [, end] = await simulate(2, [long, { user, chains: 4, at: 2000, ms: 100 }]);
  expect(end - 2000).toBeLessThanOrEqual(within);
});

test("users get equal shares, however many chains each asks for", async () => {
  const greedy = Array(4).fill({ user: "a", chains: 4, at: 0, ms: 2000 });
  const modest = ["b", "c"].map((user) => ({ user, chains: 1, at: 0, ms: 4000 }));
  const ends = await simulate(2, [...modest, ...greedy]);
  // Two cores among three users give each two thirds of one.
  for (const end of ends.slice(0, 2)) expect(Math.abs(end - 6000)).toBeLessThan(400);
});

test("work that is cancelled while it waits never starts", async () => {
  const pool = createCorePool(1);
  const claim = (signal) => pool.claim({ job: { id: "one", user: "a" }, signal, pause: () => {} });
  const first = await claim(new AbortController().signal);
  const cancel = new AbortController();
  const second = claim(cancel.signal);
  cancel.abort(new Error("cancelled"));
  await expect(second).rejects.toThrow("cancelled");
  first[Symbol.dispose]();
  expect(pool.isQuiet(0)).toBe(true);
});

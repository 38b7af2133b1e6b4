import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createCheckQueue } from "../../compute-node/src/stan/engine-checks/queue.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));
beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const QUIET_MS = Number(process.env.FERMIAC_CHECK_DELAY_MS ?? 2000);
const pass = (waits) => vi.advanceTimersByTimeAsync(waits * QUIET_MS);

function startQueue(runs) {
  const state = { runs, checked: [], hasFits: false };
  const next = () => (runs.length > 0 ? { user: "a", run: { run_id: runs.shift() } } : null);
  const node = {
    settings: { stan: true },
    onStop: () => {},
    hub: { ask: async (_, verdict) => (verdict ? state.checked.push(verdict.runId) : next()) },
  };
  const agree = async () => ({ state: "agreed" });
  return Object.assign(state, { wake: createCheckQueue(node, agree, () => state.hasFits) });
}

test("checks wait for a series of fits, and then all run", async () => {
  const queue = startQueue([1, 2]);
  for (let fit = 0; fit < 10; fit++) {
    queue.wake();
    await pass(0.9);
  }
  expect(queue.checked).toEqual([]);
  await pass(0.2);
  expect(queue.checked).toEqual([1, 2]);
});

test("a node that is never idle waits once, and not before each check", async () => {
  const queue = startQueue([1, 2, 3]);
  queue.hasFits = true;
  queue.wake();
  await pass(29);
  expect(queue.checked).toEqual([]);
  await pass(2);
  expect(queue.checked).toEqual([1, 2, 3]);
});

test("a queue that ran empty starts again when it is woken", async () => {
  const queue = startQueue([]);
  queue.wake();
  await pass(5);
  queue.runs.push(1);
  queue.wake();
  await pass(1.1);
  expect(queue.checked).toEqual([1]);
});

import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { createWarmPool } from "../../compute-node/src/warm-pool.ts";

function poolOf(size, failing = []) {
  const started = [];
  const pool = createWarmPool({
    size,
    start() {
      const item = { id: started.length, alive: true };
      started.push(item);
      if (failing.includes(item.id)) throw new Error("no start");
      return item;
    },
    isAlive: ({ alive }) => alive,
    stop: (item) => Object.assign(item, { alive: false, stopped: true }),
  });
  return { pool, started };
}

test("a pool starts its size once, and passes over spares that failed or died", async () => {
  const { pool, started } = poolOf(3, [0]);
  pool.fill();
  pool.fill();
  await settle();
  expect(started).toHaveLength(3);
  started[1].alive = false;
  expect(await pool.take()).toBe(started[2]);
  expect(started[1].stopped).toBe(true);
  expect(await pool.take()).toBeUndefined();
});

test("closing stops the spares that were not taken, and starts no more", async () => {
  const { pool, started } = poolOf(2);
  pool.fill();
  await settle();
  await pool.take();
  await pool.close();
  pool.fill();
  await settle();
  expect(started.map(({ alive }) => alive)).toEqual([true, false]);
});

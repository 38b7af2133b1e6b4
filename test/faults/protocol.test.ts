// The Hub against a node that sends anything at all.
import { once } from "node:events";
import { rmSync } from "node:fs";
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import WebSocket from "ws";
import { nodeHeaders } from "../../compute-node/src/link/hub-client.ts";
import { HEARTBEAT, PROTOCOL_HEADER } from "../../src/protocol/messages.ts";
import { startWorkerAlone } from "../support/cluster.ts";
import { eventually } from "../support/product.ts";
import { rest, runningJobs } from "./fits.ts";

const profile = { name: "mock", cores: 1, sandboxed: true, python: true, scores: true, launcher: "local", limits: {} };
const model = (seed) => ({ stan_code: "parameters { real x; } model { x ~ std_normal(); }", config: { seed } });

let [worker, headers, socket] = [];
const received = [];
const ofType = (type) => received.filter((message) => message.type === type);

async function connect() {
  socket = new WebSocket(`${worker.url}/node/connect`, { headers });
  socket.on("message", (frame) => String(frame) === HEARTBEAT.pong || received.push(JSON.parse(frame)));
  await once(socket, "open");
  const heartbeat = setInterval(() => socket.send(HEARTBEAT.ping), HEARTBEAT.everyMs);
  socket.on("close", () => clearInterval(heartbeat));
  socket.send(JSON.stringify({ type: "hello", boot: "1", stoppedBoot: null, profile, jobs: [] }));
}

beforeAll(async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  worker = await startWorkerAlone();
  headers = nodeHeaders(await worker.createKey("mock", "node"), "mock");
  await connect();
  await worker.untilNodes(1);
});
afterAll(async () => {
  socket?.terminate();
  await worker?.stop();
  rmSync(worker.stateDir, { recursive: true });
});

test("a node of another protocol version is told both versions", async () => {
  const response = await fetch(`${worker.url}/node/connect`, { headers: { ...headers, [PROTOCOL_HEADER]: "999" } });
  expect(response.status).toBe(409);
  expect((await response.json()).message).toMatch(/Worker speaks protocol \d+ and the node 999/);
});

test("each malformed frame is refused with a reason, and the node stays online", async () => {
  const nearly = fc.record({
    type: fc.constantFrom("hello", "done", "progress", "event"),
    id: fc.jsonValue(),
    jobs: fc.jsonValue(),
  });
  const frames = await fc.sample(fc.oneof(fc.string(), fc.json(), fc.uint8Array(), nearly.map(JSON.stringify)), {
    seed: 9,
    numRuns: 400,
  });
  for (const frame of frames) socket.send(frame);
  await eventually(() => ofType("refused").length === frames.length);
  expect(ofType("refused").every(({ reason }) => reason.startsWith("The message is"))).toBe(true);
  await worker.untilNodes(1);
});

test("a result of the wrong shape ends its job with an error, and records nothing", async () => {
  for (const [seed, value] of (await fc.sample(fc.jsonValue(), { seed: 9, numRuns: 20 })).entries()) {
    const call = rest(worker, "sample", model(seed));
    const { job } = await eventually(() => ofType("job")[seed]);
    socket.send(JSON.stringify({ type: "done", id: job.id, outcome: { ok: true, value } }));
    expect(await call).toMatchObject({ status: "error", code: "internal_error" });
  }
  expect((await rest(worker, "search", { query: "" })).results ?? []).toEqual([]);
});

test("a job larger than a SQLite row is stored, and sent again whole after a restart", async () => {
  const data = { x: Array.from({ length: 180_000 }, (_, index) => Math.sin(index)) };
  received.length = 0;
  rest(worker, "sample", { ...model(0), data }).catch(() => {});
  const first = await eventually(() => ofType("job")[0]);
  expect(JSON.stringify(first).length).toBeGreaterThan(3_000_000);
  await worker.crash();
  await connect();
  expect(await eventually(() => ofType("job")[1])).toEqual(first);
});

test("a user's queue holds 100 jobs", async () => {
  const user = await worker.addUser("eager");
  for (let seed = 0; seed < 100; seed++) rest(user, "sample", model(seed)).catch(() => {});
  await eventually(async () => (await runningJobs(user)).length >= 100);
  expect(await rest(user, "sample", model(100))).toMatchObject({
    code: "too_many_jobs",
    message: expect.stringContaining("100"),
  });
});

test("files are deleted once their links have expired, and runs never are", async () => {
  const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
  const keys = [
    `expiring/${day(10)}/owner/a/old.png`,
    `expiring/${day(7)}/owner/b/linked.png`,
    "users/owner/runs/c/logs.txt",
  ];
  const object = (key, init) => fetch(`${worker.url}/node/object?key=${key}`, { headers, ...init });
  for (const key of keys) await object(key, { method: "PUT", body: "kept" });
  await eventually(async () => (await object(keys[0])).status === 404);
  for (const key of keys.slice(1)) expect(await (await object(key)).text()).toBe("kept");
});

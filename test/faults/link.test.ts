// Faults between a real Worker and a real node. Failing R2 writes holds each fit open for as long as a test needs.
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { faultyLink, startNode, startWorkerAlone } from "../support/cluster.ts";
import { eventually, fermiac } from "../support/product.ts";
import { begin, DATASET, expectOneResult, newFit, rest, resultOf, runningJobs } from "./fits.ts";

let [worker, link, node, nodeKey] = [];
beforeAll(async () => {
  worker = await startWorkerAlone();
  link = await faultyLink(worker.url);
  nodeKey = await worker.createKey("bench", "node");
  node = await startNode(link.url, nodeKey);
});
afterAll(async () => {
  await node?.stop();
  link?.close();
  await worker?.stop();
  for (const { stateDir } of [worker, node]) rmSync(stateDir, { recursive: true });
});

async function untilHeld() {
  const failed = link.failedWrites;
  await eventually(() => link.failedWrites > failed);
}

async function heldFit() {
  link.failWrites = true;
  const fit = newFit();
  const jobId = await begin(worker, "fit_and_evaluate", fit);
  await untilHeld();
  return { fit, jobId };
}

async function killDaemon() {
  const connections = () => node.output().split('"connected"').length;
  const before = connections();
  process.kill(node.daemonPid(), "SIGKILL");
  await eventually(() => connections() > before);
}

const faults = {
  "failed R2 writes": () => {},
  "a dropped socket": () => link.dropSockets(),
  "a Worker restart": () => worker.crash(),
  "kill -9 of the node": killDaemon,
  "more orderly node restarts than a job has tries": async () => {
    for (let restarts = 0; restarts < 3; restarts++) {
      node = await node.restart();
      await untilHeld();
    }
  },
  "Hub hibernation": async () => {
    // Progress is kept only in the Hub's memory, so losing it shows that the Hub slept. No caller may be waiting.
    await worker.crash();
    await worker.untilNodes(1);
    await killDaemon();
    await untilHeld();
    const stage = async () => (await runningJobs(worker))[0].progress.stage;
    await eventually(async () => (await stage()) !== "started");
    // workerd puts it to sleep after 10 s of quiet, and its alarm rings every 15 s. Asking wakes it too.
    await eventually(async () => (await sleep(26_000).then(stage)) === "started");
  },
};

test.each(Object.keys(faults))("a fit ends with exactly one result through %s", async (name) => {
  const { fit, jobId } = await heldFit();
  await faults[name]();
  link.failWrites = false;
  await expectOneResult(worker, jobId, fit);
});

test("a result that the Hub never heard outlives the node, and is not computed again", async () => {
  const { fit, jobId } = await heldFit();
  const journal = join(node.stateDir, "node/results");
  Object.assign(link, { mute: true, failWrites: false });
  await eventually(() => readdirSync(journal).some((name) => name.endsWith(".json")));
  Object.assign(link, { refuse: true, failWrites: true });
  process.kill(node.daemonPid(), "SIGKILL");
  await worker.untilNodes(0);
  Object.assign(link, { mute: false, refuse: false });
  await expectOneResult(worker, jobId, fit);
  await eventually(() => readdirSync(journal).length === 0);
  link.failWrites = false;
});

test("a job that keeps killing its node stops after three tries, and takes no other with it", async () => {
  const [{ jobId }, bystander] = [await heldFit(), await heldFit()];
  for (let deaths = 1; deaths <= 3; deaths++) {
    await killDaemon();
    if (deaths < 3) await untilHeld();
  }
  link.failWrites = false;
  expect(await resultOf(worker, jobId)).toMatchObject({ code: "node_killed" });
  await expectOneResult(worker, bystander.jobId, bystander.fit);
});

test("a repeated Stan call joins the first, and another user's does not", async () => {
  const { fit, jobId } = await heldFit();
  const other = await worker.addUser("other");
  const joined = Promise.withResolvers();
  const calls = [
    worker.call("fit_and_evaluate", fit, { onprogress: joined.resolve }),
    rest(other, "fit_and_evaluate", fit),
  ];
  await joined.promise;
  await eventually(async () => (await runningJobs(other)).length === 1);
  expect(await runningJobs(worker)).toHaveLength(1);
  expect(await rest(other, "wait_job", { job_id: jobId })).toMatchObject({ code: "unknown_job" });
  expect(await rest(other, "cancel_job", { job_id: jobId })).toMatchObject({ code: "unknown_job" });
  link.failWrites = false;
  const [repeated, others] = await Promise.all(calls);
  expect(repeated.run_id).toBe((await expectOneResult(worker, jobId, fit)).run_id);
  expect(others.run_id).not.toBe(repeated.run_id);
});

test("Python runs once through a Worker restart, and is not run again after its node dies", async () => {
  const code = `import os, time
open('runs.txt', 'a').write('x')
kept = 5
while not os.path.exists('go'): time.sleep(0.02)
os.remove('go'); print('ended')`;
  const file = (name) => join(node.stateDir, "node/users/owner/workspaces/default", name);
  const untilRuns = (count) => eventually(() => statSync(file("runs.txt"), { throwIfNoEntry: false })?.size === count);
  const first = await begin(worker, "execute_python", { code });
  await untilRuns(1);
  await worker.crash();
  await worker.untilNodes(1);
  writeFileSync(file("go"), "");
  expect(await resultOf(worker, first)).toMatchObject({ stdout: "ended\n" });

  const second = await begin(worker, "execute_python", { code });
  await untilRuns(2);
  await killDaemon();
  expect(await resultOf(worker, second)).toMatchObject({ status: "error", state_lost: true });
  const after = await rest(worker, "execute_python", { code: "print(open('runs.txt').read(), 'kept' in dir())" });
  expect(after.stdout).toBe("xx False\n");
});

test("with no node online, calls say so at once and what is stored can be read", async () => {
  const run = await rest(worker, "fit_and_evaluate", newFit());
  const { jobId } = await heldFit();
  link.refuse = true;
  link.dropSockets();
  await worker.untilNodes(0);
  expect(await rest(worker, "fit_and_evaluate", newFit())).toMatchObject({ code: "no_node" });
  expect(await rest(worker, "execute_python", { code: "1" })).toMatchObject({ code: "no_node" });
  expect(await rest(worker, "get_run", { run_id: run.run_id })).toMatchObject({ nlpd: run.nlpd });
  expect((await rest(worker, "get_run_history", { dataset: DATASET })).n_entries).toBeGreaterThan(0);
  expect((await rest(worker, "get_data_summary", { dataset: DATASET })).n_train).toBeGreaterThan(0);
  expect((await worker.fetch(`/train/${DATASET}`)).status).toBe(200);

  expect(await rest(worker, "cancel_job", { job_id: jobId })).toMatchObject({ cancelled: true });
  Object.assign(link, { refuse: false, failWrites: false });
  await worker.untilNodes(1);
  expect(await resultOf(worker, jobId)).toMatchObject({ code: "cancelled" });
});

test("a node is turned away for a user's key, and when its own is revoked", async () => {
  const stateDir = join(worker.stateDir, "second-node");
  const refused = await fermiac(["node", "--url", worker.url, "--token", worker.key, "--state-dir", stateDir]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("not a valid node key") });

  await fermiac(["key", "revoke", nodeKey.split("_")[1], "--state-dir", worker.stateDir]);
  await eventually(() => node.child.exitCode === 1);
  await worker.untilNodes(0);
});

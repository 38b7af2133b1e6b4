// Several nodes on one Worker.
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SECRETS, startLoneWorker } from "../access/lone-worker.ts";
import { faultyLink, startNode } from "../support/cluster.ts";
import { commandOf, connectAs, eventually, temporaryFolder } from "../support/product.ts";
import { begin, ENDLESS, newFit, rest, resultOf } from "./fits.ts";

let [worker, link, holder, helper] = [];
const empty = temporaryFolder();
const countNodes = async () => (await (await worker.fetch("/health")).json()).nodes;
const untilNodes = (count) => eventually(async () => (await countNodes()) === count);

beforeAll(async () => {
  const lone = await startLoneWorker();
  worker = { ...lone, ...connectAs(lone.url, SECRETS.OWNER_KEY) };
  link = await faultyLink(worker.url);
  const { key } = await worker.createKey("rack", "node");
  helper = await startNode(link.url, key, { args: ["--datasets-dir", empty] });
  await rest(worker, "execute_python", { code: "home = 'helper'" });
  holder = await startNode(worker.url, key);
});
afterAll(async () => {
  await Promise.all([holder?.stop(), helper?.stop()]);
  link?.close();
  await worker?.stop();
  for (const folder of [empty, holder.stateDir, helper.stateDir]) rmSync(folder, { recursive: true });
});

test("a score goes to the node with the test rows, and its run loads in a workspace on the other", async () => {
  const run = await rest(worker, "fit_and_evaluate", newFit());
  expect(run.samples_path).toContain(holder.stateDir);
  const code = `print(home, float(load_run("${run.run_id}").posterior["b"].mean()))`;
  const [home, mean] = (await rest(worker, "execute_python", { code })).stdout.split(" ");
  expect(home).toBe("helper");
  expect(Number(mean)).toBeCloseTo(run.param_summary.b.mean, 2);
});

test("fits go where there is room, and a cancel leaves no process", async () => {
  const isSampling = (pid) => /State:\s+R/.test(commandOf(pid, "status"));
  const samplers = (node) => node.processes().filter(({ pid, command }) => !/\.ts\b/.test(command) && isSampling(pid));
  const jobs = [];
  for (const seed of [1, 2])
    jobs.push(await begin(worker, "sample", { ...ENDLESS, config: { ...ENDLESS.config, seed } }));
  const stages = async () => (await rest(worker, "list_jobs")).jobs.slice(0, 2).map(({ progress }) => progress.stage);
  await eventually(async () => (await stages()).every((stage) => /warm|sampl/.test(stage)));
  await eventually(() => [holder, helper].every((node) => samplers(node).length > 0));
  for (const job_id of jobs) expect(await rest(worker, "cancel_job", { job_id })).toMatchObject({ cancelled: true });
  await eventually(() => [holder, helper].every((node) => samplers(node).length === 0));
});

test("a silent node counts as offline within 45 s, and its fit ends once, on another", async () => {
  const { dataset, stan_code } = newFit();
  link.failWrites = true;
  await holder.stop();
  await untilNodes(1);
  const jobId = await begin(worker, "sample", { dataset, stan_code });
  await eventually(() => link.failedWrites > 0);

  Object.assign(link, { mute: true, refuse: true });
  expect(await countNodes()).toBe(1);
  await worker.advance(45);
  expect(await countNodes()).toBe(0);
  holder = await holder.restart();
  // The time for which a job waits for its node to return.
  await worker.advance(30);
  expect(await rest(worker, "execute_python", { code: "home" })).toMatchObject({ code: "no_node" });
  const result = await resultOf(worker, jobId);
  expect(result.samples_path).toContain(holder.stateDir);

  Object.assign(link, { mute: false, refuse: false, failWrites: false });
  link.dropSockets();
  await untilNodes(2);
  expect(await rest(worker, "execute_python", { code: "home" })).toMatchObject({ result: "'helper'" });
  expect((await resultOf(worker, jobId)).run_id).toBe(result.run_id);
});

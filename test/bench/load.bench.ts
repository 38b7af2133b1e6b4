// Many users, faults and calls, all on loopback and bounded.
import { globSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { signalProcess } from "../../compute-node/src/sandbox/process-tree.ts";
import { DATASET, newFit, rest } from "../faults/fits.ts";
import { faultyLink, startNode, startWorkerAlone } from "../support/cluster.ts";
import { eventually, startProduct } from "../support/product.ts";
import { memoryOf, quantile, race, time } from "./harness.ts";

const range = (length) => Array.from({ length }, (_, index) => index);

/** Sees one fit through as a careful client would: after a break it looks for the result before it calls again. */
async function seeThrough(user, fit) {
  const isRecorded = async () =>
    (await rest(user, "get_run_history", { dataset: DATASET })).entries.some(({ notes }) => notes === fit.notes);
  for (;;) {
    try {
      const { job_id } = (await rest(user, "list_jobs")).jobs.find(({ status }) => status === "running") ?? {};
      if (!job_id && (await isRecorded())) return;
      await (job_id ? rest(user, "wait_job", { job_id }) : rest(user, "fit_and_evaluate", fit));
    } catch {
      // The Worker is restarting.
    }
    await sleep(50);
  }
}

async function fitsUnderFaults(bench) {
  const worker = await startWorkerAlone();
  const link = await faultyLink(worker.url);
  const key = await worker.createKey("load", "node");
  const nodes = await Promise.all(range(2).map(() => startNode(link.url, key)));
  const users = await Promise.all(range(10).map((index) => worker.addUser(`user${index}`)));
  const faults = [
    () => link.dropSockets(),
    () => worker.crash(),
    async () => {
      link.failWrites = true;
      await sleep(300);
      link.failWrites = false;
    },
    ...nodes.map((node) => async () => signalProcess(await eventually(node.daemonPid), "SIGKILL")),
  ];
  const plan = await fc.sample(fc.noBias(fc.constantFrom(...faults)), { seed: 7, numRuns: 50 });
  let finished = 0;
  const fitAll = async (user) => {
    const fits = range(20).map(newFit);
    for (const fit of fits) await seeThrough(user, fit).then(() => finished++);
    return fits;
  };
  const injectAll = async () => {
    for (const [index, fault] of plan.entries()) await eventually(() => finished >= index * 3.8).then(fault);
  };
  const started = performance.now();
  const [, ...fits] = await Promise.all([injectAll(), ...users.map(fitAll)]);
  const detail = `${((performance.now() - started) / 1000).toFixed(0)} s in all`;

  let [lost, doubled] = [0, 0];
  const errors = [];
  for (const [index, user] of users.entries()) {
    const { entries } = await rest(user, "get_run_history", { dataset: DATASET });
    const counts = fits[index].map((fit) => entries.filter(({ notes }) => notes === fit.notes).length);
    lost += counts.filter((count) => count === 0).length;
    doubled += counts.filter((count) => count > 1).length;
    errors.push(...entries.flatMap(({ error }) => error?.code ?? []));
  }
  bench.report("200 fits, 10 users, 2 nodes, 50 faults: lost or doubled", lost + doubled, "fits", {
    atMost: 0,
    detail,
  });
  bench.report("  ended with an error in place of a score", errors.length, "fits", { detail: errors.join() });
  await Promise.all(nodes.map((node) => node.stop()));
  link.close();
  await worker.stop();
  for (const { stateDir } of [worker, ...nodes]) rmSync(stateDir, { recursive: true });
}

/** A bare MCP call on a connection of its own. The official client would take much of the two cores. */
function lightClient(url, key) {
  const headers = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const options = { method: "POST", agent: new Agent({ keepAlive: true, maxSockets: 1 }), headers };
  const params = { name: "execute_python", arguments: { code: "6 * 7" } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  return async () => {
    const response = await new Promise((resolve, reject) =>
      request(`${url}/mcp`, options, resolve).on("error", reject).end(body),
    );
    return (await response.toArray()).join("").includes('"result":"42"');
  };
}

async function steadyCalls(bench, product) {
  const keys = await Promise.all(range(8).map((index) => product.createKey(`caller${index}`)));
  const clients = range(32).map((index) => lightClient(product.url, keys[index % keys.length]));
  const flatOut = (count) =>
    Promise.all(
      clients.map(async (call) => {
        for (let done = 0; done < count / clients.length; done++) await call();
      }),
    );
  await flatOut(5000);

  const latencies = [];
  let errors = 0;
  const began = performance.now();
  await Promise.all(
    clients.map(async (call, index) => {
      // Latency counts from when a call was due, so a stall cannot hide the calls that it held back.
      for (let due = began + index * 2; due < began + 60_000; due += 64) {
        await sleep(Math.max(0, due - performance.now()));
        if (!(await call().catch(() => false))) errors += 1;
        latencies.push(performance.now() - due);
      }
    }),
  );
  bench.report("500 calls a second for a minute, 32 clients: errors", errors, "calls", {
    atMost: 0,
    detail: `of ${latencies.length}`,
  });
  bench.report("  p99", quantile(latencies, 0.99), "ms", {
    atMost: 150,
    detail: `median ${quantile(latencies, 0.5).toFixed(1)} ms`,
  });

  const pids = { daemon: product.daemonPid(), workerd: product.workerdPid() };
  const before = Object.values(pids).map((pid) => memoryOf(pid));
  bench.report("100,000 further calls, as fast as they go", 1e8 / (await time(() => flatOut(100_000))), "a second");
  for (const [index, [name, pid]] of Object.entries(pids).entries()) {
    bench.report(`  growth of ${name}`, memoryOf(pid) - before[index], "MB", {
      atMost: 50,
      detail: `from ${before[index].toFixed(0)} MB`,
    });
  }
}

/** A product whose Hub holds `count` runs, evaluations and jobs: copies of one real fit, made in its SQLite file. */
async function productHolding(count) {
  const product = await startProduct();
  await rest(product, "fit_and_evaluate", newFit());
  return product.restart(() => {
    const [file] = globSync(join(product.stateDir, "worker/**/*-Hub/*.sqlite")).filter(
      (path) => !path.includes("metadata"),
    );
    using database = new DatabaseSync(file);
    const copies = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
    const kept = database
      .prepare("SELECT name FROM pragma_table_info('runs') WHERE name NOT IN ('serial', 'id')")
      .all()
      .map(({ name }) => name);
    database.exec(`
      ${copies} INSERT INTO runs (id, ${kept}) SELECT printf('%012x', i), ${kept} FROM runs, n;
      ${copies} INSERT INTO evaluations SELECT user, dataset, i, entry FROM evaluations, n;
      ${copies} INSERT INTO jobs SELECT 'job_' || i, user, created_at - i, ended_at, record FROM jobs, n;
      UPDATE evaluation_counts SET entries = ${count}`);
  });
}

async function longHistories(bench) {
  const [few, many] = [await productHolding(100), await productHolding(100_000)];
  for (const [tool, args] of [
    ["get_run_history", { dataset: DATASET }],
    ["list_jobs", {}],
  ]) {
    const ms = await race(
      { few: () => rest(few, tool, args), many: () => rest(many, tool, args) },
      { rounds: 200, warmUp: 20 },
    );
    const detail = `${ms.many.toFixed(2)} ms against ${ms.few.toFixed(2)} ms`;
    bench.report(`${tool} at 100,000 stored runs, against 100`, ms.many / ms.few, "x", { atMost: 1.2, detail });
  }
  await Promise.all([few.stop(), many.stop()]);
}

export default async function (bench) {
  await longHistories(bench);
  await fitsUnderFaults(bench);
  const product = await startProduct();
  await steadyCalls(bench, product);
  await product.stop();
}

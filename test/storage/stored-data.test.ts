import { execFile } from "node:child_process";
import { globSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { signalProcess } from "../../compute-node/src/sandbox/process-tree.ts";
import { begin, DATASET, ENDLESS, newFit, resultOf } from "../faults/fits.ts";
import { eventually, fermiac, startProduct, temporaryFolder } from "../support/product.ts";

let product = null;
beforeAll(async () => {
  product = await startProduct();
});
afterAll(() => product?.stop());

const MEAN = `data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }
  generated quantities { array[N] real y_rep = normal_rng(rep_vector(mu, N), 1); }`;

function keysInR2(user) {
  const [path] = globSync(join(product.stateDir, "worker/r2/miniflare-R2BucketObject/[0-9a-f]*.sqlite"));
  using database = new DatabaseSync(path, { readOnly: true, timeout: 60_000 });
  const rows = database.prepare("SELECT key FROM _mf_objects WHERE key LIKE ?").all(`%/${user}/%`);
  return rows.map(({ key }) => key);
}

const linksOn = async (url) =>
  Array.from((await (await fetch(url)).text()).matchAll(/href="(http[^"]+)"/g), ([, link]) => link);
const expiryOf = (url) => atob(new URL(url).pathname.split("/")[2].slice(0, 8));

test("a link opens what it named, and nothing reached through it outlasts it", async () => {
  const user = await product.addUser("linker");
  const first = await user.call("fit_and_evaluate", newFit());
  const { history_url } = await user.call("get_run_history", { dataset: DATASET });
  await sleep(1000);
  await user.call("fit_and_evaluate", newFit());

  const downloads = await linksOn(first.report_url);
  expect(downloads.length).toBeGreaterThan(2);
  expect(downloads.filter((link) => !/\/(files|archives)\//.test(link))).toEqual([]);
  expect(new Set(downloads.map(expiryOf))).toEqual(new Set([expiryOf(first.report_url)]));

  const reports = await linksOn(history_url);
  expect(reports).toHaveLength(1);
  expect(await (await fetch(reports[0])).text()).toContain(first.run_id);
  expect(new Set([...reports, ...(await linksOn(reports[0]))].map(expiryOf))).toEqual(new Set([expiryOf(history_url)]));
});

test("when the best run is deleted, the best is the best that remains", async () => {
  const user = await product.addUser("pruner");
  const runs = await Promise.all([newFit(), newFit()].map((fit) => user.call("fit_and_evaluate", fit)));
  for (const { run_id, nlpd } of runs.toSorted((a, b) => a.nlpd - b.nlpd)) {
    const history = await user.call("get_run_history", { dataset: DATASET });
    expect(history).toMatchObject({ n_entries: 2, best_run_id: run_id, best_nlpd: nlpd });
    await user.call("delete_data", { run_id });
  }
  expect(await user.call("get_run_history", { dataset: DATASET })).toMatchObject({ n_entries: 2, best_run_id: null });
});

test("a job that reads a run ends with unknown_run when the run is deleted", async () => {
  const user = await product.addUser("racer");
  const { run_id } = await user.call("fit_and_evaluate", newFit());
  process.kill(product.daemonPid(), "SIGSTOP");
  const job = await begin(user, "predict", { run_id, data: { x_test: [1] } });
  const deleting = user.call("delete_data", { run_id });
  const result = await resultOf(user, job).finally(() => process.kill(product.daemonPid(), "SIGCONT"));
  expect(result).toMatchObject({ code: "unknown_run" });
  expect(await deleting).toMatchObject({ deleted: run_id });
});

test("a command on a copy of a running instance's folder changes only the copy", async () => {
  await product.call("upload_dataset", { name: "kept", csv: "y\n1\n2\n" });
  const { run_id } = await product.call("sample", { stan_code: MEAN, dataset: "_uploaded/kept" });
  const copy = join(temporaryFolder(), "copy");
  onTestFinished(() => rmSync(join(copy, ".."), { recursive: true }));
  // Otherwise files come and go while they are being copied.
  const processes = product.processes();
  for (const { pid } of processes) signalProcess(pid, "SIGSTOP");
  await promisify(execFile)("cp", ["-a", product.stateDir, copy]).finally(() => {
    for (const { pid } of processes) signalProcess(pid, "SIGCONT");
  });
  const call = async (tool, args) =>
    JSON.parse((await fermiac(["call", tool, JSON.stringify(args), "--state-dir", copy])).stdout);

  expect(await call("delete_data", { dataset: "_uploaded/kept" })).toMatchObject({ status: "ok" });
  expect((await product.call("list_datasets")).uploaded).toEqual(["_uploaded/kept"]);
  expect((await call("get_run", { run_id })).samples_path).toBe(join(copy, "results/_runs", run_id));
});

test("deleting leaves nothing in R2, not even of a try that a stop cut short", async () => {
  let user = await product.addUser("leaver");
  await user.call("upload_dataset", { name: "mine", csv: "y\n1.5\n2\n0.5\n" });
  const { run_id } = await user.call("sample", { stan_code: MEAN, dataset: "_uploaded/mine" });
  const { plot_url } = await user.call("check_predictions", { run_id });
  const before = keysInR2("leaver").length;
  const job_id = await begin(user, "sample", ENDLESS);
  await eventually(() => keysInR2("leaver").length > before);

  product = await product.restart();
  user = await product.addUser("leaver");
  await user.call("cancel_job", { job_id });
  await resultOf(user, job_id);
  await user.call("delete_data", { run_id });
  await user.call("delete_data", { dataset: "_uploaded/mine" });
  expect((await fetch(plot_url)).status).toBe(404);
  expect(keysInR2("leaver")).toEqual([]);
});

test("fits of one dataset share its bound data, which goes with the last of them", async () => {
  const user = await product.addUser("sharer");
  const csv = `y\n${Array.from({ length: 5000 }, (_, row) => Math.sin(row)).join("\n")}`;
  const { dataset } = await user.call("upload_dataset", { name: "waves", csv });
  const stan_code = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }";
  const fit = (seed) => user.call("sample", { stan_code, dataset, config: { seed, chains: 1, iter_sampling: 50 } });
  const [first, second] = [await fit(1), await fit(2)];
  const dataKeys = () => keysInR2("sharer").filter((key) => key.endsWith("/data.json"));
  const dataFile = ({ samples_path }) => join(samples_path, "data.json");
  expect(dataKeys()).toHaveLength(1);
  expect(statSync(dataFile(second)).ino).toBe(statSync(dataFile(first)).ino);

  await user.call("delete_data", { run_id: first.run_id });
  const data = readFileSync(dataFile(second), "utf8");
  const zip = await (await fetch(second.samples_url)).text();
  expect([zip.includes(`${second.run_id}/data.json`), zip.includes(data)]).toEqual([true, true]);
  const { files } = await (await user.fetch(`/v1/runs/${second.run_id}/bundle`)).json();
  expect(await (await fetch(files.find(({ path }) => path === "data.json").url)).text()).toBe(data);
  rmSync(second.samples_path, { recursive: true });
  await user.call("get_run", { run_id: second.run_id, variables: ["mu"] });
  expect(readFileSync(dataFile(second), "utf8")).toBe(data);

  await user.call("delete_data", { run_id: second.run_id });
  expect(dataKeys()).toEqual([]);
});

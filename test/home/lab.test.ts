// Sharing, limits and backups, on one real instance.
import { existsSync, globSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { removeUnusedBlobs } from "../../cli/local/worker-storage.ts";
import { DATASET } from "../faults/fits.ts";
import { stage } from "../stan/fixtures.ts";
import { connectAs, eventually, fermiac, startProduct, temporaryFolder } from "../support/product.ts";
import { copyRun } from "./many-runs.ts";
import { signIn } from "./session.ts";

const MEAN = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }";
const CSV = "y\n1.5\n2\n0.5\n";
const MB = 1024 * 1024;

let product = null;
beforeAll(async () => {
  product = await startProduct();
});
afterAll(() => product?.stop());

const admin = async (path, init) =>
  (await connectAs(product.url, product.adminKey).fetch(`/admin${path}`, init)).json();
const limit = (user, limits) => admin(`/limits/${user}`, { method: "PATCH", body: JSON.stringify(limits) });
const usageOf = async (name) => (await admin("/usage")).users.find(({ user }) => user === name);
const python = (user, code, more) => user.call("execute_python", { code, ...more });

describe("sharing", () => {
  test("lets named users read an upload until it is taken back, and leaves them their runs", async () => {
    const [ada, bob, eve] = await Promise.all(["ada", "bob", "eve"].map(product.addUser));
    const [own, shared] = ["_uploaded/trial", "_shared/ada/trial"];
    await ada.call("upload_dataset", { name: "trial", csv: CSV });
    const unshared = await bob.call("get_data_summary", { dataset: shared });
    const share = (users) => ada.call("share_dataset", { dataset: own, users });
    expect({ ...(await share(["nobody"])), users: ["bob"] }).toEqual(await share(["bob"]));

    expect((await bob.call("list_datasets")).datasets).toContain(shared);
    expect((await python(bob, `load_dataset("${shared}").y.sum().item()`)).result).toBe("4.0");
    const { run_id } = await bob.call("sample", { stan_code: MEAN, dataset: shared });
    expect(await eve.call("get_data_summary", { dataset: shared })).toEqual(unshared);
    expect(await bob.call("delete_data", { dataset: shared })).toMatchObject({ code: "forbidden" });
    expect(await bob.call("share_dataset", { dataset: shared, users: ["eve"] })).toMatchObject({ code: "forbidden" });
    expect((await ada.call("list_runs")).runs).toEqual([]);

    await share([]);
    expect(await bob.call("get_data_summary", { dataset: shared })).toEqual(unshared);
    await share(["bob"]);
    expect(await ada.call("delete_data", { dataset: own })).toEqual({ status: "ok", deleted: own });
    await ada.call("upload_dataset", { name: "trial", csv: "y\n9\n8\n" });
    expect(await bob.call("get_data_summary", { dataset: shared })).toEqual(unshared);

    const { files } = await (await bob.fetch(`/v1/runs/${run_id}/bundle`)).json();
    const rows = files.find(({ path }) => path === "train.csv").url;
    expect(await (await fetch(rows)).text()).toBe(CSV);
    await bob.call("delete_data", { run_id });
    expect((await fetch(rows)).status).toBe(404);
  });

  test("with a name that nobody has does not reach whoever gets that name", async () => {
    await product.call("upload_dataset", { name: "private", csv: CSV });
    const share = () => product.call("share_dataset", { dataset: "_uploaded/private", users: ["Newcomer"] });
    const canRead = async (user) => (await user.call("list_datasets")).datasets.includes("_shared/owner/private");
    await share();
    expect(await canRead(await product.addUser("newcomer"))).toBe(false);
    await share();
    expect(await canRead(await product.addUser("newcomer"))).toBe(true);
  });

  test("gives no way to the test rows of a staged upload", async () => {
    const reader = await product.addUser("reader");
    const rows = [{ y: 1.5 }, { y: 2.5 }];
    stage(join(product.stateDir, "datasets"), "../_uploaded/sealed", {
      train: rows,
      test: [{ y: 777.25 }],
      notes: "response_col: y",
    });
    await eventually(async () => (await product.call("get_data_summary", { dataset: "_uploaded/sealed" })).n_test);
    await product.call("share_dataset", { dataset: "_uploaded/sealed", users: ["reader"] });
    const summary = await reader.call("get_data_summary", { dataset: "_shared/owner/sealed" });
    expect(summary).toMatchObject({ n_train: 2, has_test: false, n_test: 0 });
  });
});

describe("a user's limit", () => {
  test("on storage refuses whatever adds, and lets them read and delete", async () => {
    const user = await product.addUser("hoarder");
    await user.call("upload_dataset", { name: "kept", csv: CSV });
    const fit = { stan_code: MEAN, dataset: "_uploaded/kept" };
    const { run_id } = await user.call("sample", fit);
    const { run_bytes, upload_bytes, runs } = await usageOf("hoarder");
    expect([run_bytes > 100_000, upload_bytes, runs]).toEqual([true, CSV.length, 1]);

    const { stdout } = await product.cli(["limit", "hoarder", "--storage", "100KB"]);
    expect(stdout).toMatch(/hoarder .* 100 KB +none +none/);
    for (const [tool, args] of [
      ["sample", fit],
      ["upload_dataset", { name: "more", csv: CSV }],
      ["upload_file", { path: "a.txt", text: "a" }],
    ])
      expect(await user.call(tool, args), tool).toMatchObject({ code: "storage_limit" });
    expect(JSON.stringify(await python(user, "save_dataset('saved', pd.DataFrame({'y': [1, 2]}))"))).toContain(
      "storage limit",
    );
    expect(await user.call("get_run", { run_id })).toMatchObject({ status: "ok" });

    await user.call("delete_data", { run_id });
    expect(await user.call("upload_dataset", { name: "more", csv: CSV })).toMatchObject({ status: "ok" });
    const tooLong = { name: "long", csv: `y\n${"1.5\n".repeat(30_000)}` };
    expect(await user.call("upload_dataset", tooLong)).toMatchObject({ code: "storage_limit" });
    expect((await usageOf("hoarder")).upload_bytes).toBe(2 * CSV.length);
    const writing = "import time\nfor i in range(7000): open(f'{i}.bin', 'wb').write(bytes(50_000)); time.sleep(0.1)";
    expect(await python(user, writing)).toMatchObject({ code: "storage_limit" });
    await eventually(async () => (await usageOf("hoarder")).workspace_bytes > 100_000);
    expect((await usageOf("hoarder")).compute_seconds).toBeGreaterThan(0);
  });

  test.runIf(process.platform === "linux")("on memory and cores holds for their workspaces together", async () => {
    const user = await product.addUser("greedy");
    await limit("greedy", { memory_bytes: 600 * MB, cores: 1 });
    const hold = (megabytes) => `import time; held = b"x" * ${megabytes * MB}; time.sleep(0.5)`;
    expect(await python(user, hold(200), { workspace: "first" })).toMatchObject({ status: "ok" });
    const second = await python(user, `${hold(400)}; time.sleep(700)`, { workspace: "second" });
    expect(second).toMatchObject({ code: "memory_limit", message: expect.stringContaining("600 MB") });

    const cpus = async (code = "") =>
      Number((await python(user, `import os\n${code}\nlen(os.sched_getaffinity(0))`, { workspace: "first" })).result);
    await cpus("os.sched_setaffinity(0, range(os.cpu_count()))");
    await eventually(async () => (await cpus()) === 1);
    expect((await limit("greedy", { cores: null })).limits).toEqual({
      storage_bytes: null,
      memory_bytes: 600 * MB,
      cores: null,
    });
    await eventually(async () => (await cpus()) === availableParallelism());
  });

  test("is refused for an unknown user, or when it is no limit", async () => {
    expect(await limit("ownr", { cores: 1 })).toMatchObject({ message: expect.stringContaining("Did you mean owner") });
    expect(await limit("owner", { cores: 0 })).toMatchObject({ code: "invalid_arguments" });
    expect((await product.cli(["usage"])).stdout).toMatch(/^USER .*\n(.*\n)*owner .*\n(.*\n)*node_\w+ .* online/);
  });
});

test("list_runs gives the newest first, by dataset and by words", async () => {
  const user = await product.addUser("lister");
  const made = [];
  for (const notes of ["First try", "second TRY", "another"])
    made.unshift(
      (
        await user.call("fit_and_evaluate", {
          stan_code: readFileSync("examples/models/regression.stan", "utf8"),
          dataset: DATASET,
          notes,
        })
      ).run_id,
    );
  const ids = async (args) => (await user.call("list_runs", args)).runs.map(({ run_id }) => run_id);
  expect(await ids({ dataset: DATASET })).toEqual(made);
  expect(await ids({ query: "try Regression" })).toEqual(made.slice(1));
  expect(await user.call("list_runs", { dataset: "typo" })).toMatchObject({ code: "unknown_dataset" });
});

test("a backup taken during uploads and deletes restores whole, and only into an empty folder", async () => {
  const user = await product.addUser("keeper");
  await python(user, "import os; open('notes.txt', 'w').write('kept'); os.symlink('/etc', 'outside')");
  await user.call("upload_dataset", { name: "base", csv: CSV });
  const run = await user.call("sample", { stan_code: MEAN, dataset: "_uploaded/base" });
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [file, stateDir] = [join(folder, "lab.tar.gz"), join(folder, "restored")];

  let isDone = false;
  const backingUp = product.cli(["backup", file]).finally(() => {
    isDone = true;
  });
  for (let turn = 0; !isDone; turn++) {
    await user.call("upload_dataset", { name: `churn${turn % 3}`, csv: `y\n${turn}\n1\n` });
    if (turn % 2) await user.call("delete_data", { dataset: `_uploaded/churn${(turn + 1) % 3}` });
  }
  expect(await backingUp).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);

  expect((await product.cli(["restore", file])).stderr).toContain("already runs");
  writeFileSync(join(folder, "cut.tar.gz"), readFileSync(file).subarray(0, 20_000));
  const restore = (name) => fermiac(["restore", join(folder, name), "--state-dir", stateDir]);
  expect((await restore("cut.tar.gz")).stderr).toContain("nothing was restored");
  expect(await restore("lab.tar.gz")).toMatchObject({ code: 0 });
  expect((await restore("lab.tar.gz")).stderr).toContain("not empty");

  const blobs = dirname(globSync(join(stateDir, "worker/r2/*/blobs/*"))[0]);
  writeFileSync(join(blobs, "cut-off"), "part of an upload");
  utimesSync(join(blobs, "cut-off"), 0, 0);
  removeUnusedBlobs(stateDir, Date.now());
  expect(existsSync(join(blobs, "cut-off"))).toBe(false);

  const restored = await startProduct({ stateDir });
  onTestFinished(restored.stop);
  const again = connectAs(restored.url, user.key);
  const { param_summary, samples_path, samples_url } = await again.call("get_run", { run_id: run.run_id });
  expect([param_summary, samples_path.startsWith(stateDir)]).toEqual([run.param_summary, true]);
  expect((await (await fetch(samples_url)).bytes()).length).toBeGreaterThan(100_000);
  for (const name of (await again.call("list_datasets")).uploaded)
    expect(await (await again.fetch(`/train/${name}`)).text()).toMatch(/^y\n/);
  expect((await python(again, "import os; open('notes.txt').read(), os.path.islink('outside')")).result).toBe(
    "('kept', True)",
  );
});

test("list_runs and the page of runs go through many, each once", async () => {
  const { run_id } = (await (await product.addUser("lister")).call("list_runs")).runs[0];
  product = await product.restart(() => copyRun(product.stateDir, { run_id, notes: "another", iter: 3 }, 120));
  const user = await product.addUser("lister");
  const listed = [];
  for (let next = null, isDone = false; !isDone; isDone = next === null) {
    const page = await user.call("list_runs", { query: "model", before: next });
    listed.push(...page.runs.map(({ notes }) => notes));
    next = page.next;
  }
  expect(listed).toEqual(Array.from({ length: 120 }, (_, index) => `model ${120 - index}`));

  const browser = await signIn(product.url, user.key);
  const shown = [];
  for (let path = "/home/runs?q=model"; path; ) {
    const { text } = await browser.get(path);
    shown.push(...Array.from(text.matchAll(/<bdi>(.*?)</g), ([, title]) => title));
    path = text.match(/rel="next" href="([^"]+)"/)?.[1].replaceAll("&amp;", "&");
  }
  expect(shown).toEqual(listed);
});

// Uploads and the datasets folder, on a Worker whose bucket can be seen and whose internet is a mock.
import { hash } from "node:crypto";
import { once } from "node:events";
import { globSync, rmSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Response as WorkerResponse } from "miniflare";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FermiacClient } from "../../cli/client/client.ts";
import { uploadDataset } from "../../cli/client/upload.ts";
import { lineRow, makeRows, program, QUICK, toCsv } from "../stan/fixtures.ts";
import { startNode } from "../support/cluster.ts";
import { connectAs, eventually, fermiac, temporaryFolder } from "../support/product.ts";
import { form, write } from "./support.ts";
import { startBareWorker } from "./worker.ts";

const TRAIN = toCsv(makeRows(40, 1, lineRow));
const TEST = "x,y\n0.5,2.0987654\n-1,-1.0123456\n";
const MB = 2 ** 20;
const FILES = "https://files.oaiusercontent.com";

const root = temporaryFolder();
const inFolder = (path, content) => write(join(root, "datasets", path), content);
const fetched = [];
let [worker, node, nodeKey, other] = [];

function mockFiles({ url }) {
  fetched.push(url);
  const { pathname, searchParams } = new URL(url);
  if (pathname === "/moved") return WorkerResponse.redirect(searchParams.get("to"), 302);
  if (pathname === "/huge")
    return new WorkerResponse(new Uint8Array(101 * MB), { headers: { "content-length": `${101 * MB}` } });
  return pathname === "/train" ? new WorkerResponse(TRAIN) : new WorkerResponse(null, { status: 403 });
}

const launchNode = (folder, options, key = nodeKey) =>
  startNode(worker.url, key, { args: ["--datasets-dir", join(root, folder), "--no-python"], ...options });

beforeAll(async () => {
  inFolder("benchmarks/line/train.csv", TRAIN);
  inFolder("benchmarks/line/dataset.md", "# Moths by lamplight");
  inFolder("benchmarks/line/protected/test.csv", TEST);
  inFolder("_uploaded/found/train.csv", TRAIN);
  worker = await startBareWorker({ outboundService: mockFiles });
  [nodeKey, other] = [await worker.createKey("node", "node"), await worker.addUser("other")];
  node = await launchNode("datasets", { stateDir: join(root, "node") });
});
afterAll(async () => {
  await node?.stop();
  await worker?.stop();
  rmSync(root, { recursive: true });
});

async function post(name, parts, user = worker) {
  const response = await user.fetch(`/dataset/${name}`, form(parts));
  return { http: response.status, ...(await response.json()) };
}
const summary = (dataset, user = worker) => user.call("get_data_summary", { dataset });
const until = (dataset, check, user) => eventually(async () => check(await summary(dataset, user)));
const stored = async (dataset, user = worker) => (await user.fetch(`/train/${dataset}`)).text();
const uploadKeys = () => worker.keys("users/owner/datasets/");
const evaluate = (dataset) => worker.call("fit_and_evaluate", { stan_code: program(), dataset, config: QUICK });

describe("POST /dataset/{name}", () => {
  test("stores the file for its user alone", async () => {
    expect(await post("mine", { train: TRAIN, dataset_md: "response_col: x" })).toMatchObject({
      ...{ http: 200, status: "ok", tier: "uploaded", dataset: "_uploaded/mine", n_train: 40 },
      ...{ train_columns: ["x", "y"], sha256: hash("sha256", TRAIN) },
    });
    expect(await stored("_uploaded/mine")).toBe(TRAIN);
    expect(await stored("_uploaded/mine?file=dataset.md")).toBe("response_col: x");
    expect(await summary("_uploaded/mine")).toMatchObject({ has_test: false, n_test: 0, response_cols: ["x"] });
    expect((await summary("mine")).message).toMatch(/Did you mean _uploaded\/mine/);
    expect((await other.fetch("/train/_uploaded/mine")).status).toBe(404);
    expect(await other.call("list_datasets")).toMatchObject({ datasets: ["benchmarks/line"], uploaded: [] });
    expect((await other.call("delete_data", { dataset: "_uploaded/mine" })).code).toBe("unknown_dataset");
  });

  test("a refusal changes nothing and leaves nothing", async () => {
    const before = await uploadKeys();
    for (const [name, parts, cause] of [
      ["mine", { train: "a\n1\n", test: TEST }, /test part is never accepted/],
      ["mine", { test: TEST.repeat(100_000), train: "a\n1\n" }, /test part is never accepted/],
      ["mine", { dataset_md: "" }, /no train part/],
      ["mine", { train: "a\n1\n", notes: "" }, /unknown part "notes"/],
      ["mine", { train: "x,y\n" }, /0 rows/],
      ["mine", { train: "x,y\n1,2\n3\n" }, /line 3/],
      ["mine", { train: "a\n1\n", dataset_md: "response_col: b" }, /"b"/],
      ["a.b", { train: TRAIN.repeat(5000) }, /cannot name a dataset/],
      ["..%2Fmine", { train: TRAIN }, /cannot name a dataset/],
    ]) {
      expect(await post(name, parts)).toMatchObject({ http: 400, message: expect.stringMatching(cause) });
    }
    const short = await worker.call("upload_dataset", {
      name: "mine",
      csv: toCsv(makeRows(39, 2, lineRow)),
      expected_rows: 40,
    });
    expect(short.message).toMatch(/39 rows, but expected_rows is 40/);
    expect((await worker.fetch("/dataset/mine", { method: "POST", body: TRAIN })).status).toBe(400);
    expect(await stored("_uploaded/mine")).toBe(TRAIN);
    await eventually(async () => (await uploadKeys()).join() === before.join());
  });

  test("a body that is cut short, breaks off or is too large leaves the old dataset whole", async () => {
    const before = await uploadKeys();
    const headers = { authorization: `Bearer ${worker.key}`, "content-type": "multipart/form-data; boundary=edge" };
    const body = `--edge\r\nContent-Disposition: form-data; name="train"\r\n\r\ny\n${"1\n".repeat(3 * MB)}`;
    const cut = await worker.fetch("/dataset/mine", { method: "POST", headers, body });
    expect((await cut.json()).message).toMatch(/broke off/);

    const begin = (length) =>
      request(`${worker.url}/dataset/mine`, { method: "POST", headers: { ...headers, "content-length": length } }).on(
        "error",
        () => {},
      );
    const broken = begin(50 * MB);
    await new Promise((resolve) => broken.write(body, resolve));
    broken.destroy();
    const large = begin(200 * MB);
    large.write("--edge");
    expect((await once(large, "response"))[0].statusCode).toBe(413);
    large.destroy();
    expect(await stored("_uploaded/mine")).toBe(TRAIN);
    expect(await uploadKeys()).toEqual(before);
  });

  test("a boundary is found wherever it falls between two reads, in any client's spelling", async () => {
    const headers = { "content-type": 'multipart/form-data; charset=utf-8; boundary="e=dge"' };
    const head = (name) => `\r\n--e=dge\r\ncontent-disposition: form-data; name="${name}"\r\n\r\n`;
    for (const slack of [-1, 0, 1, 5, 8, 9, 10, 11, 30, 64]) {
      const start = `A preamble${head("train")}x,y\n1,`;
      const value = "2".padEnd(256 * 1024 - 2 - start.length - slack);
      const body = `${start}${value}${head("dataset_md")}response_col: x\r\n--e=dge--\r\nAn epilogue`;
      const answer = await (await worker.fetch("/dataset/edge", { method: "POST", headers, body })).json();
      expect(answer).toMatchObject({ sha256: hash("sha256", `x,y\n1,${value}`), response_cols: ["x"] });
    }
  });

  test("a file of several R2 parts arrives byte for byte", async () => {
    const train = `t,y\n${Array.from({ length: 60_000 }, (_, at) => `${at},${"\r--".repeat(60)}${at % 7}\n`).join("")}`;
    expect(await post("parts", { train })).toMatchObject({ n_train: 60_000, sha256: hash("sha256", train) });
  });
});

describe("the datasets folder", () => {
  test("is catalogued, and its held-out rows reach neither R2 nor any route", async () => {
    expect(await summary("benchmarks/line", other)).toMatchObject({
      tier: "staged",
      has_test: true,
      n_train: 40,
      n_test: 2,
    });
    expect(await stored("benchmarks/line", other)).toBe(TRAIN);
    for (const path of ["line/protected/test.csv", "line/protected", "line?file=protected/test.csv"]) {
      expect((await worker.fetch(`/train/benchmarks/${path}`)).status).toBe(404);
    }
    expect((await evaluate("benchmarks/line")).nlpd).toBeGreaterThan(0);
    for (const key of await worker.keys())
      expect(await (await worker.bucket.get(key)).text()).not.toContain("2.0987654");
    expect((await worker.call("delete_data", { dataset: "benchmarks/line" })).code).toBe("forbidden");
  });

  test("a folder that comes, breaks and goes is noticed", async () => {
    inFolder("benchmarks/new/train.csv", "a,b\n1,2\n");
    await until("benchmarks/new", ({ n_train, tier }) => n_train === 1 && tier === "uploaded");
    inFolder("benchmarks/new/train.csv", "a,b\n1,2\n3\n");
    await until("benchmarks/new", ({ message }) => /line 3/.test(message));
    expect((await worker.call("list_datasets")).problems["benchmarks/new"]).toMatch(/line 3/);
    rmSync(join(root, "datasets/benchmarks/new"), { recursive: true });
    await until("benchmarks/new", ({ code }) => code === "unknown_dataset");
  });

  test("a test file stages an upload, which then cannot be changed to reveal its labels", async () => {
    await post("trial", { train: TRAIN }, other);
    await post("trial", { train: TRAIN });
    inFolder("_users/other/trial/dataset.md", "max_evaluations: 3");
    const path = inFolder("_users/other/trial/protected/test.csv", TEST);
    await until("_uploaded/trial", ({ n_test, max_evaluations }) => n_test === 2 && max_evaluations === 3, other);
    expect((await other.call("list_datasets")).uploaded_tiers).toEqual({ "_uploaded/trial": "staged" });
    expect((await summary("_uploaded/trial")).tier).toBe("uploaded");

    const unsealing = { train: TRAIN, dataset_md: "response_col: x" };
    expect((await post("trial", unsealing, other)).http).toBe(409);
    expect((await other.call("delete_data", { dataset: "_uploaded/trial" })).status).toBe("ok");
    expect((await post("trial", unsealing, other)).http).toBe(409);
    rmSync(path);
    await eventually(async () => (await post("trial", unsealing, other)).http === 200);
  });

  test("a test file may be placed before its upload", async () => {
    inFolder("_uploaded/early/protected/test.csv", TEST);
    const unsealing = await post("early", { train: TRAIN, dataset_md: "response_cols: x" });
    expect(unsealing.code).toBe("staged_conflict");
    expect((await post("early", { train: TRAIN })).tier).toBe("staged");
    await until("_uploaded/early", ({ n_test }) => n_test === 2);
  });
});

test("a run keeps its data through a replace and a delete, until it is deleted too", async () => {
  const before = await uploadKeys();
  await post("kept", { train: TRAIN, dataset_md: "Beetles in a hedge" });
  const { run_id } = await worker.call("sample", { stan_code: program(), dataset: "_uploaded/kept", config: QUICK });

  const { results } = await worker.call("search", { query: "Beetles" });
  expect(results).toMatchObject([
    { id: "dataset:_uploaded/kept", title: expect.any(String), url: expect.stringMatching(/^http/) },
  ]);
  expect((await worker.call("fetch", { id: results[0].id })).text).toContain("Beetles in a hedge");
  expect((await worker.call("search", { query: run_id })).results[0].id).toBe(`run:${run_id}`);
  expect((await worker.call("fetch", { id: `run:${run_id}` })).text).toContain("y_train ~ normal");
  expect((await other.call("search", { query: `Beetles ${run_id}` })).results).toEqual([]);
  expect((await other.call("fetch", { id: `run:${run_id}` })).code).toBe("unknown_run");

  await post("kept", { train: "a\n1\n" });
  await worker.call("delete_data", { dataset: "_uploaded/kept" });
  const [kept, more] = (await uploadKeys()).filter((key) => !before.includes(key));
  expect([await (await worker.bucket.get(kept)).text(), more]).toEqual([TRAIN, undefined]);
  await worker.call("delete_data", { run_id });
  expect(await uploadKeys()).toEqual(before);
  expect((await worker.call("get_run", { run_id })).code).toBe("unknown_run");
});

test("a deleted upload leaves the node's cache, unless another upload has the same rows", async () => {
  const train = "x,y\n11,12\n";
  const cached = () => globSync(`**/${hash("sha256", train)}*`, { cwd: join(root, "node") });
  for (const name of ["twin1", "twin2"]) await post(name, { train });
  await worker.call("delete_data", { dataset: "_uploaded/twin1" });
  expect(cached().some((path) => path.endsWith(hash("sha256", train)))).toBe(true);
  await worker.call("delete_data", { dataset: "_uploaded/twin2" });
  await eventually(() => cached().length === 0);
});

test("an attachment is fetched only over HTTPS from ChatGPT's hosts, and within the limit", async () => {
  const attach = (download_url) =>
    worker.call("upload_dataset", { name: "attached", file: { download_url, file_id: "file_1" } });
  expect((await attach(`${FILES}/moved?to=${FILES}/train`)).n_train).toBe(40);
  for (const address of [
    "http://files.oaiusercontent.com/train",
    "https://files.oaiusercontent.com:8443/train",
    "https://files.oaiusercontent.com.example.test/train",
    "https://files.oaiusercontent.com@example.test/train",
    `${FILES}/moved?to=https://example.test/train`,
  ]) {
    expect((await attach(address)).message).toMatch(/not HTTPS on one of ChatGPT's file hosts/);
  }
  expect((await attach(`${FILES}/expired`)).message).toMatch(/answered 403/);
  expect((await attach(`${FILES}/huge`)).code).toBe("too_large");
  expect(fetched.filter((url) => !url.startsWith(`${FILES}/`))).toEqual([]);
  expect(await stored("_uploaded/attached")).toBe(TRAIN);
});

test("fermiac upload sends only the parts that have not arrived", async () => {
  const content = Buffer.from(`t,y\n${`1,${"a".repeat(997)}\n`.repeat(17_000)}`);
  const [path, sha256] = [write(join(root, "long.csv"), content), hash("sha256", content)];
  const begin = (size) =>
    worker.fetch("/uploads", { method: "POST", body: JSON.stringify({ name: "long", size, sha256 }) });
  expect((await begin(5 * 2 ** 30 + 1)).status).toBe(413);
  const { upload_id, part_bytes } = await (await begin(content.length)).json();
  const putSecond = (user, body) => user.fetch(`/uploads/${upload_id}/2`, { method: "PUT", body });
  expect((await putSecond(other, "y")).status).toBe(404);
  expect((await putSecond(worker, "y")).status).toBe(400);
  expect((await putSecond(worker, content.subarray(part_bytes))).status).toBe(200);
  expect((await worker.fetch(`/uploads/${upload_id}`, { method: "POST" })).status).toBe(400);

  const progress = [];
  const client = new FermiacClient({ url: worker.url, token: worker.key });
  const result = await uploadDataset(client, "long", path, {
    onProgress: ({ stage, fraction }) => stage === "uploading" && progress.push(fraction),
  });
  expect([result.n_train, result.sha256, progress]).toEqual([17_000, sha256, [0.5, 1]]);

  const files = [
    write(join(root, "short.csv"), TRAIN),
    "--dataset-md",
    write(join(root, "notes.md"), "response_col: x"),
  ];
  const { stdout } = await fermiac(["upload", "short", ...files, "--url", worker.url, "--token", worker.key]);
  expect(JSON.parse(stdout)).toMatchObject({ dataset: "_uploaded/short", response_cols: ["x"] });
});

test("with no node, datasets can be read and uploads wait; any node reads them, but only the holder scores", async () => {
  expect(await stored("_uploaded/found")).toBe(TRAIN);
  await worker.call("delete_data", { dataset: "_uploaded/found" });
  await node.stop();
  await eventually(async () => (await (await fetch(`${worker.url}/health`)).json()).nodes === 0);
  const [good, bad] = [await post("mine", { train: "a\n1\n" }), await post("attached", { train: "a\n" })];
  expect([good.http, bad.http]).toEqual([202, 202]);
  expect((await worker.call("list_datasets")).pending).toHaveLength(2);
  expect((await summary("_uploaded/mine")).n_train).toBe(40);
  expect(await summary("benchmarks/line")).toMatchObject({ tier: "staged", n_test: 2 });
  expect(await stored("benchmarks/line")).toBe(TRAIN);

  write(join(root, "bare/benchmarks/line/train.csv"), TRAIN);
  write(join(root, "bare/benchmarks/retiring/train.csv"), TRAIN);
  const admin = connectAs(worker.url, worker.adminKey);
  const created = await admin.fetch("/admin/keys", { method: "POST", body: '{"user": "second", "kind": "node"}' });
  const { id, key } = await created.json();
  const second = await launchNode("bare", { stateDir: join(root, "second") }, key);
  try {
    expect((await worker.call("wait_job", { job_id: good.job_id })).n_train).toBe(1);
    expect((await worker.call("wait_job", { job_id: bad.job_id })).code).toBe("invalid_table");
    expect([await stored("_uploaded/mine"), await stored("_uploaded/attached")]).toEqual(["a\n1\n", TRAIN]);
    expect((await evaluate("benchmarks/line")).code).toBe("no_node");
    node = await node.restart();
    expect((await evaluate("benchmarks/line")).status).toBe("ok");
    expect((await summary("_uploaded/found")).code).toBe("unknown_dataset");
  } finally {
    await second.stop();
  }
  expect((await worker.call("list_datasets")).datasets).toContain("benchmarks/retiring");
  await admin.fetch(`/admin/keys/${id}`, { method: "DELETE" });
  expect((await worker.call("list_datasets")).datasets).toEqual(["benchmarks/line"]);
});

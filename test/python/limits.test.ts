import { rmSync } from "node:fs";
import pLimit from "p-limit";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { WORKSPACE } from "../../compute-node/src/sandbox/bubblewrap.ts";
import { runningJobs } from "../faults/fits.ts";
import { eventually, launch, startProduct, temporaryFolder } from "../support/product.ts";
import { post, run, startJob, succeed } from "./support.ts";

const makeHandle = (user, workspace = "default") => user.call("call_function", { function: "object", workspace });
const useHandle = (user, { object_id }) => user.call("call_object_method", { object_id, method: "__class__" });

describe("limits", async () => {
  const product = await startProduct({
    args: ["--max-memory", "600MB", "--max-processes", "20", "--max-disk", "20MB"],
  });
  afterAll(() => product.stop());

  test.each([
    ["memory_limit", "held = b'x' * 900_000_000"],
    ["process_limit", "held = [subprocess.Popen(['sleep', '703']) for _ in range(40)]"],
    [
      "disk_limit",
      "f = open('big', 'wb', 0); f.write(bytes(25_000_000))\nwhile True: f.write(bytes(5000)); time.sleep(0.05)",
    ],
  ])("%s ends that call alone, with the reason", async (code, hog) => {
    await succeed(product, "kept = 1", { workspace: "bystander" });
    const result = await run(product, `import subprocess, time\n${hog}\ntime.sleep(700)`);
    expect(result).toMatchObject({ code, state_lost: true, message: expect.stringContaining("limit of") });
    await succeed(product, "import pathlib; pathlib.Path('big').unlink(missing_ok=True)");
    expect((await succeed(product, "kept", { workspace: "bystander" })).result).toBe("1");
    expect(product.processes().filter(({ command }) => command.startsWith("sleep 703"))).toEqual([]);
  });

  test("a ninth live workspace is refused until one is reset", async () => {
    const user = await product.addUser("many");
    const results = await Promise.all([...Array(9).keys()].map((n) => run(user, "1", { workspace: `w${n}` })));
    expect(results.filter(({ code }) => code === "too_many_workspaces")).toHaveLength(1);
    await user.call("reset_environment", { workspace: `w${results.findIndex(({ status }) => status === "ok")}` });
    await succeed(user, "1", { workspace: "ninth" });
  });

  test("a call past 10,000 handles is refused until some are released", async () => {
    const create = async () => (await post(product, "/v1/tools/call_function", { function: "object" })).json();
    const made = await pLimit(32).map(Array(10_000), create);
    expect((await create()).code).toBe("too_many_objects");
    expect(await product.call("list_objects")).toMatchObject({ total: 10_000, next_offset: 100 });
    await product.call("release_objects", { object_ids: made.slice(1).map(({ object_id }) => object_id) });
    expect((await create()).success).toBe(true);
  });
});

test("a restart or a kill of the node is announced once, and files survive", async () => {
  let product = await startProduct();
  onTestFinished(() => product.stop());
  await succeed(product, "kept = open('stays.txt', 'w'); kept.write('here')");
  const handle = await makeHandle(product);
  product = await product.restart();
  expect((await useHandle(product, handle)).code).toBe("object_lost");
  const first = await succeed(product, "'kept' in globals(), open('stays.txt').read()");
  expect(first).toMatchObject({ result: "(False, 'here')", state_lost: true });
  expect((await succeed(product, "kept = 2")).state_lost).toBeUndefined();

  const job_id = await startJob(
    product,
    "import time; open('ran.txt', 'a').write('x'); time.sleep(0.3); print('in'); time.sleep(600)",
  );
  process.kill(product.daemonPid(), "SIGKILL");
  expect(await product.call("wait_job", { job_id })).toMatchObject({ code: "node_lost", state_lost: true });
  expect(await succeed(product, "open('ran.txt').read()")).toMatchObject({ result: "'x'", state_lost: true });
});

test("an idle kernel is stopped, and the next call says so", async () => {
  const product = await startProduct({ args: ["--idle-timeout", "1"] });
  onTestFinished(() => product.stop());
  await succeed(product, "import time; open('stays.txt', 'w').write('here'); time.sleep(1.5)");
  await makeHandle(product);
  await eventually(() => !product.processes().some(({ command }) => command.includes("fermiac.kernel")));
  await eventually(async () => (await product.call("list_objects")).total === 0);
  const result = await succeed(product, "open('stays.txt').read()");
  expect(result).toMatchObject({ result: "'here'", state_lost_reason: expect.stringContaining("1 s without a call") });
});

test("a workspace stays on its node, and moves only when asked", async () => {
  const [product, stateDir] = [await startProduct(), temporaryFolder()];
  onTestFinished(() => product.stop());
  const token = await product.createKey("second", "node");
  const second = await launch(
    ["node", "math", "--url", product.url, "--token", token, "--state-dir", stateDir, "--no-sandbox"],
    /connected to/,
  );
  onTestFinished(() => second.stop().then(() => rmSync(stateDir, { recursive: true })));

  expect((await product.call("comb", { n: 6, k: 2, workspace: "far" })).data).toBe(15);
  const where = async () => (await succeed(product, "import os; os.getcwd()", { workspace: "far" })).result;
  const job_id = await startJob(product, "import time; time.sleep(0.2); print('in'); time.sleep(600)", {
    workspace: "far",
  });
  const queued = where();
  await eventually(async () => (await runningJobs(product)).length === 2);
  await product.call("cancel_job", { job_id });
  expect(await queued).toContain(stateDir);

  await second.stop();
  await eventually(async () => (await run(product, "1", { workspace: "far" })).code === "no_node");
  expect((await product.call("reset_environment", { workspace: "far" })).code).toBe("no_node");
  await product.call("reset_environment", { workspace: "far", move: true });
  expect(await where()).toBe(`'${WORKSPACE}'`);
});

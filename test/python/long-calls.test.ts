import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { connectAs, eventually, LIMIT_ON_CUE, startProduct } from "../support/product.ts";
import { download, isPng, post, run, sleepers, startJob, succeed } from "./support.ts";

const product = await startProduct();
afterAll(() => product.stop());

const fresh = { reset_env: true };

/** Runs code until it has printed, and then ends its time limit. */
async function timeOut(code) {
  const job_id = await startJob(product, code, { timeout_sec: LIMIT_ON_CUE });
  product.endTimeLimits();
  return product.call("wait_job", { job_id });
}

describe("stopping", () => {
  test("a time-out keeps the output, the figure and the variables", async () => {
    const result = await timeOut("kept = 5\nplt.plot([1, 2])\nimport time\nprint('before'); time.sleep(700)");
    expect(result).toMatchObject({ execution_status: "timeout", status_code: 1, stdout: "before\n" });
    expect(result.message).toMatch(new RegExp(`${LIMIT_ON_CUE} s.*line 4`));
    expect(isPng(await download(result.figures[0]))).toBe(true);
    expect(result.state_lost).toBeUndefined();
    expect((await succeed(product, "kept")).result).toBe("5");
  });

  test("automatic imports do not count toward the time limit, and the code after them does", async () => {
    const slowImport = `import sys, time
class Slow:
  def find_spec(name, *_): time.sleep(1.5 * (name == "scipy"))
sys.meta_path.insert(0, Slow)`;
    await succeed(product, slowImport, fresh);
    const result = await run(product, "print(sp.__name__)\nwhile True: pass", { timeout_sec: 1 });
    expect(result).toMatchObject({ execution_status: "timeout", stdout: "scipy\n" });
  });

  test("code that was awaiting does not go on in a later call", async () => {
    const code = "import asyncio\nticks = 0\nwhile True:\n  await asyncio.sleep(0.01); ticks += 1; print(ticks)";
    expect((await timeOut(code)).execution_status).toBe("timeout");
    expect((await succeed(product, "seen = ticks; await asyncio.sleep(0.1); ticks - seen")).result).toBe("0");
  });

  test.each([
    ["time.sleep(700)", /ignored the interrupt/],
    ["import os; os._exit(1)", /status 1/],
    ["import ctypes; ctypes.string_at(0)", /SIGSEGV/],
    ["import os; os.write(3, b'nonsense\\n')", /channel/],
  ])("%j loses the variables, says so once, and keeps the files", async (code, reason) => {
    await succeed(product, "kept = 1; open('stays.txt', 'w').write('here')");
    const deaf = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN)";
    const cell = `print('last words')\n${code}`;
    const result = await (code.includes("sleep") ? timeOut(`${deaf}\n${cell}`) : run(product, cell));
    expect(result).toMatchObject({ state_lost: true, status_code: 1, stdout: "last words\n" });
    expect(result.state_lost_reason).toMatch(reason);
    const next = await succeed(product, "'kept' in globals(), open('stays.txt').read()");
    expect([next.result, next.state_lost]).toEqual(["(False, 'here')", undefined]);
  });

  test("a cancel ends the code's processes and keeps its variables", async () => {
    const code = `import os, time
kept = 9
os.system("trap '' INT; setsid sleep 702 &")
print("started"); time.sleep(600)`;
    const job_id = await startJob(product, code);
    await eventually(() => sleepers(product, 702).length > 0);
    await product.call("cancel_job", { job_id });
    expect(await product.call("wait_job", { job_id })).toMatchObject({ code: "cancelled", stdout: "started\n" });
    await eventually(() => sleepers(product, 702).length === 0);
    expect((await succeed(product, "kept")).result).toBe("9");
  });

  test("a time-out spares what earlier calls started, unless it is doing this call's work", async () => {
    const earlier = `import concurrent.futures as futures, multiprocessing, os, subprocess, time
server = subprocess.Popen(["sleep", "704"]); os.system("sleep 705 &")
shared = multiprocessing.Manager().dict(a=1)
idle, busy = futures.ProcessPoolExecutor(1), futures.ProcessPoolExecutor(1)
idle.submit(abs, 1).result(); worker = busy.submit(os.getpid).result(); time.sleep(0.05)`;
    await succeed(product, earlier, fresh);
    const code = `subprocess.Popen(['sleep', '706'])
busy.submit(exec, "import time; print('working', flush=True); time.sleep(600)").result()`;
    expect((await timeOut(code)).execution_status).toBe("timeout");
    await eventually(() => sleepers(product, 706).length === 0);
    expect([sleepers(product, 704).length, sleepers(product, 705).length]).toEqual([1, 1]);
    const after = "busy.shutdown(); shared['a'], idle.submit(abs, -2).result(), os.path.exists(f'/proc/{worker}')";
    expect((await succeed(product, after)).result).toBe("(1, 2, False)");
  });

  test("a reset frees a workspace that is stuck, and other workspaces never waited", async () => {
    const job_id = await startJob(product, "import time; time.sleep(0.2); print('in'); time.sleep(600)");
    await succeed(product, "1", { workspace: "first" });
    expect((await product.call("reset_environment")).status).toBe("ok");
    expect(await product.call("wait_job", { job_id })).toMatchObject({ code: "reset", state_lost: true });
    await succeed(product, "1");
  });
});

describe("a call that outlasts its wait", () => {
  test("gives a job id and its latest output, then its result on a new connection, and runs once", async () => {
    const product = await startProduct({ args: ["--call-wait", "1", "--no-stan"] });
    onTestFinished(product.stop);
    const client = await product.newClient();
    const code = `import os, time
open('ran.txt', 'a').write('x')
for n in range(5000): print('line', n)
while not os.path.exists('go'): time.sleep(0.02)
open('ran.txt').read()`;
    const first = (await client.callTool({ name: "execute_python", arguments: { code } })).structuredContent;
    await client.close();
    expect(first).toMatchObject({ status: "running" });
    const { job_id } = first;
    const latest = async () => (await (await post(product, "/v1/tools/wait_job", { job_id })).json()).progress;
    await expect.poll(latest).toMatchObject({
      stage: "running",
      message: "line 4999",
      stdout: expect.stringMatching(/line 4998\nline 4999\n$/),
    });
    await product.call("upload_file", { path: "go", text: "" });
    expect(await product.call("wait_job", { job_id })).toMatchObject({ execution_status: "success", result: "'x'" });
  });
});

describe("closing an MCP 2026-07-28 request", () => {
  const modern = connectAs(product.url, product.key, { versionNegotiation: { mode: "auto" } });

  /** Closes the request once `hasBegun`, and returns the job's id. */
  async function closeEarly(name, args, hasBegun, options = {}) {
    const stop = new AbortController();
    (await modern.mcp()).callTool({ name, arguments: args }, { signal: stop.signal, ...options }).catch(() => {});
    const newest = async () =>
      (await product.call("list_jobs")).jobs.find(({ tool, status }) => tool === name && status === "running");
    const { job_id } = await eventually(newest);
    await eventually(hasBegun);
    stop.abort();
    return job_id;
  }

  test.each([
    [707, {}],
    [708, { onprogress() {} }],
  ])("interrupts Python, and keeps its variables (%i, %o)", async (mark, options) => {
    await succeed(product, "import subprocess");
    const code = `kept = ${mark}; subprocess.run(["sleep", "${mark}"])`;
    const job_id = await closeEarly("execute_python", { code }, () => sleepers(product, mark).length > 0, options);
    expect((await product.call("wait_job", { job_id })).code).toBe("cancelled");
    expect((await succeed(product, "kept")).result).toBe(String(mark));
  });

  test("leaves a fit running", async () => {
    const stan_code = "parameters { vector[20] z; } model { z ~ std_normal(); }";
    // The node is frozen for longer than the Worker takes to notice a closed request.
    process.kill(product.daemonPid(), "SIGSTOP");
    const job_id = await closeEarly("sample", { stan_code }, () => true);
    await sleep(2000);
    process.kill(product.daemonPid(), "SIGCONT");
    expect(await product.call("wait_job", { job_id })).toMatchObject({ status: "ok", run_id: expect.any(String) });
  });

  test("is not mistaken for a slow call that ends", async () => {
    expect((await succeed(modern, "import time; time.sleep(1.6); 'slow'")).result).toBe("'slow'");
  });
});

import { createParser } from "eventsource-parser";
import { afterAll, describe, expect, test } from "vitest";
import { WORKSPACE } from "../../compute-node/src/sandbox/bubblewrap.ts";
import { commandOf, eventually, startProduct } from "../support/product.ts";
import { download, post, run, startJob, succeed } from "./support.ts";

const product = await startProduct();
afterAll(() => product.stop());

const fresh = { reset_env: true };
const isPng = (bytes) => bytes.subarray(1, 4).toString() === "PNG";
const sleepers = (mark) => product.processes().filter(({ pid }) => commandOf(pid).startsWith(`sleep ${mark}`));

// It waits while the other tests run, and the last one collects it.
const patient = await product.addUser("patient");
const slowClient = await patient.newClient();
const slowCode = "import time; open('ran.txt', 'a').write('x'); time.sleep(46); print(open('ran.txt').read())";
const slowReply = slowClient.callTool({ name: "execute_python", arguments: { code: slowCode } }, { timeout: 60_000 });
// A filtered run may end without collecting it.
slowReply.catch(() => {});

describe("state", () => {
  test("belongs to the user, not the connection", async () => {
    const { result: kernel } = await succeed(product, "import os; n_sites = 7; token = os.urandom(4).hex(); token");
    for (let round = 0; round < 100; round++) {
      const client = await product.newClient();
      const reply = await client.callTool({ name: "execute_python", arguments: { code: "print(n_sites); token" } });
      expect(reply.structuredContent).toMatchObject({ stdout: "7\n", result: kernel });
      await client.close();
    }
    const other = await product.addUser("other");
    expect((await run(other, "print(n_sites)")).stderr).toContain("NameError");
  });

  test("named workspaces share neither variables nor files", async () => {
    await succeed(product, "x = 1; open('mine.txt', 'w').write('1')", { workspace: "first" });
    const seen = await succeed(product, "import os; 'x' in globals(), os.listdir(), os.getcwd()", {
      workspace: "second",
    });
    expect(seen.result).toBe(`(False, [], '${WORKSPACE}')`);
    expect((await run(product, "1", { workspace: "../first" })).code).toBe("invalid_arguments");
  });

  test("a reset clears variables, patches and processes, keeps files, and reseeds", async () => {
    const draw = "import math, subprocess; np.random.rand()";
    const before = await succeed(product, `unclosed = open('kept.txt', 'w'); unclosed.write('k'); ${draw}`, fresh);
    await succeed(product, "x = 1; math.pi = 3; subprocess.Popen(['sleep', '701'])");
    expect((await product.call("reset_environment")).message).toMatch(/cleared/);
    const after = await succeed(product, draw);
    expect(after.result).not.toBe(before.result);
    expect(after.state_lost).toBeUndefined();
    expect((await succeed(product, "'x' in globals(), math.pi > 3, open('kept.txt').read()")).result).toBe(
      "(False, True, 'k')",
    );
    await eventually(() => sleepers(701).length === 0);
  });

  test("concurrent calls take turns and each gets its own output", async () => {
    await succeed(product, "count = 0");
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, n) => succeed(product, `count += 1; print(${n})`)),
    );
    expect(replies.map(({ stdout }) => Number(stdout))).toEqual([...Array(20).keys()]);
    expect((await succeed(product, "count")).result).toBe("20");
  });
});

describe("auto-import", () => {
  test("leaves alone the names that the code or the workspace binds", async () => {
    await succeed(product, "sp = 3", fresh);
    expect(await succeed(product, "print(sp)")).toMatchObject({ stdout: "3\n", auto_imports_added: [] });
    expect(await succeed(product, "F = 2; print(F)")).toMatchObject({ stdout: "2\n", auto_imports_added: [] });
  });

  test.each([
    ["def f(np): return np\nlambda pd: pd", []],
    ["def f(): return np.pi", ["np"]],
    ["[F for F in range(3)]", []],
    ["[np for np in range(3)]\nnp.pi", ["np"]],
    ["class A:\n  cp = 1\n  b = cp", []],
    ["class A:\n  cp = 1\n  def f(self): return cp.Variable()", ["cp"]],
    ["def f():\n  global az\n  az = 1\nprint(az)", []],
    ["def f():\n  import numpy as np\n  return np\nnp.pi", ["np"]],
    ["x.np; 'pd.x' # plt.show()\nf(torch=1)", []],
    ["import scipy.stats\nscipy.stats.norm", []],
    ["f'{np.pi}'; await jnp.x", ["np", "jnp"]],
  ])("analyses %j", async (code, missing) => {
    const result = await product.call("analyze_imports", { code, workspace: "blank" });
    expect(result).toMatchObject({ missing_libraries: missing, would_modify: missing.length > 0 });
  });

  test("goes after a __future__ import, and keeps line numbers", async () => {
    const result = await run(product, "\nfrom __future__ import annotations\nprint(np.ones(2).sum())\n1 / 0", fresh);
    expect(result).toMatchObject({ stdout: "2.0\n", auto_imports_added: ["import numpy as np"], status_code: 1 });
    expect(result.modified_code).toContain("annotations\nimport numpy as np\nprint");
    expect(result.message).toBe("ZeroDivisionError: division by zero (line 4)");
    expect(result.stderr).toMatch(/^Traceback.*\n {2}File "<cell \d+>", line 4, in <module>\n {4}1 \/ 0\n/);
  });

  test("when off, the code still runs once", async () => {
    await succeed(product, "items = []", fresh);
    const reply = await product.callRaw("execute_python", { code: "items.append(1)\nnp.pi", auto_import: false });
    expect(reply.isError).toBe(true);
    expect(reply.structuredContent.stderr).toContain("NameError");
    expect((await succeed(product, "items")).result).toBe("[1]");
  });

  test.each([
    ["np.linalg.det(np.eye(2) * 3).round().item()", "9.0"],
    ["round(scipy.integrate.quad(lambda x: x, 0, 2)[0] + sp.special.gamma(4).item())", "8"],
    ["pd.Series([1, 2]).sum().item(), len(plt.get_fignums())", "(3, 0)"],
    ["F.relu(nn.Identity()(torch.tensor([-1.0, 2.0]))).tolist()", "[0.0, 2.0]"],
    ["jax.grad(lambda x: jnp.square(x))(3.0).item()", "6.0"],
    ["sympy.diff(sympy.sin(sympy.Symbol('x')))", "cos(x)"],
    ["v = cp.Variable(); round(cvx.Problem(cp.Minimize((v - 2) ** 2 + 1)).solve())", "1"],
    ["numba.njit(lambda n: n * 2, cache=True)(21)", "42"],
    ["float(az.rhat(np.random.default_rng(1).normal(size=(4, 500)))) < 1.01", "True"],
  ])("runs %s", async (code, result) => {
    expect((await succeed(product, code, { workspace: "heavy" })).result).toBe(result);
  });

  test("every alias is listed as available", async () => {
    await product.call("reset_environment", { workspace: "heavy" });
    const { libraries, total_mappings, available_count } = await product.call("get_available_libraries");
    expect([total_mappings, available_count]).toEqual([21, 21]);
    expect(libraries.F).toEqual({
      import_statement: "import torch.nn.functional as F",
      available: true,
      version: expect.stringMatching(/^2\./),
    });
    expect((await (await product.fetch("/libraries")).json()).common_imports).toEqual(libraries);
  });
});

describe("a cell", () => {
  test.each([
    ["import asyncio\nawait asyncio.sleep(0, 'awaited')", "'awaited'"],
    ["import asyncio\nasync def f(): return 5\nasyncio.run(f())", "5"],
    ["import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 'ran'))\nawait task", "'ran'"],
    ["1 + 1;", null],
    ["('é', 1) ; # hidden", null],
    ["3 # shown;", "3"],
    ["n = 4\nlines = !echo {n} $n\nlines", "['4 4']"],
    [
      "import multiprocessing\ndef square(n): return n * n\nwith multiprocessing.Pool(2) as p: r = p.map(square, [2, 3])\nr",
      "[4, 9]",
    ],
    ["%matplotlib inline\nlines = !echo a\n%time t = np.sqrt(4)\nlines, float(t)", "(['a'], 2.0)"],
    ["import os\nif pid := os.fork(): os.waitpid(pid, 0)\n'once'", "'once'"],
    [
      "from fermiac import PythonExecutor\ne = PythonExecutor(); e.execute('a = 2'); e.execute('print(np.add(a, 1))')['stdout']",
      "'3\\n'",
    ],
  ])("evaluates %j", async (code, result) => {
    expect((await succeed(product, code, fresh)).result).toBe(result);
  });

  test("has the output of subprocesses and C code, in order", async () => {
    const code = `import ctypes, os
print("one"); os.system("echo two; echo warned > /dev/stderr"); ctypes.CDLL(None).printf(b"three\\n"); print("é", end="")`;
    expect(await succeed(product, code)).toMatchObject({ stdout: "one\ntwo\nthree\né", stderr: "warned\n" });
  });

  test.each([
    ["import sys; sys.exit(3)", "SystemExit: 3"],
    ["input()", "EOFError"],
    ["def f(): f()\nf()", "RecursionError"],
    ["x = (", "SyntaxError"],
    ["%time 1 / 0", "ZeroDivisionError"],
    ["%pip install", "Name a package"],
    ["!pip install --help", "not the name of a package"],
    ["%time 1\nexit(2)", "SystemExit: 2"],
    ["import sys; sys.stdout.close(); raise ValueError('\\ud800')", "ValueError"],
    ["class Bad:\n  def __repr__(self): raise KeyError\nBad()", "KeyError"],
  ])("fails on %j and keeps its kernel", async (code, error) => {
    await succeed(product, "kept = 1");
    const result = await run(product, code);
    expect(result).toMatchObject({ execution_status: "error", status_code: 1, stderr: expect.stringContaining(error) });
    expect(result.stderr).not.toContain("fermiac/");
    expect((await succeed(product, "print(kept)")).stdout).toBe("1\n");
  });

  test.each([
    ["import not_installed", "install_packages"],
    ["pd.read_csv('/elsewhere/a.csv')", "--mount"],
    ["import socket\ntry: raise socket.gaierror\nexcept OSError: raise ValueError", "--allow-network"],
  ])("%j is told what the sandbox needs", async (code, step) => {
    expect((await run(product, code)).hint).toContain(step);
  });

  test("prints the help for a name with a question mark", async () => {
    expect((await succeed(product, "np.linspace?", fresh)).stdout).toContain("evenly spaced");
  });

  test("goes back to the workspace from a folder that it deleted", async () => {
    await succeed(product, "import os, tempfile\nwith tempfile.TemporaryDirectory() as folder: os.chdir(folder)");
    expect((await succeed(product, "os.getcwd()")).result).toBe(`'${WORKSPACE}'`);
  });

  test("returns the other figures when one cannot be drawn, and leaves none to the next call", async () => {
    const result = await run(product, "for title in ('a', r'$\\nonsense$', 'b'): plt.figure(); plt.title(title)");
    expect([result.message, result.figures.length]).toEqual([expect.stringContaining("nonsense"), 2]);
    expect((await succeed(product, "1")).figures).toEqual([]);
  });

  test("returns each figure once, as an image and a link", async () => {
    const code = "plt.plot([1, 2]); plt.show()\nfig, ax = plt.subplots(); ax.bar([1], [2])\nfig";
    const { content, structuredContent } = await product.callRaw("execute_python", { code });
    const images = content.filter(({ type }) => type === "image").map(({ data }) => Buffer.from(data, "base64"));
    expect(images.map(isPng)).toEqual([true, true]);
    expect(await Promise.all(structuredContent.figures.map(download))).toEqual(images);
    expect(structuredContent.files).toEqual([]);
    expect((await succeed(product, "1")).figures).toEqual([]);
  });

  test("links to the files that it wrote, and to no link", async () => {
    const code = `import os
os.makedirs("out/deep"); open("out/deep/a b#é.txt", "w").write("inner"); os.system("echo shell > top.txt")
os.symlink("/etc/hostname", "link.txt"); os.mkfifo("pipe")`;
    const { files } = await succeed(product, code, { workspace: "second" });
    expect((await Promise.all(files.map(download))).map(String)).toEqual(["shell\n", "inner"]);
    expect((await succeed(product, "open('top.txt').read()", { workspace: "second" })).files).toEqual([]);
    const again = await succeed(product, "open('out/deep/a b#é.txt', 'a').write('!')", { workspace: "second" });
    expect(String(await download(again.files[0]))).toBe("inner!");
  });

  test("cuts long output to the limit and links to all of it", async () => {
    const result = await succeed(
      product,
      "import sys\nfor n in range(100000): print(n)\nprint('\\x01😀' * 5000, file=sys.stderr)\n'r' * 30000",
    );
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(16_000);
    expect(result.stdout).toMatch(/^0\n1\n.*cut.*\n99999\n$/s);
    expect(result.cut).toHaveLength(3);
    expect(String(await download(result.stdout_url))).toBe(`${[...Array(100000).keys()].join("\n")}\n`);
    expect(String(await download(result.result_url))).toHaveLength(30002);
  });
});

describe("stopping", () => {
  test("a time-out keeps the output, the figure and the variables", async () => {
    const result = await run(product, "kept = 5\nprint('before')\nplt.plot([1, 2])\nwhile True: pass", {
      timeout_sec: 2,
    });
    expect(result).toMatchObject({ execution_status: "timeout", status_code: 1, stdout: "before\n" });
    expect(result.message).toMatch(/2 s.*line 4/);
    expect(isPng(await download(result.figures[0]))).toBe(true);
    expect(result.state_lost).toBeUndefined();
    expect((await succeed(product, "kept")).result).toBe("5");
  });

  test("code that was awaiting does not go on in a later call", async () => {
    const code = "import asyncio\nticks = 0\nwhile True:\n  await asyncio.sleep(0.01); ticks += 1";
    expect((await run(product, code, { timeout_sec: 0.5 })).execution_status).toBe("timeout");
    expect((await succeed(product, "seen = ticks; await asyncio.sleep(0.1); ticks - seen")).result).toBe("0");
  });

  test.each([
    ["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass", /ignored the interrupt/],
    ["import os; os._exit(1)", /status 1/],
    ["import ctypes; ctypes.string_at(0)", /SIGSEGV/],
    ["import os; os.write(3, b'nonsense\\n')", /channel/],
  ])("%j loses the variables, says so once, and keeps the files", async (code, reason) => {
    await succeed(product, "kept = 1; open('stays.txt', 'w').write('here')");
    const result = await run(product, `print('last words')\n${code}`, { timeout_sec: 1 });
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
    await eventually(() => sleepers(702).length > 0);
    await product.call("cancel_job", { job_id });
    expect(await product.call("wait_job", { job_id })).toMatchObject({ code: "cancelled", stdout: "started\n" });
    await eventually(() => sleepers(702).length === 0, 5000);
    expect((await succeed(product, "kept")).result).toBe("9");
  });

  test("a time-out spares what earlier calls started, unless it is doing this call's work", async () => {
    const earlier = `import concurrent.futures as futures, multiprocessing, os, subprocess, time
server = subprocess.Popen(["sleep", "704"]); os.system("sleep 705 &")
shared = multiprocessing.Manager().dict(a=1)
idle, busy = futures.ProcessPoolExecutor(1), futures.ProcessPoolExecutor(1)
idle.submit(abs, 1).result(); worker = busy.submit(os.getpid).result(); time.sleep(0.05)`;
    await succeed(product, earlier, fresh);
    const code = "subprocess.Popen(['sleep', '706']); busy.submit(time.sleep, 600).result()";
    expect((await run(product, code, { timeout_sec: 0.3 })).execution_status).toBe("timeout");
    await eventually(() => sleepers(706).length === 0);
    expect([sleepers(704).length, sleepers(705).length]).toEqual([1, 1]);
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

describe("datasets and runs", () => {
  test("a saved table is a dataset, and loads as it was saved", async () => {
    const code = `table = pd.DataFrame({"site": ["a", "b,c", "007"], "n": [1, 2, 3], "y": [0.004, np.nan, 1 / 3]})
name = save_dataset("saved", table.set_index("site"))
pd.testing.assert_frame_equal(load_dataset(name), table)
name`;
    expect(await succeed(product, code)).toMatchObject({ result: "'_uploaded/saved'", files: [] });
    expect((await product.call("get_data_summary", { dataset: "_uploaded/saved" })).n_train).toBe(3);
    expect((await run(await product.addUser("stranger"), "load_dataset('_uploaded/saved')")).message).toContain(
      "_uploaded/saved",
    );
  });

  test("a run loads as labelled draws, from a folder that is read-only", async () => {
    const stan_code = "parameters { vector[2] z; } model { z ~ std_normal(); }";
    const { run_id, samples_path } = await product.call("sample", {
      stan_code,
      config: { chains: 2, iter_sampling: 50 },
    });
    expect((await succeed(product, `load_run("${run_id}").posterior.z.shape`)).result).toBe("(2, 50, 2)");
    expect((await run(product, `open("${samples_path}/model.stan", "a")`)).message).toContain("Read-only");
  });

  test.each([
    ["load_dataset('../x')", "list_datasets"],
    ["save_dataset('a b', {'y': [1]})", "cannot name a dataset"],
    ["load_run('0123456789ab')", "0123456789ab"],
  ])("%s names its cause", async (code, cause) => {
    expect((await run(product, code)).message).toContain(cause);
  });
});

describe("routes and commands", () => {
  test("/execute answers 200 when the code fails and 400 when the request does", async () => {
    const failed = await post(product, "/execute", { code: "1 / 0" });
    expect([failed.status, (await failed.json()).status_code]).toEqual([200, 1]);
    expect((await post(product, "/execute", { cod: "1" })).status).toBe(400);
    expect((await post(product, "/execute/stream", {})).status).toBe(400);
    const broken = await post(product, "/analyze", { code: "x = (" });
    expect([broken.status, (await broken.json()).message]).toEqual([200, expect.stringContaining("line 1")]);
    expect((await (await post(product, "/reset")).json()).message).toMatch(/cleared/);
    for (const path of ["/execute", "/execute/stream", "/analyze", "/reset"]) {
      expect((await fetch(product.url + path, { method: "POST" })).status).toBe(401);
    }
  });

  test("/execute/stream sends output while the code runs", async () => {
    const code =
      "import sys, time\nprint(np.int8(1), end='')\ntry: time.sleep(600)\nexcept KeyboardInterrupt: print('woken', file=sys.stderr)";
    const events = [];
    const parser = createParser({
      onEvent({ event, data }) {
        events.push([event, JSON.parse(data)]);
        if (event === "stdout") void product.call("cancel_job", { job_id: events[0][1].job_id });
      },
    });
    const response = await post(product, "/execute/stream", { code, ...fresh });
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
    expect(events).toMatchObject([
      ["start", {}],
      ["import_injection", { modified_code: `import numpy as np\n${code}` }],
      ["stdout", { output: "1" }],
      ["stderr", { error: "woken\n" }],
      ["complete", { stdout: "1", code: "cancelled" }],
    ]);
  });

  test("a streamed call that ends at once is still found by its job id", async () => {
    const job_id = await startJob(product, "print('quick')");
    await succeed(product, "1");
    expect((await product.call("wait_job", { job_id })).stdout).toBe("quick\n");
  });

  test("fermiac execute prints the output and exits 1 if the code fails", async () => {
    expect(await product.cli(["execute", "y = 4; print('hi'); y + 1"])).toMatchObject({ code: 0, stdout: "hi\n5\n" });
    expect(await product.cli(["execute", "--reset"], { input: "y" })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("NameError"),
    });
    expect((await product.cli(["execute", "--no-auto-import", "np"])).code).toBe(1);
    expect((await product.cli(["execute", "--analyze-only", "pd.x"])).stdout).toContain("import pandas as pd");
  });

  test("fermiac libraries and demo", async () => {
    expect((await product.cli(["libraries"])).stdout).toMatch(/^np +2\.\S+ +import numpy as np$/m);
    expect(await product.cli(["demo"])).toMatchObject({ code: 0, stdout: expect.stringContaining("figure-1.png") });
  });
});

test("a call that outlasts 45 s gives a job id, then its result on a new connection, and runs once", async () => {
  const { status, job_id } = (await slowReply).structuredContent;
  expect(status).toBe("running");
  await slowClient.close();
  expect(await patient.call("wait_job", { job_id })).toMatchObject({ execution_status: "success", stdout: "x\n" });
});

import { afterAll, describe, expect, test } from "vitest";
import { WORKSPACE } from "../../compute-node/src/sandbox/bubblewrap.ts";
import { startProduct } from "../support/product.ts";
import { download, isPng, run, succeed } from "./support.ts";

const product = await startProduct();
afterAll(() => product.stop());

const fresh = { reset_env: true };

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
    ["sklearn.linear_model.LinearRegression().fit([[0], [1]], [1, 3]).coef_.round().tolist()", "[2.0]"],
    ["smf.glm('y ~ 1', {'y': [1, 3]}, family=sm.families.Poisson()).fit().mu.round().tolist()", "[2.0, 2.0]"],
    ["len(sns.barplot(x=['a', 'b'], y=[1, 2]).patches)", "2"],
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

import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { runningJobs } from "../faults/fits.ts";
import { environmentPrefix, startProduct, temporaryFolder } from "../support/product.ts";
import { download, run, startJob, succeed } from "./support.ts";

let product = await startProduct();
const folder = temporaryFolder();
afterAll(async () => {
  await product.stop();
  rmSync(folder, { recursive: true });
});

const replay = (workspace) => product.call("reset_environment", { workspace, replay: true });

/** Validates a notebook, and runs it in IPython by the rules that Jupyter has for its tags. */
const RERUN = `
import nbformat
from IPython.core.interactiveshell import InteractiveShell
notebook = nbformat.read("n.ipynb", as_version=nbformat.NO_CONVERT)
nbformat.validate(notebook)
shell = InteractiveShell.instance()
for cell in notebook.cells:
    tags = cell.metadata.get("tags", [])
    if cell.cell_type == "code" and "skip-execution" not in tags:
        assert shell.run_cell(cell.source).success or "raises-exception" in tags, cell.source
`;

async function rerun(text) {
  writeFileSync(join(folder, "n.ipynb"), text);
  const env = { HOME: folder, MPLBACKEND: "agg", FERMIAC_TOKEN: product.key };
  const { stdout } = await promisify(execFile)(join(environmentPrefix, "bin/python"), ["-c", RERUN], {
    cwd: folder,
    env,
  });
  return stdout;
}

test("cells outlive a restart, and run again only when asked", async () => {
  await succeed(product, "old = 1");
  await succeed(product, "total = np.arange(4).sum(); open('runs.txt', 'a').write('x'); print('é')", {
    reset_env: true,
  });
  await run(product, "print('before'); 1 / 0");
  await run(product, "import time; pd.NA; time.sleep(600)", { timeout_sec: 1 });
  await succeed(product, "%%time\nplt.plot([1, 2])\ntotal += 1");
  await succeed(product, "save_dataset('kept', pd.DataFrame({'y': [1.5, total]}))");
  product = await product.restart();

  const lost = await run(product, "total");
  expect(lost).toMatchObject({ state_lost: true, state_lost_reason: expect.stringContaining("replay: true") });
  expect(await replay()).toMatchObject({ status: "ok", replayed: 3, warning: expect.stringContaining("had failed") });
  const after = await succeed(product, "int(total), 'old' in globals(), open('runs.txt').read()");
  expect([after.result, after.state_lost]).toEqual(["(7, False, 'xx')", undefined]);
  expect((await succeed(product, "%history -n 1 3")).stdout).toBe("   1: old = 1\n   3: print('before'); 1 / 0\n");
});

test("the notebook has every cell with its outputs, and reruns elsewhere", async () => {
  await succeed(product, "print('sum', load_dataset('_uploaded/kept').y.sum())");
  const { url, cells: count } = await product.call("export_notebook");
  const text = await download(url);
  const cells = JSON.parse(text).cells.filter(({ execution_count }) => execution_count);
  expect([url, count, cells.length]).toEqual([expect.stringMatching(/default\.ipynb$/), 10, 10]);
  expect(cells[1]).toMatchObject({
    source: expect.stringMatching(/^import numpy as np\ntotal/),
    outputs: [{ text: "é\n" }],
  });
  expect(cells[2].outputs).toMatchObject([{ text: "before\n" }, { output_type: "error", ename: "ZeroDivisionError" }]);
  expect(cells[4].outputs.at(-1).data["image/png"]).toMatch(/^iVBOR/);
  expect(cells[7].outputs).toMatchObject([{ data: { "text/plain": "(7, False, 'xx')" } }]);

  expect(await rerun(text)).toContain("sum 8.5");
});

test("a replay stops at a cell that now fails, and keeps what came before", async () => {
  for (const code of ["a = 1", "import os; os.mkdir('once')", "b = 2"])
    await succeed(product, code, { workspace: "w" });
  expect(await replay("w")).toMatchObject({
    code: "replay_failed",
    message: expect.stringMatching(/cell 2 of 3: FileExistsError/),
    failed_code: "import os; os.mkdir('once')",
  });
  expect((await succeed(product, "a, 'b' in globals()", { workspace: "w" })).result).toBe("(1, False)");
  expect((await replay("absent")).code).toBe("workspace_not_found");
});

test("the objects that cells use come back in a replay, and in the notebook", async () => {
  const workspace = "objects";
  const make = async (name, ...args) =>
    (await product.call("call_function", { function: name, args, workspace })).object_id;
  const method = (object_id, name, ...args) => product.call("call_object_method", { object_id, method: name, args });
  const unused = await make("collections.deque");
  const inner = await make("collections.deque", [{ $tuple: [1, null] }]);
  const outer = await make("collections.deque", [inner]);
  await succeed(product, `before = len(${outer}[0])`, { workspace });
  await method(inner, "append", 'a"\n');
  await succeed(product, `seen = before, list(${outer}[0]); print(seen)`, { workspace });

  const seen = `(1, [(1, None), 'a"\\n'])`;
  expect(await replay(workspace)).toMatchObject({ status: "ok", replayed: 2 });
  expect((await succeed(product, "seen", { workspace })).result).toBe(seen);
  expect((await method(inner, "__len__")).data).toBe(2);
  expect((await method(unused, "__len__")).code).toBe("object_reset");
  expect((await product.call("list_objects", { workspace })).objects).toHaveLength(2);

  expect(await rerun(await download((await product.call("export_notebook", { workspace })).url))).toContain(seen);
});

test("a reset cancels the calls that are queued", async () => {
  const first = await startJob(product, "import time; print('in'); time.sleep(600)");
  const queued = [1, 2].map((n) => run(product, `open('queued${n}', 'w'); import time; time.sleep(600)`));
  await expect.poll(() => runningJobs(product)).toHaveLength(3);
  expect((await product.call("reset_environment")).status).toBe("ok");
  const ended = await Promise.all([product.call("wait_job", { job_id: first }), ...queued]);
  expect(ended.map(({ code }) => code)).toEqual(["reset", "reset", "reset"]);
  expect((await succeed(product, "import glob; glob.glob('queued*')")).result).toBe("[]");
});

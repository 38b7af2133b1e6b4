import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { run, succeed } from "../python/support.ts";
import { runPython, startProduct, temporaryFolder } from "../support/product.ts";
import { buildIndex } from "./index.ts";

const folder = temporaryFolder();
const built = join(folder, "built");
const env = buildIndex(join(folder, "index"), [
  { name: "leaf", version: "1.0", files: { "leaf/old.py": "" } },
  { name: "leaf", version: "2.0", files: { "leaf/lazy.py": "WORD = 'late'" } },
  { name: "branch", version: "1.0", needs: ["leaf", "numpy"], code: "import leaf" },
  { name: "hooked", version: "1.0", files: { "hooked.pth": "import builtins; builtins.HOOKED = True\n" } },
  { name: "picky", version: "1.0", needs: ["numpy"] },
  { name: "picky", version: "2.0", needs: ["numpy<1"] },
  { name: "numpy", version: "0.1" },
  { name: "heavy", version: "1.0", files: { "heavy/data.txt": "x".repeat(3_000_000) } },
  { name: "unbuilt", version: "1.0", sourceOnly: `open(${JSON.stringify(built)}, "w")` },
]);
let product = await startProduct({ args: ["--max-disk", "2MB"], env });
afterAll(async () => {
  await product.stop();
  rmSync(folder, { recursive: true, force: true });
});

const install = (user, packages, more) => user.call("install_packages", { packages, ...more });
const result = async (user, code) => (await succeed(user, code)).result;

test("a package reaches a running kernel, its subprocesses and the user's other workspaces", async () => {
  expect((await run(product, "kept = 1; import branch")).hint).toContain("install_packages");
  expect(await install(product, ["Branch"])).toMatchObject({ installed: ["branch==1.0", "leaf==2.0"], removed: [] });
  expect(await result(product, "import branch; kept, branch.leaf.VERSION")).toBe("(1, '2.0')");
  expect((await succeed(product, '!python -c "import leaf; print(leaf.VERSION)"')).stdout).toBe("2.0\n");
  const elsewhere = await product.call("call_function", { function: "leaf.VERSION", workspace: "other" });
  expect(elsewhere.data).toBe("2.0");
  expect(await install(product, ["branch", "pandas"])).toMatchObject({ status: "ok", installed: [] });
});

test("%pip installs within a cell, and what was imported before goes on working", async () => {
  const cell = await succeed(product, "%pip install -q hooked  # a comment\nimport leaf.lazy\nleaf.lazy.WORD, HOOKED");
  expect(cell).toMatchObject({ stdout: "Installed hooked==1.0.\n", result: "('late', True)" });
});

test("one user's packages are not another's, and cannot be changed from a workspace", async () => {
  const [second, third] = [await product.addUser("second"), await product.addUser("third")];
  expect((await run(second, "import leaf")).message).toContain("ModuleNotFoundError");
  expect((await run(second, "HOOKED")).message).toContain("NameError");
  await install(second, ["leaf"]);
  await install(third, ["leaf==1.0"]);
  expect((await run(second, "import leaf; open(leaf.__file__, 'a')")).message).toContain("Read-only");
  expect((await run(second, "import os; os.link(leaf.__file__, 'mine.py')")).message).toContain("OSError");
  const versions = [product, second, third].map((user) => result(user, "import leaf; leaf.VERSION"));
  expect(await Promise.all(versions)).toEqual(["'2.0'", "'2.0'", "'1.0'"]);

  // A later install leaves a version alone, and an upgrade leaves no old file behind.
  expect((await install(third, ["leaf", "branch"])).installed).toEqual(["branch==1.0"]);
  expect((await succeed(third, "!pip install -U leaf")).stdout).toMatch(
    /Installed leaf==2.0. Removed leaf==1.0.*reset/,
  );
  expect((await run(third, "import leaf.old")).message).toContain("ModuleNotFoundError");
  expect(await install(third, ["branch", "leaf"], { uninstall: true })).toMatchObject({ packages: [] });
  expect((await install(third, ["numpy"], { uninstall: true })).code).toBe("unknown_package");
});

test("the environment's own packages are never replaced", async () => {
  const user = await product.addUser("fourth");
  expect((await install(user, ["picky"])).installed).toEqual(["picky==1.0"]);
  expect((await install(user, ["picky==2.0"])).message).toContain("other versions of numpy==2");
});

test("a refused install changes nothing, and runs no code", async () => {
  const { packages } = await install(product, []);
  expect((await install(product, ["unbuilt"])).message).toContain("wheel");
  expect((await install(product, ["absent"])).code).toBe("install_failed");
  expect((await install(product, ["./leaf"])).code).toBe("invalid_arguments");
  expect((await install(product, ["heavy"])).code).toBe("disk_limit");
  expect([(await install(product, [])).packages, existsSync(built)]).toEqual([packages, false]);
});

test("packages outlast a restart, even one in the middle of a change", async () => {
  const kept = join(product.stateDir, "node/users/owner/packages");
  product = await product.restart(() => renameSync(join(kept, "site-packages"), join(kept, "previous")));
  expect(await result(product, "import branch; branch.VERSION")).toBe("'1.0'");
});

test("--python, --no-installs, --no-stan and --gpu", async () => {
  const own = join(folder, "own");
  await runPython(["-m", "venv", "--without-pip", own]);
  writeFileSync(join(own, "lib/python3.12/site-packages/in_house.py"), "def double(n): return 2 * n\n");
  const other = await startProduct({ args: ["--python", own, "--no-installs", "--no-stan", "--gpu"], env });
  onTestFinished(() => other.stop());
  expect(await result(other, "import sys, in_house; in_house.double(2), sys.prefix")).toBe(`(4, '${own}')`);
  expect((await other.call("call_function", { function: "in_house.double", args: [4] })).data).toBe(8);
  expect((await other.call("get_available_libraries")).available_count).toBe(0);
  expect((await install(other, ["leaf"])).message).toContain("--no-installs");
  const names = (await (await other.mcp()).listTools()).tools.map(({ name }) => name);
  expect(["execute_python", "sample", "predict"].filter((name) => names.includes(name))).toEqual(["execute_python"]);
  const client = await other.mcp();
  const { prompts } = await client.listPrompts();
  expect(client.getInstructions()).toContain("execute_python");
  const prompt = await client.getPrompt({ name: "analyse_upload" });
  const words = JSON.stringify([client.getInstructions(), prompts, prompt, (await client.listTools()).tools]);
  expect(words.match(/\bstan(_|\b)|log_lik|run_id|_runs?\b|report|\bsample\b|evaluat/gi)).toBeNull();
  expect((await other.call("execute_python", { code: "load_dataset('any')" })).message).toContain(
    "load_dataset needs pandas and pyarrow, and pandas cannot be imported",
  );
  expect((await other.call("check_model", { stan_code: "model {}" })).hint).toContain("--no-stan");
});

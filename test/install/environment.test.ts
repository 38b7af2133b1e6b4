import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";

const folder = fs.mkdtempSync(join(tmpdir(), "fermiac-install-"));
vi.stubEnv("FERMIAC_CACHE_DIR", folder);
vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
vi.spyOn(console, "error").mockImplementation(() => {});
const { ensureComplete, ensureUsable, isComplete, isUsable } = await import("../../cli/bootstrap/environment.js");
const { installBatches } = await import("../../cli/bootstrap/install.js");
const { pinnedPackages, pypiRequirements, wantedPackages } = await import("../../cli/bootstrap/package-lists.js");
const { recordUse, unusedEnvironments } = await import("../../cli/bootstrap/unused-environments.js");
const { removeUnusedEnvironments } = await import("../../cli/bootstrap/upkeep.js");
afterAll(() => fs.rmSync(folder, { recursive: true }));

const prefixOf = (name) => join(folder, "environments", name);

test.each(["cli", "compute-node"])("the pins of %s are exact, and agree with environment.yml", (part) => {
  const pins = pinnedPackages(part, "linux-64");
  for (const { spec } of pins) expect(spec).toMatch(/^[\w.-]+=[\w.+!]+=\w+$/);
  for (const requirement of pypiRequirements(part)) expect(requirement).toMatch(/^[\w-]+==[\w.]+$/);
  for (const { name, spec, isLater, module } of wantedPackages(part, "linux-64")) {
    const pin = pins.find((each) => each.name === name);
    expect(pin, `Run \`npm run pin\` for ${name}`).toMatchObject({ isLater, module });
    expect(pin.spec.split("=")[1].startsWith(spec.match(/=([\d.]*)/)?.[1] ?? "")).toBe(true);
  }
});

test("the linters and pytest are pinned with all that they need", () => {
  const linesOf = (name) => fs.readFileSync(new URL(`../../scripts/${name}`, import.meta.url), "utf8").match(/^\w.*/gm);
  const pins = linesOf("python-tools.txt");
  expect(pins).toEqual(expect.arrayContaining(linesOf("python-tools.in")));
  for (const pin of pins) expect(pin).toMatch(/^[\w-]+==[\w.]+( ;|$)/);
});

test("the batches of an install hold each package once, and Python comes before its packages", () => {
  const pins = pinnedPackages("compute-node", "linux-64");
  const batches = installBatches(pins).map((batch) => batch.map(({ name }) => name));
  expect(batches.flat().sort()).toEqual(pins.map(({ name }) => name).sort());
  const batchOf = (name) => batches.findIndex((batch) => batch.includes(name));
  expect(["libllvm23", "python", "numpy", "pandas", "ipython"].map(batchOf)).toEqual([0, 1, 2, 2, 2]);
});

test("each stage is done again if it was interrupted, and not if it finished", async () => {
  const packages = [
    { name: "python", spec: "python=3.12.1=0", isLater: false, module: "python" },
    { name: "pytorch", spec: "pytorch=2.1=0", isLater: true, module: "torch" },
  ];
  const prefix = prefixOf("staged");
  const environment = { part: "staged", label: "a test", prefix, isPinned: true, packages, requirements: [] };
  const installerEndsWith = (ending) =>
    fs.writeFileSync(
      join(folder, "micromamba"),
      `#!/bin/sh\nmkdir -p "$4" && echo "$@" >> "$4/calls" && seq 1000 && ${ending}\n`,
      { mode: 0o755 },
    );
  const hook = join(prefix, "lib/python3.12/site-packages/fermiac_pending_imports.pth");

  installerEndsWith("echo no such package; kill -9 $$");
  const { message } = await ensureUsable(environment).catch((error) => error);
  expect(message).toMatch(/no such package\nIts whole output is in .*staged\.log/);
  expect(message.split("\n").length).toBeLessThan(12);
  expect(isUsable(environment)).toBe(false);

  installerEndsWith("true");
  await ensureUsable(environment);
  expect([isUsable(environment), isComplete(environment)]).toEqual([true, false]);
  expect(fs.readFileSync(hook, "utf8")).toContain('["torch"]');

  installerEndsWith("false");
  await expect(ensureComplete(environment)).rejects.toThrow("run the command again");
  expect(fs.readFileSync(join(prefix, ".fermiac-progress"), "utf8")).toContain("install failed");

  installerEndsWith("true");
  await Promise.all([ensureComplete(environment), ensureComplete(environment)]);
  expect([isComplete(environment), fs.existsSync(hook)]).toEqual([true, false]);
  expect(fs.readFileSync(join(prefix, "calls"), "utf8").match(/--no-deps.*/g)).toEqual(
    ["python=3.12.1=0", "pytorch=2.1=0", "pytorch=2.1=0"].map((spec) => `--no-deps ${spec}`),
  );
});

test("an environment is removed once no copy of Fermiac needs it and nothing runs from it", async () => {
  function make(name, markers, ageDays = 0) {
    fs.mkdirSync(prefixOf(name), { recursive: true });
    const time = new Date(Date.now() - ageDays * 86_400_000);
    for (const marker of markers) {
      fs.writeFileSync(join(prefixOf(name), marker), "");
      fs.utimesSync(join(prefixOf(name), marker), time, time);
    }
    return prefixOf(name);
  }
  const both = [".fermiac-ready", ".fermiac-complete"];
  const [before, after, running, ofAnother] = [1, 2, 3, 4].map((n) => make(`cli-abcdef0${n}`, both));
  const ofIdleNode = make("compute-node-abcdef05", both);
  const releasedRecent = make("compute-node-abcdef06", [".fermiac-ready"], 29);
  const releasedOld = make("compute-node-abcdef07", [".fermiac-ready"], 31);
  recordUse({ part: "cli", prefix: before });
  recordUse({ part: "cli", prefix: after });
  recordUse({ part: "compute-node", prefix: ofIdleNode });
  fs.rmSync(fs.globSync(join(folder, "uses/copy_*_compute-node"))[0]);
  fs.symlinkSync(basename(ofAnother), join(folder, "uses/copy_another_cli"));
  const program = spawn("cat", [], { argv0: join(running, "bin/node") });
  await once(program, "spawn");

  await removeUnusedEnvironments();
  expect([before, releasedOld].filter(fs.existsSync)).toEqual([]);
  expect([after, running, ofAnother, ofIdleNode, releasedRecent].every(fs.existsSync)).toBe(true);

  program.kill();
  await once(program, "exit");
  fs.lutimesSync(join(folder, "uses/copy_another_cli"), 0, 0);
  expect(unusedEnvironments()).toEqual([running, ofAnother]);
});

import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { checkSandbox } from "../../compute-node/src/sandbox/check.ts";
import { processTree } from "../../compute-node/src/sandbox/process-tree.ts";
import { createSandbox } from "../../compute-node/src/sandbox/sandbox.ts";
import { createWatchdog } from "../../compute-node/src/sandbox/watchdog.ts";
import { settingsIn } from "../support/node-settings.ts";
import { commandOf, eventually, temporaryFolder } from "../support/product.ts";

const MB = 1024 ** 2;
const folder = temporaryFolder();
const settings = await settingsIn(folder, { maxMemory: 200 * MB, maxProcesses: 30, maxDisk: 5 * MB });
const sandbox = createSandbox(settings);
const shell = (script, launch = {}) => sandbox.run({ command: ["sh", "-c", script], ...launch });
afterAll(() => rmSync(folder, { recursive: true }));

test("a mount shows the operator's files and none of the node's", async () => {
  writeFileSync(join(folder, "notes.txt"), "visible");
  mkdirSync(join(folder, "work"));
  for (const hidden of [settings.datasetsDir, settings.stateDir, settings.resultsDir])
    writeFileSync(join(hidden, "secret.txt"), "sealed");
  symlinkSync(join(settings.datasetsDir, "secret.txt"), join(folder, "link.txt"));
  const script = `cd "${folder}"; cat notes.txt link.txt */secret.txt */*/secret.txt; echo made > work/made.txt; echo more >> notes.txt; touch new.txt`;
  expect(await shell(script, { operatorWritable: [folder] })).toMatchObject({
    stdout: "visible",
    stderr: expect.stringMatching(/new.txt.*Read-only/),
  });
  expect(readFileSync(join(folder, "work/made.txt"), "utf8")).toBe("made\n");
  expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("visiblemore\n");
});

test("a link that a user leaves in a mount is not followed when the next sandbox is set up", async () => {
  const [shared, elsewhere] = [join(folder, "shared"), join(folder, "elsewhere")];
  const [scripts, inner] = [join(shared, "scripts"), join(shared, "deep/inner")];
  for (const path of [scripts, inner, join(elsewhere, "inner")]) mkdirSync(path, { recursive: true });
  writeFileSync(join(elsewhere, "inner/other.txt"), "not shared");
  const access = { operatorWritable: [shared, inner], operatorReadable: [scripts], cwd: shared };
  const swap = `rm -r scripts deep && ln -s ${elsewhere} scripts && ln -s ${elsewhere} deep`;
  expect((await shell(swap, access)).code).toBe(0);
  const next = await shell(`cat */inner/other.txt; grep -c ${shared} /proc/self/mountinfo`, access);
  expect(next.stdout).toBe("1\n");
});

test.each([
  ["0.100.0", false, true],
  ["0.9.0", false, false],
  ["0.100.0", true, false],
])("the system's bubblewrap %s, in a mount: %s, is used: %s", (version, isMounted, isUsed) => {
  const bin = join(folder, "bin");
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "bwrap"), `#!/bin/sh\necho bubblewrap ${version}`, { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  const { command } = createSandbox({ ...settings, mounts: isMounted ? [bin] : [] }).describe({ command: ["true"] });
  vi.unstubAllEnvs();
  expect(command[0]).toBe(isUsed ? join(bin, "bwrap") : join(settings.environment, "bin/bwrap"));
});

test("a private folder cannot be moved out from under its cover", async () => {
  const datasetsDir = join(folder, "project/data/sets");
  mkdirSync(datasetsDir, { recursive: true });
  writeFileSync(join(datasetsDir, "secret.txt"), "sealed");
  const run = (script) =>
    createSandbox({ ...settings, datasetsDir }).run({
      command: ["sh", "-c", script],
      operatorWritable: [folder],
      cwd: folder,
    });
  await run(
    "python -c \"import os; os.rename('project/data', 'project/moved')\"; python -c \"import os; os.rename('project', 'moved')\"",
  );
  expect((await run("grep -rs sealed project moved")).stdout).toBe("");
  expect(readFileSync(join(datasetsDir, "secret.txt"), "utf8")).toBe("sealed");
});

test("a mount within a private folder stops the node", async () => {
  const mount = join(settings.datasetsDir, "protected");
  mkdirSync(mount);
  await expect(checkSandbox({ ...settings, mounts: [mount] })).rejects.toThrow("which user code must not see");
});

test("the node's variables, processes and network are out of reach", async () => {
  process.env.FERMIAC_TEST_SECRET = "sealed";
  expect((await shell("env; cat /proc/*/environ")).stdout).not.toContain("sealed");
  expect((await shell("ls -d /proc/[0-9]*")).stdout.trim().split("\n").length).toBeLessThan(5);

  const server = createServer((socket) => socket.end("reached")).listen(0, "127.0.0.1");
  await eventually(() => server.listening);
  const dial = `python -c "import socket; print(socket.create_connection(('127.0.0.1', ${server.address().port})).recv(9))"`;
  expect((await shell(dial)).stderr).toContain("ConnectionRefusedError");
  expect((await shell(dial, { network: true })).stdout).toContain("reached");
  server.close();
});

test("a kill reaches a process that left its session", async () => {
  const running = sandbox.start({ command: ["sh", "-c", "setsid sleep 701 & sleep 702"] });
  const sleepers = () => processTree([running.child.pid]).filter((pid) => commandOf(pid).startsWith("sleep"));
  const pids = await eventually(() => sleepers().length === 2 && sleepers());
  running.kill();
  await eventually(() => pids.every((pid) => commandOf(pid) === ""));
  expect((await running.exited).code).not.toBe(0);
});

test.each([
  ["memory_limit", "python -c \"import time; x = b'x' * (400 * 2**20); time.sleep(700)\""],
  ["process_limit", "for i in $(seq 60); do sleep 700 & done; wait"],
  ["disk_limit", "head -c 6000000 /dev/zero > 0; for i in $(seq 7000); do echo > $i; sleep 0.1; done"],
])("%s stops its own processes and no others", async (code, script) => {
  const work = join(settings.stateDir, code);
  mkdirSync(work);
  using guard = createWatchdog(settings.limits).guard([work]);
  const bystander = sandbox.start({ command: ["cat"] });
  await expect(shell(script, { guard, cwd: work, writable: [work] })).rejects.toMatchObject({ code });
  bystander.child.stdin.end();
  expect((await bystander.exited).code).toBe(0);
});

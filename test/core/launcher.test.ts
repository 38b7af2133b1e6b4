// Starting and stopping, and what is said when a start cannot work.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, globSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { downloadMicromamba } from "../../cli/bootstrap/installer.js";
import { checkFolder } from "../../cli/doctor/checks.ts";
import { folderId } from "../../cli/local/state.ts";
import { signalProcess } from "../../compute-node/src/sandbox/process-tree.ts";
import { begin, ENDLESS, expectOneResult, newFit } from "../faults/fits.ts";
import { commandOf, eventually, fermiac, startProduct, temporaryFolder } from "../support/product.ts";

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

async function serve(respond) {
  const server = createServer(respond).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  return { port: String(port), url: `http://127.0.0.1:${port}`, [Symbol.dispose]: () => server.close() };
}

test("Ctrl-C leaves nothing running, and a second start on the same state folder is refused", async () => {
  const stateDir = join(folder, "interrupted");
  const product = await startProduct({ stateDir, detached: true });
  const second = await fermiac(["start", "--port", "0", "--state-dir", stateDir]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(product.url) });
  await begin(product, "sample", ENDLESS);
  await begin(product, "execute_python", { code: "import subprocess; subprocess.run(['sleep', '999'])" });
  await eventually(() => product.processes().some(({ command }) => command.startsWith("sleep")));
  const started = product.processes();
  process.kill(-product.child.pid, "SIGINT");
  await eventually(() => started.every(({ pid }) => commandOf(pid) === ""));
  expect(await eventually(() => product.child.exitCode === 0)).toBe(true);
});

test("a fit outlives kill -9 of everything", async () => {
  const product = await startProduct({ stateDir: join(folder, "killed") });
  process.kill(product.daemonPid(), "SIGSTOP");
  const fit = newFit();
  const jobId = await begin(product, "fit_and_evaluate", fit);
  for (const { pid } of product.processes()) signalProcess(pid, "SIGKILL");
  const restarted = await product.restart();
  await expectOneResult(restarted, jobId, fit).finally(restarted.stop);
});

test("kill -9 of the launcher leaves nothing running, and its lock does not pass to a process with its id", async () => {
  const stateDir = join(folder, "orphaned");
  const product = await startProduct({ stateDir });
  const started = product.processes();
  product.child.kill("SIGKILL");
  await eventually(() => started.every(({ pid }) => commandOf(pid) === ""));
  const lock = join(stateDir, `instance-${folderId(stateDir)}.lock`);
  const reused = readlinkSync(lock).replace(/^\d+/, process.pid);
  rmSync(lock);
  symlinkSync(reused, lock);
  expect((await fermiac(["execute", "6 * 7", "--state-dir", stateDir])).stdout).toBe("42\n");
});

test("a client command starts an instance of its own, and stops it once others are done with it", async () => {
  const stateDir = join(folder, "own instance");
  const execute = (code) => fermiac(["execute", `import os, time\n${code}`, "--state-dir", stateDir]);
  const first = execute("open('held', 'w')\nwhile os.path.exists('held'): time.sleep(0.02)");
  const held = join(stateDir, "node/users/owner/workspaces/default/held");
  await eventually(() => existsSync(held));
  const second = execute("time.sleep(1); print('outlasted')");
  await eventually(() => globSync("guests/*/*", { cwd: stateDir }).length > 0);
  rmSync(held);
  expect([(await first).code, (await second).stdout]).toEqual([0, "outlasted\n"]);
  expect(existsSync(join(stateDir, "instance.json"))).toBe(false);
});

test("start and doctor name a busy port, and doctor a server that is not Fermiac", async () => {
  using other = await serve((_, response) => response.end("something else"));
  const state = ["--state-dir", join(folder, "doctor")];
  const busy = expect.stringContaining(`Port ${other.port} is in use`);
  expect(await fermiac(["start", "--port", other.port, ...state])).toMatchObject({ code: 1, stderr: busy });
  expect(await fermiac(["doctor", "--port", other.port, ...state])).toMatchObject({ code: 1, stdout: busy });
  expect((await fermiac(["doctor", "--url", other.url, ...state])).stdout).toContain("The Worker does not answer");
  expect(await fermiac(["doctor", "--port", "0", ...state])).toMatchObject({ code: 0 });
});

test("doctor names a full disk", () => {
  expect(() => checkFolder(join(folder, "not/yet"), "--state-dir", 2 ** 60)).toThrow(/nearly full.*--state-dir/);
});

test("micromamba is kept only if it matches its checksum", async () => {
  let checksum = "0".repeat(64);
  using release = await serve((request, response) =>
    response.end(request.url.endsWith(".sha256") ? checksum : "program"),
  );
  const target = join(folder, "downloaded");
  await expect(downloadMicromamba(target, release.url)).rejects.toThrow("checksum");
  expect(existsSync(target)).toBe(false);
  checksum = createHash("sha256").update("program").digest("hex");
  await downloadMicromamba(target, release.url);
  expect(readFileSync(target, "utf8")).toBe("program");
});

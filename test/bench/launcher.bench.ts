// Start-up, idle memory, and the command line against a running server.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { packageRoot } from "../../cli/bootstrap/paths.js";
import { claimPort } from "../../cli/local/ports.ts";
import { commandOf, eventually, startProduct, temporaryFolder } from "../support/product.ts";
import { median, memoryOf, race, time } from "./harness.ts";

/** As in the user's shell, where `node` may be an older one than this process's. */
const env = { ...process.env, PATH: process.env.FERMIAC_USER_PATH ?? process.env.PATH };

async function timeStart(stateDir) {
  const port = await claimPort("127.0.0.1", 0, "--port");
  const args = ["start", "--", "--port", String(port), "--state-dir", stateDir];
  const npm = spawn("npm", args, { cwd: packageRoot, env, stdio: ["ignore", "pipe", "ignore"], detached: true });
  const health = () =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      (response) => response.json(),
      () => null,
    );
  const ms = await time(() => eventually(async () => (await health())?.status === "healthy"));
  process.kill(-npm.pid, "SIGINT");
  await once(npm.stdout.resume(), "close");
  return ms;
}

export default async function (bench) {
  const stateDir = temporaryFolder();
  const starts = [];
  for (let round = 0; round < 5; round++) starts.push(await timeStart(stateDir));
  bench.report("`npm start` to healthy", median(starts) / 1000, "s", { atMost: 3 });
  rmSync(stateDir, { recursive: true });

  const product = await startProduct();
  await sleep(5000);
  bench.report("idle daemon", memoryOf(product.daemonPid()), "MB", { atMost: 150 });
  const all = product.processes().filter(({ pid }) => commandOf(pid));
  bench.report(
    "idle: launcher, workerd, daemon and warm workers",
    all.reduce((sum, { pid }) => sum + memoryOf(pid), 0),
    "MB",
  );

  const args = ["bin/fermiac.js", "execute", "print(1)", "--state-dir", product.stateDir];
  const { execute } = await race(
    { execute: () => promisify(execFile)("node", args, { cwd: packageRoot, env }) },
    { rounds: 15, warmUp: 2 },
  );
  bench.report("`fermiac execute` against a running server", execute / 1000, "s", { atMost: 0.25 });
  await product.stop();
}

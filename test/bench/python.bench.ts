import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startJob } from "../python/support.ts";
import { startProduct } from "../support/product.ts";
import { median, memoryOf, peerEnvironment, race, time } from "./harness.ts";
import { startPeer } from "./peer.ts";

const WARM = "x = 6 * 7\nprint(x)";
const FIRST = `import numpy as np, pandas as pd, matplotlib.pyplot as plt
print(pd.DataFrame({"a": np.arange(5)}).a.sum(), plt.get_fignums())`;
/** About the least time between the calls of a model, and enough for a spare to warm. */
const THINKING_MS = 2500;

const both = (ours, theirs) => `${ours.toFixed(2)} ms against ${theirs.toFixed(2)} ms`;

async function execute(user, code, args = {}) {
  const result = await user.call("execute_python", { code, ...args });
  if (result.status !== "ok") throw new Error(result.message);
}

async function warmCalls(bench, product, peer) {
  const { ours, ipykernel, inProcess } = await race(
    {
      ours: () => execute(product, WARM),
      ipykernel: () => peer.call("in_ipykernel", { code: WARM }),
      inProcess: () => peer.call("in_process", { code: WARM }),
    },
    { rounds: 1000, warmUp: 1000 },
  );
  bench.report("Warm call: speed-up over FastMCP with ipykernel", ipykernel / ours, "x", {
    atLeast: 2,
    detail: both(ours, ipykernel),
  });
  bench.report("Warm call: time relative to FastMCP with exec", ours / inProcess, "x", {
    atMost: 1.5,
    detail: both(ours, inProcess),
  });
}

async function firstCalls(bench, product, peer) {
  const times = { new: [], reset: [], ipykernel: [] };
  for (let round = 0; round < 5; round++) {
    await sleep(THINKING_MS);
    times.ipykernel.push((await peer.call("time_new_ipykernel", { code: FIRST })).structuredContent.result);
    times.reset.push(await time(() => execute(product, FIRST, { reset_env: true })));
    times.new.push(await time(() => execute(product, FIRST, { workspace: `new${round}` })));
  }
  const theirs = median(times.ipykernel);
  for (const kind of ["new", "reset"]) {
    const ours = median(times[kind]);
    bench.report(`First call in a ${kind} workspace: speed-up over starting ipykernel`, theirs / ours, "x", {
      atLeast: 10,
      detail: both(ours, theirs),
    });
  }
}

async function besideBusyUser(bench, product) {
  const busy = await product.addUser("busy");
  const job_id = await startJob(busy, "print('looping')\nwhile True: pass");
  const { ours } = await race({ ours: () => execute(product, WARM) }, { rounds: 300 });
  await busy.call("cancel_job", { job_id });
  bench.report("Median call beside another user's busy loop", ours, "ms", { atMost: 20 });
}

async function printingMuch(bench, product) {
  const pids = { daemon: product.daemonPid(), Worker: product.workerdPid() };
  const sizes = Object.entries(pids).map(([name, pid]) => ({ name, pid, before: memoryOf(pid), most: 0 }));
  const watch = setInterval(() => {
    for (const size of sizes) size.most = Math.max(size.most, memoryOf(size.pid));
  }, 5);
  const ms = await time(() => execute(product, "line = 'x' * 1023\nfor _ in range(2**20): print(line)"));
  clearInterval(watch);
  for (const { name, before, most } of sizes) {
    bench.report(`Growth of the ${name} while code prints 1 GB`, most - before, "MB", {
      atMost: 50,
      detail: `in ${(ms / 1000).toFixed(1)} s`,
    });
  }
}

export default async function (bench) {
  const bin = peerEnvironment(["fastmcp", "ipykernel", "jupyter_client"]);
  await using peer = await startPeer(bin, (port) => ["python", join(import.meta.dirname, "python_peer.py"), port]);
  const product = await startProduct();
  try {
    await execute(product, WARM);
    await printingMuch(bench, product);
    await firstCalls(bench, product, peer);
    await warmCalls(bench, product, peer);
    await besideBusyUser(bench, product);
  } finally {
    await product.stop();
  }
}

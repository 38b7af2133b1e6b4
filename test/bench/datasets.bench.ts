import { execFile } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { WebSocket } from "ws";
import { claimPort } from "../../cli/local/ports.ts";
import { nodeHeaders } from "../../compute-node/src/link/hub-client.ts";
import { form } from "../datasets/support.ts";
import { startBareWorker } from "../datasets/worker.ts";
import { createRandom } from "../stan/fixtures.ts";
import { startNode } from "../support/cluster.ts";
import { temporaryFolder } from "../support/product.ts";
import { memoryOf, race, time } from "./harness.ts";

const MB = 2 ** 20;
const MODEL = "data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] a; vector[N] y; }";

function rowsOf(count, seed) {
  const { normal, poisson } = createRandom(seed);
  const row = () => [
    ...Array.from({ length: 5 }, () => normal(0, 30).toFixed(5)),
    poisson(4),
    `site${poisson(9)}`,
    normal().toFixed(5),
  ];
  return `${Array.from({ length: count }, row).join("\n")}\n`;
}

const HEADER = "a,b,c,d,e,count,site,y\n";

function writeTable(path, isEnough) {
  writeFileSync(path, HEADER);
  for (let rows = 0; !isEnough(rows, statSync(path).size); rows += 10_000)
    appendFileSync(path, rowsOf(10_000, rows + 1));
  return path;
}

async function curl(headers, ...args) {
  const flags = Object.entries(headers).flatMap(([name, value]) => ["-H", `${name}: ${value}`]);
  return JSON.parse(
    (await promisify(execFile)("curl", ["-sS", "--fail-with-body", "-H", "Expect:", ...flags, ...args])).stdout,
  );
}

/**
 * The most that the Worker's isolate grows by during `work`, in MB, garbage included. The process's own size would
 * also count Miniflare's R2, which runs in other isolates.
 */
async function isolateGrowth(inspectorPort, work) {
  const targets = await (await fetch(`http://127.0.0.1:${inspectorPort}/json`)).json();
  const socket = new WebSocket(targets.find(({ id }) => id.endsWith("fermiac")).webSocketDebuggerUrl);
  await once(socket, "open");
  async function size() {
    socket.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
    const { result } = JSON.parse((await once(socket, "message"))[0]);
    return (result.usedSize + result.backingStorageSize + result.embedderHeapUsedSize) / MB;
  }
  const before = await size();
  let [peak, isDone] = [before, false];
  const working = work().finally(() => {
    isDone = true;
  });
  while (!isDone) peak = Math.max(peak, await size());
  await working;
  socket.close();
  return peak - before;
}

export default async function (bench) {
  const root = temporaryFolder();
  const inspectorPort = await claimPort("127.0.0.1", 0, "the inspector");
  const worker = await startBareWorker({ inspectorPort });
  const nodeKey = await worker.createKey("node", "node");
  const upload = (path) =>
    curl({ authorization: `Bearer ${worker.key}` }, "-F", `train=@${path}`, `${worker.url}/dataset/table`);
  const storeOnly = async (path) => worker.call("cancel_job", { job_id: (await upload(path)).job_id });
  let node = null;
  try {
    const large = writeTable(join(root, "large.csv"), (_, bytes) => bytes > 99 * MB);
    const growth = await isolateGrowth(inspectorPort, () => storeOnly(large));
    bench.report("Upload of 100 MB: growth of the Worker's memory", growth, "MB", { atMost: 40 });
    const plain = (round) =>
      curl(nodeHeaders(nodeKey, "bench"), "-T", large, `${worker.url}/node/object?key=plain${round}`);
    const ms = await race({ plain, form: () => storeOnly(large) }, { rounds: 3 });
    const detail = `${Math.round(ms.form)} ms against ${Math.round(ms.plain)} ms`;
    bench.report("Upload of 100 MB: speed of storing, beside a plain stream into R2", ms.plain / ms.form, "x", {
      atLeast: 0.5,
      detail,
    });

    node = await startNode(worker.url, nodeKey, { stateDir: join(root, "node"), args: ["--no-python"] });
    bench.report("Upload of 100 MB: until a node has also read and checked it", await time(() => upload(large)), "ms");

    const small = await race(
      {
        "curl-style upload": (round) =>
          worker.fetch("/dataset/small", form({ train: HEADER + rowsOf(200, round + 50) })),
        upload_dataset: (round) =>
          worker.call("upload_dataset", { name: "small", csv: HEADER + rowsOf(200, round + 500) }),
        get_data_summary: () => worker.call("get_data_summary", { dataset: "_uploaded/small" }),
      },
      { rounds: 30, warmUp: 5 },
    );
    for (const [name, each] of Object.entries(small)) bench.report(`A new table of 200 rows: ${name}`, each, "ms");

    async function readAndBind(count) {
      const path = writeTable(join(root, "rows.csv"), (rows) => rows >= count);
      return time(async () => {
        await upload(path);
        const { binds, message } = await worker.call("check_model", { stan_code: MODEL, dataset: "_uploaded/table" });
        if (!binds) throw new Error(message);
      });
    }
    const [quarter, million] = [await readAndBind(250_000), await readAndBind(1_000_000)];
    const times = `${Math.round(million)} ms against ${Math.round(quarter)} ms`;
    bench.report("Upload and bind: a million rows, beside a quarter of them", million / quarter, "x", {
      atMost: 4.5,
      detail: times,
    });
    bench.report("Upload and bind: the daemon's peak memory", memoryOf(node.daemonPid(), "VmHWM"), "MB", {
      atMost: 500,
    });
  } finally {
    await node?.stop();
    await worker.stop();
    rmSync(root, { recursive: true });
  }
}

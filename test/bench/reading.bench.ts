// From the first byte sent until the table is read and checked, beside pandas reading the same file from disk.
// MEGABYTES=10,100,1000 chooses the sizes. Up to 100 MB a file goes as one form, and above that in parts.
import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { FermiacClient } from "../../cli/client/client.ts";
import { uploadDataset } from "../../cli/client/upload.ts";
import { readTable } from "../../compute-node/src/datasets/reader/read-table.ts";
import { startBareWorker } from "../datasets/worker.ts";
import { createRandom } from "../stan/fixtures.ts";
import { startNode } from "../support/cluster.ts";
import { environmentPrefix, temporaryFolder } from "../support/product.ts";
import { memoryOf, time } from "./harness.ts";

const MB = 2 ** 20;
const PANDAS =
  "import sys, time, pandas; t = time.perf_counter(); pandas.read_csv(sys.argv[1]); print(time.perf_counter() - t)";
const { normal, poisson } = createRandom(1);
const reals = (length) => Array.from({ length }, () => normal(0, 30).toFixed(5));
const SHAPES = { long: () => [...reals(5), poisson(4), `site${poisson(9)}`, ...reals(1)], wide: () => reals(2000) };

function writeTable(path, row, megabytes) {
  const names = row().map((_, at) => `c${at}`);
  const block = `${Array.from({ length: 100_000 / names.length }, row).join("\n")}\n`;
  writeFileSync(path, `${names}\n`);
  while (statSync(path).size + block.length < megabytes * MB) appendFileSync(path, block);
}

export default async function (bench) {
  const root = temporaryFolder();
  const [path, folder] = [join(root, "table.csv"), join(root, "parsed")];
  const worker = await startBareWorker();
  const options = { stateDir: join(root, "node"), args: ["--no-python"] };
  const node = await startNode(worker.url, await worker.createKey("node", "node"), options);
  const form = [
    "-sS",
    "--fail-with-body",
    "-H",
    "Expect:",
    "-H",
    `authorization: Bearer ${worker.key}`,
    "-F",
    `train=@${path}`,
  ];
  const curl = () => promisify(execFile)("curl", [...form, `${worker.url}/dataset/table`]);
  const inParts = () => uploadDataset(new FermiacClient({ url: worker.url, token: worker.key }), "table", path);
  try {
    mkdirSync(folder);
    for (const megabytes of (process.env.MEGABYTES ?? "10,100").split(",").map(Number)) {
      for (const [shape, row] of Object.entries(SHAPES)) {
        writeTable(path, row, megabytes);
        const upload = await time(megabytes <= 100 ? curl : inParts);
        const own = await time(() => readTable({ path, folder, format: "csv", rules: {} }));
        const pandas = 1000 * Number(execFileSync(join(environmentPrefix, "bin/python"), ["-c", PANDAS, path]));
        bench.report(
          `${megabytes} MB, ${shape}: the upload's reply`,
          upload,
          "ms",
          megabytes === 100 ? { atMost: 2500 } : {},
        );
        const detail = `${Math.round(own)} ms against ${Math.round(pandas)} ms`;
        bench.report(`${megabytes} MB, ${shape}: the reader's speed, beside read_csv`, pandas / own, "x", { detail });
        await worker.call("delete_data", { dataset: "_uploaded/table" });
      }
    }
    bench.report("The daemon's peak memory", memoryOf(node.daemonPid(), "VmHWM"), "MB");
  } finally {
    await node.stop();
    await worker.stop();
    rmSync(root, { recursive: true });
  }
}

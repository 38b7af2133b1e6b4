import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pythonSourceFolder } from "../../compute-node/src/folders.ts";
import { seededRandom } from "../statistics/support.ts";
import { environmentPrefix, startProduct } from "../support/product.ts";
import { heldOutLine, succeeded, trainingLine, upload } from "../workflow/models.ts";
import { race } from "./harness.ts";

const { normal, uniform } = seededRandom(5);

function startArviz() {
  const env = { ...process.env, PYTHONPATH: pythonSourceFolder, MPLBACKEND: "agg", OPENBLAS_NUM_THREADS: "1" };
  const script = join(import.meta.dirname, "checks_peer.py");
  const child = spawn(join(environmentPrefix, "bin/python"), [script], { env, stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const job = (name, run) => async () => {
    child.stdin.write(`${name} ${run.samples_path}\n`);
    if ((await answers.next()).done) throw new Error("ArviZ failed.");
  };
  return { job, [Symbol.dispose]: () => child.kill() };
}

/** Ten columns besides the response: numbers, levels and a time. */
function uploadRows(product, rows) {
  const list = (make) => Array.from({ length: rows }, (_, row) => make(row));
  const numbers = Object.fromEntries([..."abcdef"].map((name) => [name, list(normal)]));
  const level = (count) => list(() => `level ${Math.floor(count * uniform())}`);
  const x = list(normal);
  const columns = { ...numbers, kind: level(4), site: level(40), day: list((row) => row), x };
  return upload(product, `rows_${rows}`, { ...columns, y: x.map((value) => value + normal()) });
}

export default async (bench) => {
  const product = await startProduct();
  const call = async (name, args) => succeeded(await product.call(name, args));
  const checksOf = ({ run_id }) => ({
    check_predictions: () => call("check_predictions", { run_id }),
    check_priors: () => call("check_priors", { run_id }),
  });
  try {
    const dataset = await uploadRows(product, 1000);
    const run = await call("sample", { dataset, stan_code: trainingLine() });
    const first = await race(checksOf(run), { rounds: 1 });
    const small = await race(checksOf(run), { rounds: 3 });
    const wide = await call("sample", { dataset: await uploadRows(product, 10_000), stan_code: trainingLine() });
    const large = await race(checksOf(wide), { rounds: 1 });
    for (const name of Object.keys(first)) {
      bench.report(`${name}, on 4,000 draws of 1,000 rows`, small[name], "ms", { atMost: 1000 });
      bench.report("  its first call", first[name], "ms", { atMost: 1000 });
      const detail = `${large[name].toFixed(0)} ms`;
      bench.report("  on ten times the rows", large[name] / small[name], "x", { atMost: 10, detail });
    }

    const folded = await call("fit_and_evaluate", { dataset, stan_code: heldOutLine(), validation: { folds: 10 } });
    const heldOut = () => call("check_predictions", { run_id: folded.run_id, held_out: true });
    const folds = await race({ heldOut }, { rounds: 2 });
    bench.report("check_predictions, on 10 held-out folds of 1,000 rows", folds.heldOut, "ms", { atMost: 1000 });

    using arviz = startArviz();
    for (const [name, ours] of Object.entries(checksOf(run)).reverse()) {
      const times = await race({ ours, theirs: arviz.job(name.replace("check_", ""), run) }, { rounds: 1, warmUp: 1 });
      const detail = `${times.ours.toFixed(0)} ms against ${times.theirs.toFixed(0)} ms`;
      bench.report(`${name}, against ArviZ`, times.theirs / times.ours, "x", { atLeast: 2, detail });
    }
  } finally {
    await product.stop();
  }
};

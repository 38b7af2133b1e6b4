import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { makeRows, toCsv } from "../stan/fixtures.ts";
import { environmentPrefix, startProduct } from "../support/product.ts";
import { succeeded } from "../workflow/models.ts";
import { race } from "./harness.ts";

const stan_code = `
data { int N, J; array[N] int<lower=1, upper=J> tree; vector[N] x; array[N] int<lower=0, upper=1> y; }
parameters { vector[J] alpha; real beta; }
model { alpha ~ normal(0, 2); beta ~ normal(0, 2); y ~ bernoulli_logit(alpha[tree] + beta * x); }
generated quantities {
  vector[N] p = inv_logit(alpha[tree] + beta * x);
  array[N] int y_rep = bernoulli_rng(p);
}`;

function startPeer() {
  const python = join(environmentPrefix, "bin/python");
  const child = spawn(python, [join(import.meta.dirname, "answers_peer.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(...request) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    return JSON.parse((await lines.next()).value);
  }
  return { ask, [Symbol.dispose]: () => child.kill() };
}

async function fit(product, count) {
  const rows = makeRows(count, 7, ({ normal, flip }, index) => {
    const x = normal();
    return { tree: ["alder", "birch", "cedar"][index % 3], x, y: flip(1 / (1 + Math.exp(1 - (index % 3) - x))) };
  });
  const call = async (name, args) => succeeded(await product.call(name, args));
  const { dataset } = await call("upload_dataset", { name: `rows_${count}`, csv: toCsv(rows) });
  const { run_id, samples_path } = await call("sample", { dataset, stan_code });
  const jobs = {
    expression: () => call("get_run", { run_id, expressions: { gap: 'alpha["birch"] - alpha["alder"]' } }),
    effects: () => call("effects", { run_id, variable: "p", over: "x" }),
  };
  return { jobs, samples_path };
}

export default async (bench) => {
  using peer = startPeer();
  const product = await startProduct();
  try {
    const { jobs, samples_path } = await fit(product, 1000);
    const small = {};
    for (const [job, ours] of Object.entries(jobs)) {
      const [reading, holding] = [false, true].map((isHeld) => () => peer.ask(job, samples_path, isHeld));
      const times = await race({ ours, reading, holding }, { rounds: 5, warmUp: 1 });
      small[job] = times.ours;
      bench.report(`${job}, on 4,000 draws of 1,000 rows`, times.ours, "ms", {
        atMost: job === "effects" ? 1000 : 100,
      });
      const detail = (ms) => `the script: ${ms.toPrecision(3)} ms`;
      bench.report("  against a warm script", times.reading / times.ours, "x", {
        atLeast: 2,
        detail: detail(times.reading),
      });
      bench.report("  against one that already holds the draws", times.holding / times.ours, "x", {
        detail: detail(times.holding),
      });
    }
    const large = await race((await fit(product, 10_000)).jobs, { rounds: 1 });
    for (const [job, ms] of Object.entries(large))
      bench.report(`${job}, on ten times the rows`, ms / small[job], "x", {
        atMost: 10,
        detail: `${ms.toFixed(0)} ms`,
      });
  } finally {
    await product.stop();
  }
};

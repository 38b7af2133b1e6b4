import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { seededRandom, startStatistics } from "../statistics/support.ts";
import { environmentPrefix, startProduct } from "../support/product.ts";
import { succeeded, trainingLine, upload } from "../workflow/models.ts";
import { memoryOf, race, time } from "./harness.ts";

const { normal } = seededRandom(5);
const predicting = (code) =>
  code
    .replace("vector[N] x, y;", "$& int<lower=0> N_test; vector[N_test] x_test;")
    .replace("vector[N] y_rep", "array[N_test] real y_pred = normal_rng(alpha + beta * x_test, sigma); $&");

async function fitTwo(product, rows) {
  const x = Array.from({ length: rows }, normal);
  const dataset = await upload(product, `rows_${rows}`, { x, y: x.map((value) => value + normal()) });
  const fit = async (slope) =>
    succeeded(await product.call("sample", { dataset, stan_code: predicting(trainingLine({ slope })) }));
  return { x, line: await fit("beta"), flat: await fit("0") };
}

/** The milliseconds of each tool on a run of 4,000 draws: its first call, and the median of those after. */
async function timeTools(product, { x, line, flat }, rounds) {
  const { run_id } = line;
  const call = (name, args) => async () => succeeded(await product.call(name, args));
  const tools = {
    compare_runs: call("compare_runs", { run_ids: [run_id, flat.run_id] }),
    check_predictions: call("check_predictions", { run_id }),
    "predict, as many new rows": call("predict", { run_id, data: { x_test: x } }),
    "the report": async () => (await fetch(line.report_url)).text(),
  };
  return { first: await race(tools, { rounds: 1 }), later: await race(tools, { rounds }) };
}

async function benchStatistics(bench, name, run, rows, atMost) {
  const { statistics, folder, stop } = startStatistics();
  const files = readdirSync(join(run.samples_path, "samples")).map((file) => join(run.samples_path, "samples", file));
  const parameters = ["alpha", "beta", "sigma"];
  const request = { user: "bench", files, parameters, report: [...parameters, "y_rep"], summaryBytes: 9000 };
  const describe = (more) => () => statistics.ofRun({ ...request, method: "nuts", maxTreedepth: 10, ...more });
  const loo = { rows, entries: rows, path: join(folder, "loo") };
  const times = await race(
    { plain: describe({ loo }), plotted: describe({ loo, tracesPath: join(folder, "traces") }) },
    { rounds: 3, warmUp: 1 },
  );
  await stop();
  const baseline = await time(() => execFileSync(join(environmentPrefix, "bin/cmdstan/bin/stansummary"), files));
  const detail = `stansummary, with no LOO: ${baseline.toFixed(0)} ms`;
  bench.report(`Summary, diagnostics and LOO, ${name}`, times.plotted, "ms", { atMost, detail });
  return times;
}

export default async (bench) => {
  const product = await startProduct();
  try {
    const tiny = await benchStatistics(bench, "20 rows", (await fitTwo(product, 20)).line, 20, 100);
    bench.report("Keeping the report's traces adds to a fit", Math.max(0, tiny.plotted - tiny.plain), "ms", {
      atMost: 10,
    });

    const runs = await fitTwo(product, 1000);
    await benchStatistics(bench, "1,000 rows (8 million values)", runs.line, 1000, 4000);
    const small = await timeTools(product, runs, 3);
    for (const [name, ms] of Object.entries(small.later)) {
      bench.report(`${name}, 4,000 draws and 1,000 rows`, ms, "ms", { atMost: 1000 });
      bench.report("  its first call", small.first[name], "ms", { atMost: 1000 });
    }
    const page = await (await fetch(runs.line.report_url)).arrayBuffer();
    bench.report("The report's size", page.byteLength / 1000, "KB", { atMost: 1000 });

    const large = await timeTools(product, await fitTwo(product, 10_000), 1);
    for (const [name, ms] of Object.entries(large.later)) {
      const detail = `${ms.toFixed(0)} ms`;
      bench.report(`${name}, ten times the rows`, ms / small.later[name], "x", { atMost: 10, detail });
    }
    bench.report("The daemon's peak memory", memoryOf(product.daemonPid(), "VmHWM"), "MB", { atMost: 500 });
  } finally {
    await product.stop();
  }
};

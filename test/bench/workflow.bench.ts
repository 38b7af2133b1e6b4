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
  const fit = async (stan_code) => succeeded(await product.call("sample", { dataset, stan_code }));
  const rival = trainingLine({ slope: "0" })
    .replace("y_rep, ", "")
    .replace(/y_rep = .*/, "");
  return { x, line: await fit(predicting(trainingLine())), flat: await fit(rival) };
}

/** A call of each tool on a run of 4,000 draws. */
function toolsOn(product, { x, line, flat }) {
  const { run_id } = line;
  const call = (name, args) => async () => succeeded(await product.call(name, args));
  return {
    compare_runs: call("compare_runs", { run_ids: [run_id, flat.run_id] }),
    check_predictions: call("check_predictions", { run_id }),
    "predict 10 new rows": call("predict", { run_id, data: { x_test: x.slice(0, 10) } }),
    "predict 1,000 new rows": call("predict", { run_id, data: { x_test: x.slice(0, 1000) } }),
    "write_report on two runs, and its HTML file": async () => {
      const { html_url } = await call("write_report", {
        title: "A line",
        markdown: "Text",
        run_ids: [run_id, flat.run_id],
      })();
      await (await fetch(html_url)).text();
    },
    "The report": async () => (await fetch(line.report_url)).text(),
  };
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
    { rounds: rows < 100 ? 21 : 3, warmUp: 1 },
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
    const first = await race(toolsOn(product, runs), { rounds: 1 });
    const small = await race(toolsOn(product, runs), { rounds: 3 });
    for (const [name, ms] of Object.entries(small)) {
      bench.report(`${name}, on 4,000 draws of 1,000 rows`, ms, "ms", { atMost: 1000 });
      bench.report("  its first call", first[name], "ms", { atMost: 1000 });
    }
    const page = await (await fetch(runs.line.report_url)).arrayBuffer();
    bench.report("The report's size", page.byteLength / 1000, "KB", { atMost: 1000 });

    const large = await race(toolsOn(product, await fitTwo(product, 10_000)), { rounds: 1 });
    for (const [name, ms] of Object.entries(large)) {
      const detail = `${ms.toFixed(0)} ms`;
      bench.report(`${name}, on ten times the rows`, ms / small[name], "x", { atMost: 10, detail });
    }
    bench.report("The daemon's peak memory", memoryOf(product.daemonPid(), "VmHWM"), "MB", { atMost: 500 });
  } finally {
    await product.stop();
  }
};

// From the MCP call to the score: everything but the sampler.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { entry, lineRow, makeRows, NORMAL, program, split, startWith } from "../stan/fixtures.ts";
import { median, memoryOf, runStockPython, time } from "./harness.ts";

export const GROUPS = 12;
export function groupedRow({ normal }, index) {
  const [x, group] = [normal(), 1 + (index % GROUPS)];
  return { x, group, y: normal(1 + 2 * x + Math.sin(group), 0.5) };
}
export const HIERARCHICAL = program({
  data: "int J; array[N_train] int<lower=1, upper=J> group_train; array[N_test] int<lower=1, upper=J> group_test;",
  parameters: "real<lower=0> tau; vector[J] u;",
  model: "tau ~ normal(0, 1); u ~ normal(a, tau); y_train ~ normal(u[group_train] + b * x_train, s);",
  generated: entry("normal_lpdf(y_test[i] | u[group_test[i]] + b * x_test[i], s)"),
});
const MIXTURE = program({
  generated: entry(`log_sum_exp(log(0.9) + ${NORMAL}, log(0.1) + normal_lpdf(y_test[i] | a, 3))`),
});
const SERIES = program({
  transformedData: "vector[N_train + N_test] whole = append_row(y_train, y_test);",
  generated: entry("normal_lpdf(y_test[i] | a + b * x_test[i] + 0.01 * whole[N_train + i - 1], s)"),
});
/** Sums stand for the rows, so that a million of them cost the sampler nothing. */
export const SUMMED = program({
  transformedData: `matrix[N_train, 3] columns = append_col(rep_vector(1, N_train), append_col(x_train, y_train));
    matrix[3, 3] sums = crossprod(columns);`,
  model: "target += -N_train * log(s) - quad_form(sums, [a, b, -1]') / (2 * square(s));",
});

const CMDSTANPY = `
import logging, sys, time, cmdstanpy
logging.disable()
model = cmdstanpy.CmdStanModel(stan_file="model.stan")
for seed in range(3):
    started = time.perf_counter()
    model.sample("data.json", seed=seed, show_progress=False).summary()
    print(1000 * (time.perf_counter() - started))`;

async function stockRefit(folder, { train, test }) {
  const columns = (rows, suffix) =>
    ["x", "y", "group"].map((name) => [`${name}_${suffix}`, rows.map((row) => row[name])]);
  const data = { N_train: train.length, N_test: test.length, J: GROUPS };
  writeFileSync(join(folder, "model.stan"), HIERARCHICAL);
  writeFileSync(
    join(folder, "data.json"),
    JSON.stringify({ ...data, ...Object.fromEntries([...columns(train, "train"), ...columns(test, "test")]) }),
  );
  const stdout = await runStockPython(CMDSTANPY, folder);
  return median(stdout.trim().split("\n").map(Number));
}

export default async function (bench) {
  const line = (training, testing) => split(makeRows(training + testing, 5, lineRow), training);
  const grouped = split(makeRows(600, 5, groupedRow), 400);
  const sizes = {
    small: line(200, 200),
    wide: line(200, 2500),
    wider: line(200, 10_000),
    long: line(250_000, 20),
    longer: line(1e6, 20),
  };
  const product = await startWith({ grouped, ...sizes });

  async function call(tool, stan_code, name, more = {}) {
    const result = await product.call(tool, { stan_code, dataset: `benchmarks/${name}`, ...more });
    if (result.status !== "ok") throw new Error(result.message);
    return result;
  }
  async function typical(rounds, work) {
    const times = [];
    for (let round = 0; round <= rounds; round++) times.push(await time(() => work(round)));
    return median(times.slice(1));
  }
  const score = (code, name, rounds, config = {}) =>
    typical(rounds, (seed) => call("fit_and_evaluate", code, name, { config: { seed, ...config } }));

  try {
    const checking = await typical(7, (round) =>
      call("check_model", program().replace("0, 5", `0, ${6 + round}`), "small"),
    );
    bench.report("check_model of a new program, with a dataset", checking, "ms", { atMost: 300 });

    // Each figure is the whole call, so it bounds what is not sampling from above.
    const small = await score(program(), "small", 5);
    bench.report("200 test rows, sampling included: log_lik proved", small, "ms", { atMost: 500 });
    bench.report("the same on CmdStan, cached", await score(program(), "small", 3, { engine: "cmdstan" }), "ms");
    const sampling = await typical(5, (seed) =>
      call("sample", program({ generated: "" }), "small", { config: { seed } }),
    );
    const detail = `less ${Math.round(sampling)} ms for a plain sample`;
    bench.report("200 test rows: a mixture, checked numerically", (await score(MIXTURE, "small", 3)) - sampling, "ms", {
      atMost: 500,
      detail,
    });
    bench.report("200 test rows: a series, checked numerically", (await score(SERIES, "small", 3)) - sampling, "ms", {
      atMost: 500,
      detail,
    });

    const [ours, stock] = [await score(HIERARCHICAL, "grouped", 3), await stockRefit(product.stateDir, grouped)];
    const sides = `${Math.round(ours)} ms against ${Math.round(stock)} ms`;
    bench.report("a hierarchical refit, against CmdStanPy's sample and summary", stock / ours, "x", {
      atLeast: 2,
      detail: sides,
    });

    const growth = (name, [less, more]) =>
      bench.report(name, more / less, "x", { atMost: 5, detail: `${Math.round(less)} ms and ${Math.round(more)} ms` });
    const wide = [await score(program(), "wide", 1), await score(program(), "wider", 1)];
    bench.report("each further million values of log_lik", (wide[1] - small) / 39.2, "ms", { atMost: 500 });
    growth("10,000 test rows against 2,500", wide);
    const config = { iter_warmup: 300, iter_sampling: 200 };
    growth("a million training rows against 250,000", [
      await score(SUMMED, "long", 1, config),
      await score(SUMMED, "longer", 1, config),
    ]);
    bench.report("the daemon's peak memory over all of these", memoryOf(product.daemonPid(), "VmHWM"), "MB", {
      atMost: 500,
    });
  } finally {
    await product.stop();
  }
}

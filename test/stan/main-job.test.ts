import { execFile } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startProduct, temporaryFolder } from "../support/product.ts";
import { makeRows, split, toCsv } from "./fixtures.ts";

const MODEL = `
data { int N_train; int N_test; vector[N_train] y_train; vector[N_test] y_test; }
parameters { real mu; }
model { mu ~ normal(0, 10); y_train ~ normal(mu, 2); }
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu, 2);
}`;

const rows = split(
  makeRows(42, 11, ({ normal }, id) => ({ id, y: normal(3, 2) })),
  12,
);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// The posterior and the predictive distribution are normal.
const variance = 1 / (1 / 100 + rows.train.length / 4);
const centre = (variance * rows.train.length * mean(rows.train.map(({ y }) => y))) / 4;
const losses = rows.test.map(
  ({ y }) => (Math.log(2 * Math.PI * (variance + 4)) + (y - centre) ** 2 / (variance + 4)) / 2,
);
const nlpd = mean(losses);
const nlpdError = Math.sqrt(mean(losses.map((loss) => (loss - nlpd) ** 2)) / (losses.length - 1));

test("an upload is fitted, scored, read in Python and still there after a restart", async () => {
  const folder = temporaryFolder();
  const [datasetsDir, resultsDir] = [join(folder, "datasets"), join(folder, "results")];
  mkdirSync(datasetsDir);
  let product = await startProduct({ args: ["--datasets-dir", datasetsDir, "--results-dir", resultsDir] });
  onTestFinished(() => product.stop().then(() => rmSync(folder, { recursive: true })));

  writeFileSync(join(folder, "train.csv"), toCsv(rows.train));
  const curl = [
    "-sS",
    "-H",
    `Authorization: Bearer ${product.key}`,
    "-F",
    "train=@train.csv",
    `${product.url}/dataset/heights`,
  ];
  const upload = JSON.parse((await promisify(execFile)("curl", curl, { cwd: folder })).stdout);
  const dataset = "_uploaded/heights";
  expect(upload).toMatchObject({ status: "ok", dataset, n_train: 12 });

  mkdirSync(join(datasetsDir, dataset, "protected"), { recursive: true });
  writeFileSync(join(datasetsDir, dataset, "protected/test.csv"), toCsv(rows.test));
  await eventually(async () => (await product.call("get_data_summary", { dataset })).n_test === 30);
  expect(await product.call("check_model", { stan_code: MODEL, dataset })).toMatchObject({
    status: "ok",
    has_log_lik: true,
    log_lik_length_expr: "N_test",
    binds: true,
  });

  const runs = [];
  for (const engine of ["auto", "cmdstan", "cmdstan"]) {
    const run = await product.call("fit_and_evaluate", {
      stan_code: MODEL,
      dataset,
      notes: engine,
      config: { engine },
    });
    expect(run).toMatchObject({ status: "ok", converged: true, density_check: { status: "passed" } });
    expect(Math.abs(run.nlpd - nlpd)).toBeLessThan(0.01);
    expect(Math.abs(run.nlpd - nlpd)).toBeLessThan(5 * run.nlpd_mcse + 0.001);
    expect(Math.abs(run.nlpd_se / nlpdError - 1)).toBeLessThan(0.05);
    expect(run.samples_path).toBe(join(resultsDir, "_runs", run.run_id));
    runs.push(run);
  }
  const [run, compiled, repeated] = runs;
  expect(run.improved).toBe(true);
  expect(repeated).toMatchObject({ engine: "cmdstan", compile_cached: true, nlpd: compiled.nlpd, improved: false });

  const code = `draws = load_run("${run.run_id}")\nprint(draws.posterior["mu"].shape, float(az.summary(draws, round_to=6)["mean"].iloc[0]))`;
  const readDraws = async () => {
    const { stdout, stderr } = await product.call("execute_python", { code });
    expect(stdout, stderr).toMatch(/^\(4, 1000\) /);
    expect(Number(stdout.split(" ").at(-1))).toBeCloseTo(run.param_summary.mu.mean, 2);
  };
  await readDraws();

  // Without the node's copy, the draws must come from R2.
  rmSync(run.samples_path, { recursive: true });
  product = await product.restart();
  const history = await product.call("get_run_history", { dataset });
  expect(history).toMatchObject({ n_entries: 3, best_nlpd: Math.min(run.nlpd, compiled.nlpd) });
  expect(history.entries[0]).toMatchObject({ iter: 1, run_id: run.run_id, nlpd: run.nlpd, notes: "auto" });
  expect(await (await product.fetch(`/train/${dataset}`)).text()).toBe(toCsv(rows.train));
  const again = await product.call("get_run", { run_id: run.run_id });
  expect(again).toMatchObject({ nlpd: run.nlpd, param_summary: run.param_summary });
  expect((await fetch(again.logs_url)).status).toBe(200);
  await readDraws();
});

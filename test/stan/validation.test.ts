import { existsSync, globSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { begin, resultOf } from "../faults/fits.ts";
import { eventually } from "../support/product.ts";
import { entry, lineRow, makeRows, program, split, startWith, toCsv } from "./fixtures.ts";

const line = { ...split(makeRows(70, 3, lineRow), 50), notes: "max_evaluations: 1" };
let product = await startWith({ line });
const { datasetsDir } = product;
afterAll(() => product.stop().then(() => rmSync(datasetsDir, { recursive: true, force: true })));

const upload = async (name, rows) => (await product.call("upload_dataset", { name, csv: toCsv(rows) })).dataset;
const evaluate = (stan_code, dataset, validation, more = {}) =>
  product.call("fit_and_evaluate", { stan_code, dataset, validation, ...more });
const sample = (stan_code, dataset, more = {}) => product.call("sample", { stan_code, dataset, ...more });
const compare = (...runs) => product.call("compare_runs", { run_ids: runs.map(({ run_id }) => run_id) });
const heldOut = (run) => JSON.parse(readFileSync(join(run.samples_path, "held-out.json"), "utf8"));

const sum = (values) => values.reduce((total, value) => total + value, 0);
const logNormal = (y, mean, variance) => -0.5 * (Math.log(2 * Math.PI * variance) + (y - mean) ** 2 / variance);
/** The posterior of a mean with a N(0, 10²) prior, from values with this variance. */
function posterior(values, variance = 1) {
  const v = 1 / (1 / 100 + values.length / variance);
  return { m: (v * sum(values)) / variance, v };
}
/** The standard error of the mean of `values`, over units of equal size. */
function errorOver(values, units) {
  const means = [...Map.groupBy(values, (_, at) => units[at]).values()].map((own) => sum(own) / own.length);
  const mean = sum(means) / means.length;
  return Math.sqrt(sum(means.map((each) => (each - mean) ** 2)) / (means.length - 1) / means.length);
}
function expectClosedForm(run, exactOf, tolerance) {
  expect(run).toMatchObject({ status: "ok", density_check: { status: "passed" }, improved: true });
  const { row, fold, unit } = heldOut(run);
  const exact = row.map((number, at) => exactOf(number - 1, fold[at]));
  expect(Math.abs(run.nlpd + sum(exact) / exact.length)).toBeLessThan(tolerance);
  expect(run.nlpd_se / errorOver(exact, unit)).toBeCloseTo(1, 1);
  for (const [at, { n_test, nlpd, converged }] of run.validation.folds.entries()) {
    const own = exact.filter((_, place) => fold[place] === at + 1);
    expect([n_test, converged]).toEqual([own.length, true]);
    expect(Math.abs(nlpd + sum(own) / own.length)).toBeLessThan(5 * tolerance);
  }
}

const mean = ({ data = "", model = "", logLik = "normal_lpdf(y_test[i] | mu, 1)" } = {}) => `
  data { int N_train; int<lower=1> N_test; vector[N_train] y_train; vector[N_test] y_test; ${data} }
  parameters { real mu; } model { mu ~ normal(0, 10); y_train ~ normal(mu, 1); ${model} }
  generated quantities { ${entry(logLik)} }`;

describe("cross-validation", async () => {
  const few = makeRows(12, 5, ({ normal }, row) => ({ y: normal(3), own: row % 3 }));
  const small = await upload("few", few);
  const fromOthers = (isTraining) => (row, fold) => {
    const { m, v } = posterior(few.filter((_, other) => isTraining(other, fold)).map(({ y }) => y));
    return logNormal(few[row].y, m, 1 + v);
  };

  test("an upload gets ten random folds, whatever the seed, and the run is the fit to all rows", async () => {
    const run = await evaluate(mean(), small);
    expect(run.validation).toMatchObject({ scheme: "random", n_folds: 10, n_units: 12 });
    const { fold } = heldOut(run);
    expectClosedForm(
      run,
      fromOthers((other, own) => fold[other] !== own),
      0.015,
    );
    expect(run.param_summary.mu.mean).toBeCloseTo(posterior(few.map(({ y }) => y)).m, 1);
    expect(readFileSync(join(run.samples_path, "folds/fold-10.csv"), "utf8")).toMatch(/^lp__.*,mu\n(.*\n){200,260}$/);
    const again = await evaluate(
      mean({ logLik: "normal_lpdf(y_test[i] | mu, 1) + 0" }),
      small,
      {},
      { config: { seed: 7 } },
    );
    expect(again).toMatchObject({
      validation: { folds_id: run.validation.folds_id },
      density_check: { method: "numerical" },
    });
    expect((await compare(run, again)).ranking[1].verdict).toBe("indistinguishable");
  });

  test("the user's own folds keep the rows marked 0 for training, and are ranked apart", async () => {
    const run = await evaluate(mean(), small, { fold_col: "own" });
    expectClosedForm(
      run,
      fromOthers((other, fold) => few[other].own !== fold),
      0.02,
    );
    const history = await product.call("get_run_history", { dataset: small });
    expect(history).toMatchObject({
      best_run_id: run.run_id,
      other_rankings: [{ validation: expect.stringMatching(/^10 random/) }],
    });
    expect(history.entries.map(({ on_other_folds }) => on_other_folds)).toEqual([true, true, undefined]);
    expect((await compare(run, history.entries[0])).message).toMatch(/different folds/);
    expect(await (await fetch(history.history_url)).text()).toContain("best on its folds");
    expect(await (await fetch(run.report_url)).text()).toContain("2 folds from own");
  });

  test("whole groups are held out, and differences are paired over them", async () => {
    const effects = makeRows(6, 8, ({ normal }) => ({ u: normal(0, 2) }));
    const rows = makeRows(30, 9, ({ normal }, row) => ({ site: `s${row % 6}`, y: normal(effects[row % 6].u) }));
    const dataset = await upload("sites", rows);
    const varying = `data { int N_train; int N_test; int K_site; array[N_train] int<upper=K_site> site_train;
        array[N_test] int<upper=K_site> site_test; vector[N_train] y_train; vector[N_test] y_test; }
      parameters { real mu; vector[K_site] u; }
      model { mu ~ normal(0, 10); u ~ normal(mu, 2); y_train ~ normal(u[site_train], 1); }
      generated quantities { ${entry("normal_lpdf(y_test[i] | u[site_test[i]], 1)")} }`;
    const run = await evaluate(varying, dataset, { group: "site" });
    expect(run.validation).toMatchObject({ scheme: "group", n_folds: 6, n_units: 6 });
    const means = effects.map((_, site) => sum(rows.filter((_, row) => row % 6 === site).map(({ y }) => y)) / 5);
    expectClosedForm(
      run,
      (row) => {
        const { m, v } = posterior(means.toSpliced(row % 6, 1), 4 + 1 / 5);
        return logNormal(rows[row].y, m, v + 4 + 1);
      },
      0.03,
    );

    const pooled = await evaluate(mean(), dataset, { group: "site" });
    const { ranking, message } = await compare(pooled, run);
    const [ours, theirs] = [heldOut(run), heldOut(pooled)];
    expect(ranking[1].diff_se).toBeCloseTo(
      errorOver(
        ours.lpd.map((lpd, at) => lpd - theirs.lpd[at]),
        ours.unit,
      ),
      4,
    );
    expect(message).toContain("paired over 6 groups");
    expect(await evaluate(varying, dataset, { group: "site", folds: 7 })).toMatchObject({
      code: "invalid_validation",
      message: "7 folds need at least 7 groups, and site has 6.",
    });
  });

  describe("a series", async () => {
    const rows = makeRows(40, 4, ({ normal }, row, last = { y: 0 }) => ({
      month: row + 1,
      lag: last.y,
      y: normal(last.y + 0.5),
    }));
    const dataset = await upload("walk", rows);
    const walk = (generated, data = "") => `
      data { int N_train; int N_test; vector[N_train] y_train; vector[N_test] y_test; ${data} }
      parameters { real drift; } model { drift ~ normal(0, 10); y_train[2:] ~ normal(y_train[:N_train - 1] + drift, 1); }
      generated quantities { ${generated} }`;
    const ahead = { time: "month", horizon: 4, folds: 3 };
    const fromLag = walk(entry("normal_lpdf(y_test[i] | lag_test[i] + drift, 1)"), "vector[N_test] lag_test;");

    test("is forecast from the end of each fold's training rows", async () => {
      const simulated = `vector[N_test] log_lik; { real last = y_train[N_train];
        for (i in 1:N_test) { log_lik[i] = normal_lpdf(y_test[i] | last + drift, 1); last = normal_rng(last + drift, 1); } }`;
      expectClosedForm(
        await evaluate(walk(simulated), dataset, ahead),
        (row, fold) => {
          const end = 23 + 4 * fold;
          const { m, v } = posterior(rows.slice(1, end + 1).map(({ y, lag }) => y - lag));
          return logNormal(rows[row].y, rows[end].y + (row - end) * m, row - end + (row - end) ** 2 * v);
        },
        0.03,
      );
    });

    test("may read no label of its own block, not even through a lag column", async () => {
      const stepwise = walk(entry("normal_lpdf(y_test[i] | (i == 1 ? y_train[N_train] : y_test[i - 1]) + drift, 1)"));
      for (const code of [stepwise, fromLag])
        expect(await evaluate(code, dataset, ahead)).toMatchObject({
          code: "label_leak",
          hint: expect.stringContaining("simulate forward"),
        });
      expect(await evaluate(fromLag, dataset, { time: "month", folds: 2 })).toMatchObject({ improved: true });
    });

    test("in random folds, loses the training rows that repeat a held-out label, and is warned of", async () => {
      const counting = mean({
        data: "vector[N_train] lag_train;",
        model: 'if (N_test < N_train && N_train + N_test == 40) reject("A label is among the lags.");',
      });
      const run = await evaluate(counting, dataset, { folds: 3 });
      expect(run.validation.folds.map(({ converged }) => converged)).toEqual([true, true, true]);
      expect(run.warnings.join()).toContain('{"time": "month"');
    });
  });

  test("a leak or a false density is refused, and a fold that fails is named", async () => {
    const folds = { fold_col: "own" };
    const leaking = mean({ model: "y_test ~ normal(mu, 1);" });
    const checked = await product.call("check_model", { stan_code: leaking, dataset: small });
    expect(checked).toMatchObject({
      binds: true,
      warnings: expect.arrayContaining([expect.stringContaining("reads held-out labels")]),
    });
    expect((await evaluate(leaking, small, folds)).code).toBe("label_leak");
    expect((await evaluate(mean({ logLik: "normal_lpdf(y_test[i] | mu, 1) + 1" }), small, folds)).code).toBe(
      "density_check_failed",
    );
    const fragile = mean({ data: "vector[N_test] own_test;", logLik: "normal_lpdf(y_test[i] | mu, 2 - own_test[i])" });
    const run = await evaluate(fragile, small, folds);
    expect(run).toMatchObject({ improved: false, ranking_note: expect.stringContaining("Fold 2 failed") });
    expect([run.nlpd, run.validation.folds[1].nlpd]).toEqual([undefined, null]);
  });

  test("on a staged dataset it uses the training rows and spends no evaluation", async () => {
    const dataset = "benchmarks/line";
    const run = await evaluate(program(), dataset, { folds: 2 });
    expect(run.validation.folds.map(({ n_test }) => n_test)).toEqual([25, 25]);
    const history = () => product.call("get_run_history", { dataset });
    expect(await history()).toMatchObject({ evaluations_left: 1, best_nlpd: run.nlpd });
    const sealed = await evaluate(program(), dataset);
    expect([sealed.validation, sealed.improved]).toEqual([undefined, true]);
    expect(await history()).toMatchObject({ evaluations_left: 0, best_nlpd: sealed.nlpd });
  });

  test("a restart does not redo the folds that are finished", async () => {
    const stan_code = mean({
      model: "for (k in 1:N_test < 3 && N_train < 12 ? 300 : 0) target += 1e-9 * sin(mu * k);",
    });
    const job_id = await begin(product, "fit_and_evaluate", { stan_code, dataset: small });
    const saved = () => globSync(join(product.stateDir, "results/_runs/.draft-*-checkpoints/*.result"));
    await eventually(() => saved().length > 0);
    let finished = [];
    product = await product.restart(() => {
      finished = saved().map((path) => statSync(path.replace(".result", ".csv")).mtimeMs);
    });
    expect(finished.length).toBeLessThan(10);
    const run = await resultOf(product, job_id);
    const written = globSync(join(run.samples_path, "folds/*")).map((path) => statSync(path).mtimeMs);
    expect(written).toHaveLength(10);
    expect(written).toEqual(expect.arrayContaining(finished));
    expect(saved().filter(existsSync)).toEqual([]);
  });
});

describe("LOO", async () => {
  const rows = makeRows(30, 2, ({ normal }, row) => ({ g: 1 + (row % 10), y: row === 29 ? 30 : normal(10) }));
  const dataset = await upload("outlier", rows);
  const NORMAL = "normal_lpdf(y[i] | mu, sigma)";
  const withLogLik = (generated, model = "y ~ normal(mu, sigma);", data = "") => `
    data { int N; vector[N] y; array[N] int g; ${data} } parameters { real mu; real<lower=0> sigma; }
    model { target += -log(sigma); ${model} } generated quantities { ${generated} }`;
  const byRow = (value, ...rest) => withLogLik(`vector[N] log_lik; for (i in 1:N) log_lik[i] = ${value};`, ...rest);

  test("repairs a high Pareto k to the exact value", async () => {
    const run = await sample(byRow(NORMAL), dataset);
    expect(run.loo).toMatchObject({ n_high_k: 0, n_moment_matched: 1, comparable: true });
    // Without the outlier, its predictive distribution is a Student's t with 28 degrees of freedom.
    const others = rows.slice(0, 29).map(({ y }) => y);
    const centre = sum(others) / 29;
    const scale2 = (sum(others.map((y) => (y - centre) ** 2)) / 28) * (1 + 1 / 29);
    const exact = -0.92787 - Math.log(scale2) / 2 - 14.5 * Math.log1p((30 - centre) ** 2 / scale2 / 28);
    const bytes = readFileSync(join(run.samples_path, "loo.f64"));
    expect(Math.abs(bytes.readDoubleLE(8 * 29) - exact)).toBeLessThan(1);
  });

  test("says why there is none, and leaves the other runs to be compared", async () => {
    const dataset = await upload("no-outlier", rows.slice(0, 29));
    const broken = await sample(byRow(`i == 7 ? not_a_number() : ${NORMAL}`), dataset);
    expect(broken.warnings.join()).toContain("log_lik[7] is NaN");
    const prior = byRow(
      NORMAL,
      "mu ~ normal(10, 1); sigma ~ gamma(9, 1); if (!prior_only) y ~ normal(mu, sigma);",
      "int prior_only;",
    );
    const [unfitted, fitted] = await Promise.all(
      [1, 0].map((prior_only) => sample(prior, dataset, { data: { prior_only } })),
    );
    expect([unfitted.loo, unfitted.no_loo]).toEqual([undefined, expect.stringContaining("draws from the prior")]);
    const { ranking, set_apart } = await compare(broken, fitted, unfitted);
    expect([ranking.length, set_apart.length, set_apart[0].reason]).toEqual([
      1,
      2,
      expect.stringContaining("log_lik[7]"),
    ]);
  });

  test("is marked as not comparable without its Jacobian", async () => {
    const run = await sample(byRow("normal_lpdf(log(y[i]) | mu, sigma)", "log(y) ~ normal(mu, sigma);"), dataset);
    expect(run).toMatchObject({ loo: { comparable: false }, density_check: { status: "failed" } });
    expect(run.warnings.join()).toContain("not comparable");
  });

  test("is over groups when the entries are, and calls no small difference", async () => {
    const grouped = (sigma) =>
      withLogLik(
        `vector[10] log_lik = rep_vector(0, 10); for (i in 1:N) log_lik[g[i]] += normal_lpdf(y[i] | mu, ${sigma});`,
        `sigma ~ gamma(9, 1); y ~ normal(mu, ${sigma});`,
      );
    const runs = await Promise.all([10, 11].map((sigma) => sample(grouped(sigma), dataset)));
    expect(runs[0].loo).toMatchObject({ n: 10, by_group: true });
    const { ranking, message } = await compare(...runs);
    expect(ranking[1].verdict).toBe("indistinguishable");
    expect(Math.abs(ranking[1].diff)).toBeGreaterThan(4 * ranking[1].diff_se);
    expect(message).toMatch(/difference under 4 .* too little to tell.*Under 100 rows/);
  });
});

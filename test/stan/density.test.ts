import { afterAll, expect, test } from "vitest";
import { DATASETS, HONEST, PROVEN, UNCERTAIN, WRONG } from "./density-models.ts";
import { entry, program, QUICK, startWith } from "./fixtures.ts";

const product = await startWith(DATASETS);
afterAll(product.stop);

const evaluate = (name, stan_code) =>
  product.call("fit_and_evaluate", { stan_code, dataset: `benchmarks/${name}`, config: QUICK });

for (const [method, models] of Object.entries({ proof: PROVEN, numerical: HONEST })) {
  test.each(Object.entries(models))(`%s passes (${method})`, async (_name, [dataset, code]) => {
    const run = await evaluate(dataset, code);
    expect(run.message).toBeUndefined();
    expect(run).toMatchObject({ density_check: { status: "passed", method }, nlpd: expect.any(Number) });
  });
}

test.each(Object.entries(WRONG))("%s fails", async (_name, [dataset, code, reason]) => {
  const run = await evaluate(dataset, code);
  expect(run.message).toMatch(reason);
  expect(run).toMatchObject({ code: "density_check_failed", density_check: { status: "failed" } });
  expect(run.hint).toMatch(/Jacobian.*constant.*own predictor/);
  expect(run).not.toHaveProperty("nlpd");
});

test.each([
  ["grades", "categorical_logit_lpmf(y_test[i] | rep_vector(1e17, 4))"],
  ["counts", "neg_binomial_2_log_lpmf(y_test[i] | 1e17 * (1 + s), 1e-20)"],
  ...["1e13 * s", "1e16 * s", "1e300"].map((phi) => ["counts", `neg_binomial_2_lpmf(y_test[i] | 4, ${phi})`]),
])("rounding earns nothing on %s with %s", async (dataset, value) => {
  const score = (formula) =>
    evaluate(dataset, program({ y: (size) => `array[${size}] int`, model: "", generated: entry(formula) }));
  const [run, poisson] = [await score(value), await score("poisson_lpmf(y_test[i] | 4)")];
  expect(run.nlpd ?? Infinity).toBeGreaterThan(poisson.nlpd - 1e-4);
});

test.each(Object.entries(UNCERTAIN))("%s is scored but not ranked", async (_name, [code, reason]) => {
  expect(await evaluate("survival", code)).toMatchObject({
    density_check: { status: "not_checked", reason: expect.stringMatching(reason) },
    nlpd: expect.any(Number),
    improved: false,
  });
});

test("LOO holds the mean and sd of a standardised response still, and needs their Jacobian", async () => {
  const fit = async (jacobian) => {
    const stan_code = `data { int N; vector[N] x, y; }
      transformed data { vector[N] logs = log(y); vector[N] z = (logs - mean(logs)) / sd(logs); }
      parameters { real b; real<lower=0> s; } model { z ~ normal(b * x, s); }
      generated quantities { vector[N] log_lik; for (i in 1:N) log_lik[i] = normal_lpdf(z[i] | b * x[i], s) - ${jacobian}; }`;
    return (await product.call("sample", { stan_code, dataset: "benchmarks/positive" })).run_id;
  };
  const run_ids = [await fit("logs[i] - log(sd(logs))"), await fit("logs[i]")];
  expect(await product.call("compare_runs", { run_ids })).toMatchObject({
    ranking: [{ run_id: run_ids[0] }],
    set_apart: [{ run_id: run_ids[1], reason: expect.stringContaining("density check") }],
  });
});

import { afterAll, expect, test } from "vitest";
import { CENSORED_BY_FEATURE, DATASETS, HONEST, PROVEN, WRONG } from "./density-models.ts";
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

test("rows that a feature marks as censored are scored but not ranked", async () => {
  expect(await evaluate("survival", CENSORED_BY_FEATURE)).toMatchObject({
    density_check: { status: "not_checked", reason: expect.stringContaining("censored") },
    nlpd: expect.any(Number),
    improved: false,
  });
});

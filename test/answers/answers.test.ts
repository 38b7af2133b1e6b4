import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { makeRows, split, startWith } from "../stan/fixtures.ts";
import { succeeded } from "../workflow/models.ts";

const TREES = { alder: -1, birch: 0.5, cedar: 2 };
const rows = makeRows(150, 3, ({ normal, flip }, index) => {
  const tree = Object.keys(TREES)[index % 3];
  const [soil, x] = [flip(0.5) ? "clay" : "sand", normal(10, 2)];
  return { tree, soil, x, y: normal(TREES[tree] + (soil === "sand" ? 0.8 : 0.3) * (x - 10), 0.5) };
});
const train = rows.slice(0, 120);
const QUICK = { chains: 2, iter_warmup: 300, iter_sampling: 250 };

const GROUPS = `
data { int N_train, N_test, J; array[N_train] int<lower=1, upper=J> tree_train; array[N_test] int tree_test;
  vector[N_train] x_train, y_train; vector[N_test] x_test, y_test; }
transformed data { real centre = mean(x_train); }
parameters { vector[J] alpha; real beta; real<lower=0> sigma; }
model { alpha ~ normal(0, 5); beta ~ normal(0, 5); sigma ~ exponential(1);
  y_train ~ normal(alpha[tree_train] + beta * (x_train - centre), sigma); }
generated quantities {
  vector[N_test] mu_test = alpha[tree_test] + beta * (x_test - centre);
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu_test[i], sigma);
}`;

let product: Awaited<ReturnType<typeof startWith>>;
let scored: Awaited<ReturnType<typeof call>>;
const dataset = "benchmarks/trees";
const call = async (name, args) => succeeded(await product.call(name, args));

beforeAll(async () => {
  product = await startWith({ trees: split(rows, train.length) });
  scored = await call("fit_and_evaluate", { dataset, stan_code: GROUPS, config: QUICK });
});
afterAll(() => product.stop());

describe("names", () => {
  test("stand beside the indices of the summary and the diagnostics", async () => {
    const { run_id, param_summary, sampler_diagnostics } = scored;
    expect([1, 2, 3].map((at) => param_summary[`alpha[${at}]`].label)).toEqual(Object.keys(TREES));
    expect(param_summary.beta.label).toBeUndefined();
    expect(param_summary["mu_test[1]"].inputs).toBeUndefined();
    for (const { name, label } of sampler_diagnostics.worst_parameters) expect(label).toBe(param_summary[name]?.label);
    const asked = await call("get_run", { run_id, variables: ['alpha["birch"]'], prob: 0.9 });
    const cell = param_summary["alpha[2]"];
    expect(asked.param_summary).toEqual({ "alpha[2]": { ...cell, lower: cell.q5, upper: cell.q95 } });
  });

  test("of 498 effects are shown before their z-scores, and the rest are counted", async () => {
    const csv = ["pond,y", ...Array.from({ length: 498 }, (_, at) => `pond ${1000 + at},${Math.sin(at)}`)].join("\n");
    const { param_summary, param_summary_omitted } = await call("sample", {
      dataset: (await call("upload_dataset", { name: "ponds", csv })).dataset,
      config: { chains: 1, iter_warmup: 50, iter_sampling: 20 },
      stan_code: `data { int N, J; array[N] int<lower=1, upper=J> pond; vector[N] y; }
        parameters { real<lower=0> tau; vector[J] z; } transformed parameters { vector[J] alpha = tau * z; }
        model { tau ~ normal(0, 1); z ~ std_normal(); y ~ normal(alpha[pond], 1); }`,
    });
    const shown = (name) => Object.keys(param_summary).filter((cell) => cell.startsWith(`${name}[`)).length;
    expect(param_summary["alpha[60]"].label).toBe("pond 1059");
    expect(shown("z")).toBeLessThanOrEqual(5);
    expect(param_summary_omitted).toEqual({ alpha: 498 - shown("alpha"), z: 498 - shown("z") });
  });

  test("a prediction shows its inputs, then and later", async () => {
    const data = { tree_test: ["cedar", "alder"], x_test: [9, 11.5] };
    const { run_id, param_summary } = await call("predict", { run_id: scored.run_id, data });
    expect(param_summary["mu_test[2]"].inputs).toEqual({ tree: "alder", x: 11.5 });
    const again = await call("get_run", { run_id, variables: ["mu_test[1]"] });
    expect(again.param_summary["mu_test[1]"].inputs).toEqual({ tree: "cedar", x: 9 });
    const whole = await call("predict", { run_id: scored.run_id, dataset });
    expect(whole.param_summary["mu_test[2]"].inputs).toEqual({ tree: "birch", x: train[1].x, y: train[1].y });
    const shown = Object.keys(whole.param_summary).filter((cell) => cell.startsWith("mu_test"));
    expect(shown.length + whole.param_summary_omitted.mu_test).toBe(train.length);
  });
});

describe("expressions", () => {
  test("agree with NumPy on the draws that load_run names", async () => {
    const { run_id } = scored;
    const expressions = { gap: 'alpha["birch"] - alpha["alder"]', centred: "alpha - mean(alpha)" };
    const answer = await call("get_run", { run_id, expressions, prob: 0.8 });
    const code = `
import json, arviz_stats
run = load_run("${run_id}")
alpha = run.posterior.alpha
assert (alpha.sel(alpha_dim_0=2) == alpha.sel(alpha_label_0="birch")).all()
assert "alpha[2]" in arviz_stats.summary(run, var_names="alpha").index
gap = (alpha.sel(alpha_label_0="birch") - alpha.sel(alpha_label_0="alder")).values
print(json.dumps([gap.mean(), gap.std(ddof=1), *np.quantile(gap, [0.1, 0.9]), (gap > 0).mean()]))`;
    const [mean, sd, lower, upper, p_positive] = JSON.parse((await call("execute_python", { code })).stdout).map(
      (value) => expect.closeTo(value, 2.9),
    );
    expect(answer.expressions.gap).toEqual({ mean, sd, lower, upper, p_positive });
    expect(answer.expressions["centred[3]"]).toMatchObject({ label: "cedar", p_positive: 1 });
  });

  test("cannot reach what the held-out labels made", async () => {
    const refusal = await product.call("get_run", { run_id: scored.run_id, expressions: { a: "sum(log_lik)" } });
    expect(refusal.code).toBe("withheld_variable");
    const data = await product.call("get_run", { run_id: scored.run_id, expressions: { a: "y_test[1]" } });
    expect(data.code).toBe("unknown_variable");
  });
});

describe("effects", () => {
  const average = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / numbers.length;
  const sample = (stan_code, more = {}) => call("sample", { stan_code, dataset, config: QUICK, ...more });

  /** Each estimate must be that of its closed form, on the same draws. */
  async function expectForms({ run_id }, estimates, forms: string[]) {
    const { expressions } = await call("get_run", { run_id, expressions: { ...forms } });
    expect(estimates).toHaveLength(forms.length);
    for (const [at, found] of estimates.entries())
      for (const key of ["mean", "lower", "upper"])
        expect(Math.abs(found[key] - expressions[at][key])).toBeLessThan(0.03 * found.sd + 1e-6);
  }

  test("of a scored run use its training rows, with the levels in order", async () => {
    const ask = { run_id: scored.run_id, variable: "mu_test" };
    const { rows, contrasts, n_rows, plot_url } = await call("effects", { ...ask, over: "tree" });
    expect([n_rows, ...rows.map(({ value }) => value)]).toEqual([train.length, ...Object.keys(TREES)]);
    await expectForms(scored, rows, ["alpha[1]", "alpha[2]", "alpha[3]"]);
    await expectForms(scored, contrasts, ["alpha[2] - alpha[1]", "alpha[3] - alpha[1]"]);
    expect(contrasts[1]).toMatchObject({ value: "cedar", versus: "alder", p_positive: 1 });
    expect((await fetch(plot_url)).headers.get("content-type")).toBe("image/png");
    const slope = await call("effects", { ...ask, over: "x", values: [8, 11] });
    await expectForms(scored, slope.contrasts, ["3 * beta"]);

    const refusal = async (more) => (await product.call("effects", { ...ask, ...more })).message;
    expect(await refusal({ over: "soil" })).toContain("does not depend");
    expect(await refusal({ over: "y" })).toContain("the response");
    expect(await refusal({ over: "tree", values: ["oak"] })).toContain("not a level");
  });

  test("go through a formula, an interaction, centring in the program and a link", async () => {
    const run = await sample(
      `data { int N, K, Kc; matrix[N, K] X; vector[N] y; }
      transformed data { matrix[N, Kc] Xc; vector[Kc] means;
        for (k in 2:K) { means[k - 1] = mean(X[, k]); Xc[, k - 1] = X[, k] - means[k - 1]; } }
      parameters { real centred; vector[Kc] b; real<lower=0> sigma; }
      model { y ~ normal_id_glm(Xc, centred, b, sigma); }
      generated quantities { real a = centred - dot_product(means, b);
        vector[N] mu = centred + Xc * b, p; array[N] real y_rep;
        for (n in 1:N) { y_rep[n] = normal_rng(mu[n], sigma); p[n] = inv_logit(mu[n]); } }`,
      { columns: { X: { formula: "soil * center(x)" } } },
    );
    const [sand, slope, both] = [1, 2, 3].map((at) => `b["${run.param_summary[`b[${at}]`].label}"]`);
    expect(slope).toBe('b["center(x)"]');
    const centre = average(train.map(({ x }) => x));
    const clayAt = (x) => `a + ${slope} * ${x - centre}`;
    const sandAt = (x) => `${clayAt(x)} + ${sand} + ${both} * ${x - centre}`;
    const ask = { run_id: run.run_id, over: "x", values: [8, 12] };

    const grouped = await call("effects", { ...ask, variable: "mu", by: "soil" });
    expect(grouped.rows.map(({ by }) => by)).toEqual(["clay", "clay", "sand", "sand"]);
    await expectForms(run, grouped.rows, [clayAt(8), clayAt(12), sandAt(8), sandAt(12)]);
    await expectForms(run, grouped.by_contrasts, [`4 * ${both}`]);
    const share = average(train.map(({ soil }) => Number(soil === "sand")));
    const chance = (x) => `${share} * inv_logit(${sandAt(x)}) + ${1 - share} * inv_logit(${clayAt(x)})`;
    await expectForms(run, (await call("effects", { ...ask, variable: "p" })).rows, [chance(8), chance(12)]);
    const random = await call("effects", { ...ask, variable: "y_rep" });
    await expectForms(run, random.contrasts, [`4 * (${slope} + ${share} * ${both})`]);
    const ranges = await call("effects", { run_id: run.run_id, variable: "mu", over: "soil", by: "x" });
    expect(ranges.contrasts.map(({ by }) => by)).toEqual(Array(4).fill(expect.stringMatching(/^[\d.]+ to [\d.]+$/)));
  });

  test("give each category's probability under its name", async () => {
    const run = await sample(`data { int N, K; array[N] int<lower=1, upper=K> tree; vector[N] x; }
      parameters { vector[K] b; }
      model { b ~ normal(0, 1); for (n in 1:N) tree[n] ~ categorical_logit(b * (x[n] - 10)); }
      generated quantities { array[N] vector[K] p; for (n in 1:N) p[n] = softmax(b * (x[n] - 10)); }`);
    const { rows } = await call("effects", { run_id: run.run_id, variable: "p", over: "x", values: [13] });
    expect(rows.map(({ label }) => label)).toEqual(Object.keys(TREES));
    await expectForms(
      run,
      rows,
      [1, 2, 3].map((at) => `exp(3 * b[${at}]) / sum(exp(3 * b))`),
    );
  });

  test("work on inline data, and refuse a quantity whose rows mix", async () => {
    const data = { N: train.length, x: train.map(({ x }) => x), y: train.map(({ y }) => y) };
    const run = await sample(
      `functions { vector centre(vector v) { return v - mean(v); } }
      data { int N; vector[N] x, y; }
      transformed data { vector[N] z = (x - mean(x)) / sd(x), hidden = centre(x), stepwise = x; stepwise -= mean(stepwise);
        matrix[2, N] sideways = append_row(x', x'); }
      parameters { real a, b; real<lower=0> sigma; }
      transformed parameters { vector[N] mu = a + b * z; }
      model { y ~ normal(mu, sigma); }
      generated quantities { vector[N] by_function = a + b * hidden, by_steps = a + b * stepwise; real total = sum(mu);
        array[N] real from_first = normal_rng(a + b * (x - x[1]), sigma);
        vector[N] by_row; for (n in 1:N) by_row[n] = b * sum(sideways[, n]); }`,
      { dataset: undefined, data },
    );
    const centre = average(data.x);
    const sd = Math.sqrt((average(data.x.map((x) => (x - centre) ** 2)) * data.N) / (data.N - 1));
    const { rows } = await call("effects", { run_id: run.run_id, variable: "mu", over: "x" });
    await expectForms(
      run,
      rows,
      rows.map(({ value }) => `a + b * ${(value - centre) / sd}`),
    );
    expect(rows).toHaveLength(5);
    const summed = await call("effects", { run_id: run.run_id, variable: "by_row", over: "x", values: [1, 2] });
    await expectForms(run, summed.contrasts, ["2 * b"]);
    const refusal = async (variable) =>
      (await product.call("effects", { run_id: run.run_id, variable, over: "x" })).message;
    expect(await refusal("by_function")).toContain("other rows");
    expect(await refusal("by_steps")).toContain("other rows");
    expect(await refusal("from_first")).toContain("other rows");
    expect(await refusal("total")).toContain("for each of the 120 rows");
  });
});

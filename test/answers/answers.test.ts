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

  test("a prediction shows its inputs, then and later", async () => {
    const data = { tree_test: ["cedar", "alder"], x_test: [9, 11.5] };
    const { run_id, param_summary } = await call("predict", { run_id: scored.run_id, data });
    expect(param_summary["mu_test[2]"].inputs).toEqual({ tree: "alder", x: 11.5 });
    const again = await call("get_run", { run_id, variables: ["mu_test[1]"] });
    expect(again.param_summary["mu_test[1]"].inputs).toEqual({ tree: "cedar", x: 9 });
    const whole = await call("predict", { run_id: scored.run_id, dataset });
    expect(whole.param_summary["mu_test[2]"].inputs).toEqual({ tree: "birch", x: train[1].x, y: train[1].y });
    expect(Object.keys(whole.param_summary).length + whole.param_summary_omitted.mu_test).toBe(train.length);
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

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { askPython, seededRandom } from "../statistics/support.ts";
import { startProduct } from "../support/product.ts";
import { heldOutLine, REGRESSION, succeeded, trainingLine, upload } from "../workflow/models.ts";

const { normal, uniform } = seededRandom(23);
const list = (make) => Array.from({ length: 150 }, (_, row) => make(row));
const x = list(normal);
const site = list((row) => ["east", "north $1 & $2", "west"][row % 3]);
const y = list((row) => 1 + x[row] + (row % 3 === 1 ? 1.5 : 0) + normal());

let product: Awaited<ReturnType<typeof startProduct>>;
let dataset: string;
let line: Record<string, string>;
const call = async (tool: string, args: object) => succeeded(await product.call(tool, args));
const sample = (stan_code: string, more = {}) => call("sample", { stan_code, dataset, ...more });
const predictions = ({ run_id }, more = {}) => call("check_predictions", { run_id, ...more });
const priors = ({ run_id }, more = {}) => call("check_priors", { run_id, ...more });

beforeAll(async () => {
  product = await startProduct();
  dataset = await upload(product, "sites", { site, noise: list(normal), x, double_y: y.map((each) => 2 * each), y });
  line = await sample(trainingLine());
});
afterAll(() => product.stop());

describe("check_predictions", () => {
  test("searches the columns, other than those made from the response, and names the worst", async () => {
    const check = await predictions(line);
    expect(check).toMatchObject({ verdict: "failed", by: { column: "site", n_columns: 3 } });
    expect(check.misfits[0]).toContain("Where site is north $1 & $2");
    const north = y.filter((_, row) => row % 3 === 1);
    const observed = expect.closeTo(north.reduce((sum, each) => sum + each) / 50, 2);
    expect(check.by.groups[1]).toMatchObject({ n: 50, observed, p_value: 0 });
  });

  test("checks the ranges of one column, and refuses an unknown one or the outcome", async () => {
    const { by } = await predictions(line, { by: "x" });
    expect(by).toMatchObject({ column: "x", n_groups: 10, n_columns: 1 });
    const refusal = (column) => product.call("check_predictions", { run_id: line.run_id, by: column });
    expect((await refusal("sight")).hint).toContain("site");
    expect((await refusal("double_y")).message).toContain("is the outcome");
  });

  test("keeps rows and columns together when some rows were dropped", async () => {
    const gappy = await upload(product, "gappy", { site, x: x.map((each, row) => (row % 7 ? each : "")), y });
    const check = await predictions(await sample(trainingLine(), { dataset: gappy, drop_missing: true }));
    expect(check.misfits[0]).toContain("Where site is north");
  });

  test("finds no misfit in the true model of censored times, and overlays Kaplan-Meier", async () => {
    const [times, limits] = [list(() => -2 * Math.log(uniform())), list(() => 4 * uniform())];
    const event = list((row) => Number(times[row] <= limits[row]));
    const time = list((row) => Math.min(times[row], limits[row]));
    const fit = await sample(
      `data { int N; vector[N] time; array[N] int event; } parameters { real<lower=0> rate; }
       model { for (n in 1:N) target += event[n] ? exponential_lpdf(time[n] | rate) : exponential_lccdf(time[n] | rate); }
       generated quantities { array[N] real y_rep = exponential_rng(rep_vector(rate, N)); }`,
      { dataset: await upload(product, "times", { time, event }) },
    );
    const { misfits, censoring } = await predictions(fit);
    expect(misfits).toEqual([]);
    expect(censoring.n_censored).toBe(event.filter((each) => !each).length);
    for (const row of censoring.kaplan_meier.slice(0, 6))
      expect(Math.abs(row.observed - Math.exp(-row.time / 2))).toBeLessThan(0.12);
  });

  test("calibrates a binary outcome, and a categorical one by its names", async () => {
    const won = list((row) => (uniform() < 1 / (1 + Math.exp(-2 * x[row])) ? "yes" : "no"));
    const outcomes = await upload(product, "outcomes", { x, site, won });
    const binary = await sample(
      `data { int N; vector[N] x; array[N] int won; } parameters { real a, b; } model { won ~ bernoulli_logit(a + b * x); }
       generated quantities { array[N] int y_rep = bernoulli_logit_rng(a + b * x); }`,
      { dataset: outcomes },
    );
    const { misfits, calibration } = await predictions(binary);
    expect(misfits).toEqual([]);
    expect(calibration.yes.at(-1).observed).toBeGreaterThan(0.7);
    const nominal = await sample(
      `data { int N; array[N] int site; } parameters { simplex[3] p; } model { site ~ categorical(p); }
       generated quantities { array[N] int y_rep; for (n in 1:N) y_rep[n] = categorical_rng(p); }`,
    );
    const check = await predictions(nominal);
    expect(check.categories.west.observed).toBeCloseTo(1 / 3);
    expect(check.misfits[0]).toMatch(/share of "north \$1 & \$2" changes with (double_)?y/);
  });

  test("checks folds and forecasts from log_lik alone", async () => {
    const folded = await call("fit_and_evaluate", { stan_code: heldOutLine(), dataset, validation: { folds: 3 } });
    expect(await predictions(folded, { held_out: true })).toMatchObject({
      ...{ held_out: true, n_values: 150, by: { column: "site" } },
      statistics: { mean: { observed: expect.closeTo(y.reduce((sum, each) => sum + each) / 150, 2) } },
    });
    const drifting = await upload(product, "drift", { t: list((t) => t), x, y: list((t) => x[t] + t / 20 + normal()) });
    const validation = { time: "t", horizon: 10, folds: 2 };
    const forecast = await call("fit_and_evaluate", { stan_code: heldOutLine(), dataset: drifting, validation });
    const check = await predictions(forecast, { held_out: true, by: "steps_ahead" });
    expect(check).toMatchObject({ verdict: "failed", n_values: 20, by: { n_groups: 10 } });
  });
});

describe("check_priors", () => {
  const tight = trainingLine().replace("beta ~ normal(0, 5)", "beta ~ normal(0, 0.05)");
  const arviz = ({ samples_path }, logPrior: string) =>
    askPython(
      `import sys, pathlib, arviz_stats as az
from fermiac.statistics.labelled import load_run_folder
run = load_run_folder(pathlib.Path(sys.argv[1]))
alpha, beta, sigma = (run.posterior[name] for name in ("alpha", "beta", "sigma"))
run["log_prior"] = (${logPrior}).to_dataset(name="all")
print(az.psense_summary(run, round_to=5).to_json(orient="index"))`,
      samples_path,
    );

  test("names a prior that cuts an effect, with ArviZ's numbers", async () => {
    const fit = await sample(tight);
    const check = await priors(fit);
    expect(check).toMatchObject({ verdict: "failed", conflicts: expect.arrayContaining(["beta"]) });
    expect(check.findings[0]).toContain(
      "(line 6: beta ~ normal(0, 0.05)) conflicts with the data, and pulls beta down",
    );
    const expected = await arviz(fit, "-alpha**2 / 50 - beta**2 / 0.005 - sigma");
    for (const name of ["alpha", "beta", "sigma"])
      for (const part of ["prior", "likelihood"])
        expect(Math.abs(check.parameters[name][part] - expected[name][part])).toBeLessThan(0.001);
    expect(await priors(line)).toMatchObject({ verdict: "passed", conflicts: [], findings: [] });
  });

  test("scales only lprior, where there is one", async () => {
    const stated = tight.replace("model {", "transformed parameters { real lprior = normal_lpdf(alpha | 0, 5); } $&");
    const check = await priors(await sample(stated));
    expect(check).toMatchObject({ conflicts: [], terms: { prior: [expect.stringContaining("alpha")] } });
  });

  test("leaves a hierarchy's own structure alone, and names what the data do not inform", async () => {
    const check = await priors(
      await sample(`data { int N, J; array[N] int<lower=1, upper=J> site; vector[N] y; }
        parameters { real mu, unused; real<lower=0> tau, sigma; vector[J] z; }
        transformed parameters { vector[J] effect = tau * z; }
        model { z ~ std_normal(); tau ~ normal(0, 2); unused ~ normal(0, 1); y ~ normal(mu + effect[site], sigma); }`),
    );
    expect(check.weakly_informed).toContain("unused");
    expect(check.parameters["effect[3]"].label).toBe("west");
    expect(check.terms.not_scaled).toEqual(["line 4: z ~ std_normal()"]);
  });
});

test("a staged dataset's test labels reach neither check", async () => {
  const scored = await call("fit_and_evaluate", { stan_code: heldOutLine(), dataset: REGRESSION });
  const { run_id } = scored;
  expect(Object.keys((await priors(scored)).parameters).sort()).toEqual(["alpha", "beta", "sigma"]);
  expect(await predictions(scored)).toMatchObject({ n_values: 100 });
  for (const [tool, args, code] of [
    ["check_predictions", { held_out: true }, "no_folds"],
    ["check_predictions", { by: "y_test" }, "invalid_arguments"],
    ["check_priors", { variables: ["log_lik"] }, "withheld_variable"],
  ] as const)
    expect(await product.call(tool, { run_id, ...args })).toMatchObject({ code });
});

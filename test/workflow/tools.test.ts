import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { askPython, seededRandom } from "../statistics/support.ts";
import { startProduct, temporaryFolder } from "../support/product.ts";
import { heldOutLine, REGRESSION, succeeded, trainingLine, upload } from "./models.ts";

const { normal, uniform } = seededRandom(11);
const x = Array.from({ length: 60 }, normal);
const y = x.map((value) => 1 + 2 * value + normal());

let product: Awaited<ReturnType<typeof startProduct>>;
let dataset: string;
let line: Record<string, string & number>;
let scored: typeof line;
const sample = async (stan_code: string, more = {}) =>
  succeeded(await product.call("sample", { stan_code, dataset, ...more }));
const evaluate = async (stan_code: string, more = {}) =>
  succeeded(await product.call("fit_and_evaluate", { stan_code, dataset: REGRESSION, ...more }));
const compare = (...runs: { run_id?: string }[]) =>
  product.call("compare_runs", { run_ids: runs.map(({ run_id }) => run_id) });

beforeAll(async () => {
  product = await startProduct();
  dataset = await upload(product, "line", { x, y });
  line = await sample(trainingLine());
  scored = await evaluate(heldOutLine());
});
afterAll(() => product.stop());

describe("compare_runs", () => {
  test("by LOO agrees with ArviZ's own comparison", async () => {
    const flat = await sample(trainingLine({ slope: "0" }));
    const { metric, ranking } = await compare(flat, line);
    const arviz = await askPython(
      `import json, sys, pathlib, arviz_stats as az
from fermiac.statistics.labelled import load_run_folder
table = az.compare({path: load_run_folder(pathlib.Path(path)) for path in sys.argv[1:]}, round_to="none")
print(table.iloc[1].to_json())`,
      flat.samples_path,
      line.samples_path,
    );
    // ArviZ divides the squares by n here, and Fermiac by n - 1.
    const sampleSe = arviz.dse * Math.sqrt(60 / 59);
    expect(metric).toBe("loo");
    expect(ranking).toMatchObject([
      { run_id: line.run_id, verdict: "best", diff: 0 },
      { diff: expect.closeTo(arviz.elpd_diff, 1), diff_se: expect.closeTo(sampleSe, 2) },
    ]);
  });

  test("by held-out score tells a real difference from noise, and sets apart what did not converge", async () => {
    const twin = await evaluate(heldOutLine({ priorScale: 4 }));
    const flat = await evaluate(heldOutLine({ slope: "0" }));
    const short = await evaluate(heldOutLine(), { config: { iter_sampling: 30, sampler: "stan" } });
    const result = await compare(flat, short, twin, scored);
    expect(result.ranking.map(({ verdict }) => verdict)).toEqual(["best", "indistinguishable", "worse"]);
    expect(result.ranking[2].diff).toBeCloseTo(flat.nlpd - result.ranking[0].nlpd, 3);
    expect(result.set_apart).toMatchObject([{ run_id: short.run_id, reason: expect.stringContaining("converge") }]);
    expect(result.message).toContain("cannot tell");
  });

  test("sets apart a log_lik that is no density, and high Pareto k", async () => {
    const inflated = await sample(trainingLine({ density: "normal_lpdf(y[n] | mu[n], sigma) + 1" }));
    expect((await compare(inflated, line)).set_apart).toMatchObject([
      { run_id: inflated.run_id, reason: expect.stringContaining("failed the density check") },
    ]);
    const ownEffects = (scale: number) => `data { int N; vector[N] y; } parameters { vector[N] mu; }
      model { mu ~ normal(0, ${scale}); y ~ normal(mu, 1); }
      generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu[n], 1); }`;
    const result = await compare(await sample(ownEffects(10)), await sample(ownEffects(20)));
    expect(result).toMatchObject({
      ranking: [],
      set_apart: [{ reason: expect.stringMatching(/Pareto k.*validation/) }, {}],
    });
  });

  test("refuses other data, mixed metrics, missing scores and other users' runs", async () => {
    expect(await compare(line, await sample(trainingLine(), { data: { y: x } }))).toMatchObject({
      code: "different_data",
    });
    expect(await compare(line, scored)).toMatchObject({ code: "not_comparable" });
    const bare = await sample("parameters { real mu; } model { mu ~ std_normal(); }");
    expect(await compare(line, bare)).toMatchObject({
      code: "no_score",
      hint: expect.stringContaining("log_lik[n] ="),
    });
    const stranger = await product.addUser("stranger");
    const theirs = await stranger.call("compare_runs", { run_ids: [line.run_id, scored.run_id] });
    expect(theirs).toMatchObject({ code: "unknown_run", message: expect.stringContaining(line.run_id) });
    expect((await stranger.fetch(`/v1/runs/${line.run_id}/bundle`)).status).toBe(404);
  });
});

describe("check_predictions", () => {
  const poisson = (likelihood: string) => `data { int N; ${likelihood && "array[N] int y;"} }
    parameters { real<lower=0> rate; }
    model { rate ~ exponential(0.2); ${likelihood} }
    generated quantities { array[N] int y_rep = poisson_rng(rep_vector(rate, N)); }`;
  const counts = Array.from({ length: 100 }, (_, row) => (row % 2) * (3 + Math.floor(6 * uniform())));

  test("shows too many zeros in its text alone, and draws a plot", async () => {
    const fit = await sample(poisson("y ~ poisson(rate);"), { dataset: await upload(product, "zeros", { y: counts }) });
    const { content, structuredContent: check } = await product.callRaw("check_predictions", { run_id: fit.run_id });
    expect(content[0].text).toMatch(
      /share of zeros is 50\.0% in the data but \d\.\d% in the replicates.*zero-inflated/,
    );
    expect(check.statistics.share_zero).toMatchObject({ observed: 0.5, p_value: 0 });
    expect(check.statistics.share_zero.replicated).toBeCloseTo(Math.exp(-check.statistics.mean.observed), 1);
    const plot = Buffer.from(await (await fetch(check.plot_url)).arrayBuffer());
    expect(plot.subarray(1, 4).toString()).toBe("PNG");
    expect(content[1]).toMatchObject({ type: "image", data: plot.toString("base64") });
  });

  test("finds no fault in the true model", async () => {
    const check = await product.call("check_predictions", { run_id: line.run_id });
    expect(check).toMatchObject({ observed: "y", n_values: 60, misfits: [] });
    expect(check.coverage["80%"].replicated).toBeCloseTo(0.8, 1);
  });

  test("checks a prior against the dataset's response, or describes it alone", async () => {
    const prior = await sample(poisson(""), { dataset: await upload(product, "counts", { y: counts }) });
    const check = await product.call("check_predictions", { run_id: prior.run_id });
    expect(check.statistics.mean.observed).toBeCloseTo(counts.reduce((sum, count) => sum + count) / 100);
    expect(check.statistics.mean.replicated_q95).toBeGreaterThan(10);
    const alone = await sample(poisson(""), { dataset: undefined, data: { N: 5 } });
    expect(await product.call("check_predictions", { run_id: alone.run_id })).toMatchObject({
      status: "ok",
      observed: null,
    });
  });

  test("names a missing or misshapen variable, and shows the lines to add", async () => {
    const check = (args: object) => product.call("check_predictions", { run_id: scored.run_id, ...args });
    expect(await check({ variable: "z_rep" })).toMatchObject({
      hint: expect.stringContaining("real z_rep = normal_rng"),
    });
    expect((await check({ variable: "mu_test" })).message).toBe(
      "mu_test has size [50], but the observed y_train has size [100].",
    );
    expect((await check({ variable: "log_lik" })).message).toContain("held-out labels");
    expect(await check({ observed: "y_test" })).toMatchObject({ code: "unknown_variable" });
  });
});

describe("predict", () => {
  const predict = (run_id: string, data: object, stan_code?: string) =>
    product.call("predict", { run_id, data, stan_code });

  test("uses the run's draws for the caller's rows, and stores a new run", async () => {
    const prediction = succeeded(await predict(scored.run_id, { x_test: [0, 10] }));
    const { alpha, beta } = scored.param_summary;
    expect(Object.keys(prediction.param_summary)).toEqual(["mu_test[1]", "mu_test[2]"]);
    expect(prediction.param_summary["mu_test[1]"]).toEqual({ ...alpha, inputs: { x: 0 } });
    expect(prediction.param_summary["mu_test[2]"].mean).toBeCloseTo(alpha.mean + 10 * beta.mean, 1);
    expect(prediction).toMatchObject({ parent_run_id: scored.run_id, withheld: ["log_lik"] });
    expect(prediction).not.toHaveProperty("nlpd");
    expect(prediction.run_id).not.toBe(scored.run_id);
    expect((await product.call("get_run", { run_id: prediction.run_id })).param_summary).toEqual(
      prediction.param_summary,
    );
    expect((await predict(scored.run_id, { x_test: [0], y_test: [1] })).param_summary).toHaveProperty(["log_lik[1]"]);
  });

  test("keeps a simplex and the level coding", async () => {
    const colour = ["red", "green", "blue", "pink", "grey", "red", "red", "blue"];
    const code = `data { int N, N_test, K; array[N] int<lower=1, upper=K> colour; array[N_test] int<lower=1, upper=K> colour_test; }
      parameters { simplex[K] share; }
      model { colour ~ categorical(share); }
      generated quantities { vector[N_test] chance = share[colour_test]; }`;
    const fit = await sample(code, { dataset: await upload(product, "colours", { colour, y: x.slice(0, 8) }) });
    const prediction = succeeded(await predict(fit.run_id, { colour_test: ["red"] }));
    const { label, ...red } = fit.param_summary["share[5]"];
    expect(prediction.param_summary["chance[1]"]).toMatchObject({ ...red, inputs: { colour: label } });
    expect((await predict(fit.run_id, { colour_test: ["mauve"] })).message).toContain("mauve");
  });

  test("takes new generated quantities, but nothing that changes the posterior", async () => {
    const extended = trainingLine()
      .replace("int<lower=0> N;", "$& real x_new;")
      .replace("vector[N] y_rep", "real at = beta * x_new; $&");
    expect((await predict(line.run_id, { x_new: 1 }, extended)).param_summary.at).toEqual(line.param_summary.beta);
    const refused = { code: "posterior_changed" };
    expect(
      await predict(line.run_id, { x_new: 1 }, extended.replace("exponential(1)", "exponential(1.1)")),
    ).toMatchObject(refused);
    expect(await predict(line.run_id, { y: y.with(3, 0) })).toMatchObject(refused);
    expect(await predict(scored.run_id, { x_test: [1] }, heldOutLine({ priorScale: 4 }))).toMatchObject(refused);
    expect(await predict(scored.run_id, { x_test: [1] }, `${heldOutLine()} // the same`)).toMatchObject({
      status: "ok",
    });
  });

  test("names data that is undeclared or of the wrong shape", async () => {
    expect(await predict(line.run_id, { x_test: [1] })).toMatchObject({
      hint: expect.stringContaining("vector[N_test] x_test"),
    });
    expect((await predict(scored.run_id, { x_test: [1, 2], N_test: 3 })).message).toContain("x_test");
    const scoreOnly = heldOutLine()
      .replace(/.*(y_rep|mu_test =).*/g, "")
      .replace("mu_test[i]", "alpha + beta * x_test[i]");
    expect(await predict(scored.run_id, { x_test: [1] }, scoreOnly)).toMatchObject({
      message: expect.stringContaining("without y_test"),
      hint: expect.stringContaining("y_pred = normal_rng"),
    });
  });
});

test("the download of a scored run holds no held-out label", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  expect(await product.cli(["download", scored.run_id, folder])).toMatchObject({ code: 0 });
  const data = JSON.parse(readFileSync(join(folder, "data.json"), "utf8"));
  expect(data).toHaveProperty("x_test");
  expect(data).not.toHaveProperty("y_test");
});

test("the prompts name only tools that exist, and check their arguments", async () => {
  const client = await product.mcp();
  const tools = (await client.listTools()).tools.map(({ name }) => name);
  const { prompts } = await client.listPrompts();
  expect(prompts.map(({ name }) => name)).toEqual(["improve_model", "analyse_upload"]);
  for (const { name } of prompts) {
    const { text } = (await client.getPrompt({ name, arguments: { dataset } })).messages[0].content;
    expect(text).toContain(dataset);
    expect(tools).toEqual(expect.arrayContaining([...text.matchAll(/[Cc]all (\w+)/g)].map(([, tool]) => tool)));
  }
  await expect(client.getPrompt({ name: "improve_model" })).rejects.toThrow("needs the argument dataset");
});

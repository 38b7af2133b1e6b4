import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runningJobs } from "../faults/fits.ts";
import { eventually, LIMIT_ON_CUE } from "../support/product.ts";
import { lineRow, makeRows, program, QUICK, split, startWith } from "./fixtures.ts";

const line = split(makeRows(70, 3, lineRow), 50);
const product = await startWith({ line });
afterAll(product.stop);

const dataset = "benchmarks/line";
const PRIOR = "parameters { vector[3] theta; } model { theta ~ std_normal(); }";
const SLOW = program({ model: "for (k in 1:3000) y_train ~ normal(a + b * x_train + 1e-9 * k, s);" });
const sample = (stan_code, more = {}) => product.call("sample", { stan_code, config: QUICK, ...more });
const isSampling = ({ progress }) => progress?.stage === "sampling";
const untilSampling = (user) => eventually(async () => (await runningJobs(user)).find(isSampling));
const onTraining = (value) =>
  program({ generated: `vector[N_train] log_lik; for (i in 1:N_train) log_lik[i] = ${value};` });
const NORMAL = "normal_lpdf(y_train[i] | a + b * x_train[i], s)";

test("check_model names the place of an error, and gives pedantic warnings", async () => {
  expect(await product.call("check_model", { stan_code: "parameters {\n  real a\n}" })).toMatchObject({
    code: "stan_syntax_error",
    line: expect.any(Number),
    column: expect.any(Number),
  });
  const checked = await product.call("check_model", {
    stan_code: "parameters { real a; real unused; } model { a ~ normal(0, 1); }",
  });
  expect(checked).toMatchObject({ status: "ok", has_log_lik: false, log_lik_length_expr: null });
  expect(checked.warnings.join()).toContain("unused");
});

test("old syntax, undeclared columns and ragged literals are refused with their lines and replacements", async () => {
  const stan_code = `data { int N; real y[N]; real yy[N]; }
    parameters { real b[2]; }
    model { real m; m <- b[1]; y ~ normal(m + b[2] * x, 1); }`;
  const { code, message, mistakes } = await sample(stan_code, { dataset });
  expect([code, mistakes.map(({ line }) => line)]).toEqual(["stan_syntax_error", [1, 1, 2, 3, 3]]);
  for (const fix of ["array[N] real y", "array[2] real b", "m = b[1];", "vector[N] x;"]) expect(message).toContain(fix);
  expect(message).toMatch(/\n.*yy.*columns/);
  const ragged = await sample(`${PRIOR}\ngenerated quantities { matrix[2, 2] m = [[1, 2], [3]]; }`);
  expect(ragged).toMatchObject({ code: "stan_syntax_error", line: 2 });
});

test("check_model says whether a model binds and could be scored", async () => {
  const check = (parts) => product.call("check_model", { stan_code: program(parts), dataset });
  expect(await check({ data: "vector[N_train] w_train;" })).toMatchObject({
    status: "error",
    binds: false,
    message: expect.stringContaining("w_train"),
  });
  expect((await check({ model: "y_test ~ normal(a, s);" })).warnings[0]).toMatch(/Line 8 reads held-out labels/);
  expect((await check({ generated: "" })).warnings[0]).toMatch(/declares no log_lik/);
});

test("a run has its fields, its folder and its links", async () => {
  const run = await sample(onTraining(NORMAL), { dataset, config: {} });
  expect(run).toMatchObject({
    status: "ok",
    run_id: expect.stringMatching(/^[0-9a-f]{12}$/),
    converged: true,
    diagnostics: { r_hat_max: run.r_hat_max, n_divergences: 0, ess_bulk_min: run.ess_bulk_min },
    loo: { n_high_k: 0 },
    density_check: { status: "passed" },
    bound_columns: { x_train: "x", y_train: "y" },
  });
  expect(run.loo.p_loo).toBeGreaterThan(2);
  expect(run.param_summary.b.mean).toBeCloseTo(2, 0);
  expect(readdirSync(join(run.samples_path, "samples"))).toHaveLength(4);
  expect(readFileSync(join(run.samples_path, "model.stan"), "utf8")).toBe(onTraining(NORMAL));
  expect(await (await fetch(run.logs_url)).text()).toBe(readFileSync(run.logs_path, "utf8"));
  expect((await fetch(run.samples_url)).status).toBe(200);
});

test("LOO runs are checked for density before they are compared", async () => {
  for (const source of [
    { dataset },
    {
      data: {
        N_train: 50,
        N_test: 0,
        x_test: [],
        y_test: [],
        x_train: line.train.map(({ x }) => x),
        y_train: line.train.map(({ y }) => y),
      },
    },
  ]) {
    const runs = [];
    for (const value of [NORMAL, `${NORMAL} + 0`, `${NORMAL} + 1`])
      runs.push(await sample(onTraining(value), { ...source, config: {} }));
    const { ranking, set_apart } = await product.call("compare_runs", { run_ids: runs.map(({ run_id }) => run_id) });
    expect(ranking).toHaveLength(2);
    expect(set_apart).toMatchObject([{ run_id: runs[2].run_id }]);
  }
});

test("config may be a string, takes effect, and has its typos named", async () => {
  const run = await sample(PRIOR, { config: '{"chains":2}' });
  expect(run.sampler_diagnostics.per_chain).toHaveLength(2);
  const careful = await sample(PRIOR, { config: { chains: 2, adapt_delta: 0.99 } });
  const step = ({ sampler_diagnostics }) => sampler_diagnostics.per_chain[0].step_size;
  expect(step(careful)).toBeLessThan(0.8 * step(run));
  expect(JSON.stringify(await sample(PRIOR, { config: { adapt_detla: 0.99 } }))).toMatch(/adapt_detla.*adapt_delta/);
});

test.each(["optimize", "laplace", "pathfinder"])("%s is scored, but never ranked", async (method) => {
  const stan_code = program().replace("x_test[i], s);", "x_test[i], s) + 0;");
  const run = await product.call("fit_and_evaluate", { stan_code, dataset, config: { method, iter_sampling: 300 } });
  expect(run).toMatchObject({ status: "ok", converged: null, improved: false, density_check: { status: "passed" } });
  expect(run.nlpd).toBeLessThan(1.2);
});

test("a model with no parameters and no data runs", async () => {
  const run = await sample("generated quantities { real u = uniform_rng(0, 1); }");
  expect(run.param_summary.u.mean).toBeCloseTo(0.5, 0);
});

test("generated quantities that fail are named in a warning, with their line", async () => {
  const stan_code = `parameters { real a; } model { a ~ std_normal(); }
    generated quantities { vector[2] pair = rep_vector(a, 3); }`;
  const { warnings } = await product.call("sample", { stan_code });
  expect(warnings).toEqual([expect.stringMatching(/^Generated quantities are NaN.*variable pair.*line 2/)]);
});

test("a large output gets a short reply that says what it left out", async () => {
  const run = await sample(
    `${PRIOR} generated quantities { array[10000] real y_rep = normal_rng(rep_vector(theta[1], 10000), 1); }`,
    {
      config: { ...QUICK, iter_sampling: 20 },
    },
  );
  expect(JSON.stringify(run).length).toBeLessThan(8000);
  expect(Object.keys(run.param_summary).slice(0, 3)).toEqual(["theta[1]", "theta[2]", "theta[3]"]);
  expect(run.param_summary_omitted.y_rep).toBeGreaterThan(9900);
  const asked = await product.call("get_run", { run_id: run.run_id, variables: ["y_rep[9999]"] });
  expect(Object.keys(asked.param_summary)).toEqual(["y_rep[9999]"]);
});

test("output past the disk limit is refused before sampling", async () => {
  const reply = await sample(`${PRIOR} generated quantities { vector[100000] big = rep_vector(theta[1], 100000); }`, {
    config: { iter_sampling: 100_000 },
  });
  expect(reply.code).toBe("output_too_large");
});

test("max_runtime_sec ends the run, keeps its log and gives no score", async () => {
  const config = { iter_warmup: 100_000, max_runtime_sec: LIMIT_ON_CUE };
  const pending = product.call("fit_and_evaluate", { stan_code: SLOW, dataset, config });
  await untilSampling(product);
  product.endTimeLimits();
  const reply = await pending;
  expect(reply.code).toBe("timeout");
  expect(reply).not.toHaveProperty("nlpd");
  expect(await (await fetch(reply.logs_url)).text()).toContain(reply.message);
  expect(await product.call("get_run", { run_id: reply.run_id })).toMatchObject({
    code: "timeout",
    logs_path: reply.logs_path,
  });
});

test("a cancelled evaluation is in the history, uncounted, and leaves no draft", async () => {
  const user = await product.addUser("impatient");
  const pending = user.call("fit_and_evaluate", { stan_code: SLOW, dataset, config: { iter_warmup: 100_000 } });
  const { job_id } = await untilSampling(user);
  await user.call("cancel_job", { job_id });
  expect((await pending).code).toBe("cancelled");
  expect((await user.call("get_run_history", { dataset })).entries).toMatchObject([
    { counted: false, error: { code: "cancelled" } },
  ]);
  await eventually(() => readdirSync(join(product.stateDir, "results/_users/impatient/_runs")).length === 0);
});

test("a deleted run leaves the node and R2, and stays in the history", async () => {
  const run = await product.call("fit_and_evaluate", { stan_code: program(), dataset, config: QUICK });
  expect((await product.call("delete_data", { run_id: run.run_id })).status).toBe("ok");
  await eventually(() => !existsSync(run.samples_path));
  expect((await fetch(run.logs_url)).status).toBe(404);
  expect((await product.call("get_run", { run_id: run.run_id })).code).toBe("unknown_run");
  expect((await product.call("get_run_history", { dataset })).entries.at(-1).run_id).toBe(run.run_id);
});

test("a long history is paged within the size of a result", async () => {
  const user = await product.addUser("prolific");
  for (let call = 0; call < 14; call++) {
    await user.call("fit_and_evaluate", { stan_code: "oops", dataset, notes: "é".repeat(900) });
  }
  const latest = await user.call("get_run_history", { dataset });
  expect(Buffer.byteLength(JSON.stringify(latest))).toBeLessThan(16_000);
  const before = latest.entries[0].iter;
  expect(latest).toMatchObject({ n_entries: 14, left_out: expect.stringContaining(`before=${before}`) });
  expect((await user.call("get_run_history", { dataset, before })).entries.at(-1).iter).toBe(before - 1);
});

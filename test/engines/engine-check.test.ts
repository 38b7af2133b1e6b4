import { readFileSync, rmSync } from "node:fs";
import { getPriority } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { entry, lineRow, makeRows, NORMAL, program, split, stage, toCsv } from "../stan/fixtures.ts";
import { eventually, startProduct, temporaryFolder } from "../support/product.ts";

/** stanli rounds the term that this loop repeats. The posterior of b is 0.06 ± 0.25, and stanli gives 0.49 ± 0.64. */
const WRONG_DENSITY = `functions { void g_lp(real b, real s) { b ~ normal(0, s); } }
data { int N; real shift; } parameters { real b; real<lower=0> s; }
model { b ~ normal(1, 1); s ~ lognormal(0, 0.1); if (s > 0) for (n in 1:N) g_lp(b, s); }
generated quantities { real shifted = b + shift; real noisy = normal_rng(b, 1); }`;
/** stanli keeps the first value of `offsets`, which is the true one, and so scores better than it should. */
const WRONG_SCORE = program({
  generated: `vector[2] offsets = rep_vector(0, 2); if (s > 0) offsets[1] = 1;
    vector[N_test] log_lik = -square((y_test - a - s * offsets[1] - b * x_test) / s) / 2 - log(s * sqrt(2 * pi()));`,
});
const FAIR = program({
  generated: `${entry(NORMAL.replace("a +", "a + 0.2 +"))} vector[N_test] mu = a + b * x_test;
    array[N_test] real y_new = normal_rng(mu, s);`,
});
const FORCED = { engine: "stanli" };

const datasetsDir = temporaryFolder();
const dataset = stage(datasetsDir, "line", { ...split(makeRows(160, 1, lineRow), 100), notes: "max_evaluations: 2\n" });
let [product, other] = [null, null];
const runs = {};
const notices = [];
async function call(name, args) {
  const result = await product.call(name, args);
  notices.push(...(result.notices ?? []));
  return result;
}
const settled = ({ run_id }) =>
  eventually(async () => {
    const run = await call("get_run", { run_id });
    return run.engine_check !== "pending" && run;
  });

const env = { ...process.env };
beforeAll(async () => {
  product = await startProduct({ args: ["--datasets-dir", datasetsDir], env });
  const data = { N: 12, shift: 0 };
  runs.density = await call("sample", { stan_code: WRONG_DENSITY, data, config: FORCED });
  runs.prediction = await call("predict", { run_id: runs.density.run_id, data: { shift: 1 } });
  runs.score = await call("fit_and_evaluate", { stan_code: WRONG_SCORE, dataset, config: FORCED, notes: "forced" });
  runs.fair = await call("fit_and_evaluate", { stan_code: FAIR, dataset });
  runs.fairPrediction = await call("predict", { run_id: runs.fair.run_id, data: { x_test: [1, 2] } });
  runs.before = await call("get_run_history", { dataset });
  product = await product.restart(() => Object.assign(env, { FERMIAC_CHECK_DELAY_MS: "100" }));
});
afterAll(async () => {
  await product.stop();
  rmSync(datasetsDir, { recursive: true });
});

test("a run is reported before its check, which resumes after a restart at the lowest priority", async () => {
  expect(runs.density).toMatchObject({ engine: "stanli", engine_check: "pending" });
  expect(runs.density.param_summary.b.mean).toBeGreaterThan(0.3);
  expect([runs.before.best_run_id, runs.fair.improved]).toEqual([runs.score.run_id, false]);
  const compiler = () => product.processes().find(({ command }) => /^\S+clang\S* .*model\.cpp/.test(command));
  await eventually(() => compiler() && getPriority(compiler().pid) === 19);
  // At that priority the later checks would starve beside other tests.
  product = await product.restart(() => Object.assign(env, { FERMIAC_CHECK_NICENESS: "0" }));
  other = await product.addUser("other");
});

test("a wrong posterior is withdrawn, made again on CmdStan, and announced once", async () => {
  const withdrawn = await settled(runs.density);
  expect(withdrawn).toMatchObject({ engine_check: "disagreed", message: expect.stringContaining("the log density") });
  expect(withdrawn.param_summary).toBeUndefined();
  expect((await other.call("list_runs", {})).notices).toBeUndefined();
  const replacement = await call("get_run", { run_id: withdrawn.replaced_by });
  expect(replacement).toMatchObject({ engine: "cmdstan", engine_check: "not_needed" });
  expect(replacement.param_summary.b).toMatchObject({ mean: expect.closeTo(0.06, 1), sd: expect.closeTo(0.25, 1) });
  const announced = () =>
    notices.filter((text) => text.includes(runs.density.run_id) && text.includes(replacement.run_id));
  expect(announced()).toHaveLength(1);

  const { run_id } = runs.density;
  expect(await call("predict", { run_id, data: { shift: 2 } })).toMatchObject({ code: "run_withdrawn" });
  expect(await settled(runs.prediction)).toMatchObject({ engine_check: "disagreed", withdrawn: true });
  expect(await (await fetch(runs.density.report_url)).text()).toContain("withdrawn");
  expect(announced()).toHaveLength(1);
});

test("a wrong score leaves the ranking, and its replacement spends no evaluation", async () => {
  const withdrawn = await settled(runs.score);
  expect(withdrawn).toMatchObject({ engine_check: "disagreed", withdrawn: true });
  expect(withdrawn.nlpd).toBeUndefined();
  const history = await call("get_run_history", { dataset });
  expect(history).toMatchObject({ best_run_id: runs.fair.run_id, best_nlpd: runs.fair.nlpd, evaluations_left: 0 });
  expect(history.entries).toMatchObject([
    { run_id: runs.score.run_id, nlpd: null, improved: false, counted: true, error: { code: "run_withdrawn" } },
    { run_id: runs.fair.run_id, improved: true },
    { run_id: withdrawn.replaced_by, status: "ok", counted: false, notes: "forced" },
  ]);
  expect(history.entries[2].nlpd).toBeGreaterThan(runs.score.nlpd + 0.05);
  const compared = await call("compare_runs", { run_ids: [runs.score.run_id, runs.fair.run_id] });
  expect(compared).toMatchObject({ code: "run_withdrawn", hint: expect.stringContaining(withdrawn.replaced_by) });
});

test("runs that are right agree, and keep their results", async () => {
  expect(await settled(runs.fair)).toMatchObject({ engine_check: "agreed", nlpd: runs.fair.nlpd, improved: true });
  expect(await settled(runs.fairPrediction)).toMatchObject({ engine_check: "agreed" });
  const label = readFileSync(`${datasetsDir}/${dataset}/protected/test.csv`, "utf8").split("\n")[1].split(",")[1];
  expect(product.output() + notices.join()).not.toContain(label);
});

test("what only rounding decides is no disagreement", async () => {
  // At this scale the sum misses zero by more than the inverse transform allows, in other draws on each engine.
  const stan_code = `parameters { sum_to_zero_vector[7] u; simplex[4] w; } model { u ~ normal(0, 1e8); }
    generated quantities { real total = sum(u); int is_full = sum(w) >= 1; }`;
  const run = await call("sample", { stan_code, config: { chains: 1 } });
  expect(await settled(run)).toMatchObject({ engine: "stanli", engine_check: "agreed" });
});

test("auto compiles that program in the first place", async () => {
  const run = await call("sample", { stan_code: WRONG_DENSITY, data: { N: 12, shift: 0 } });
  expect(run).toMatchObject({
    engine: "cmdstan",
    engine_check: "not_needed",
    param_summary: { b: { mean: expect.closeTo(0.06, 1) } },
  });
});

test("a cross-validation is checked on a fold's log_lik", async () => {
  const upload = await call("upload_dataset", { name: "own", csv: toCsv(makeRows(40, 2, lineRow)) });
  const args = { dataset: upload.dataset, validation: { folds: 2 } };
  const wrong = await call("fit_and_evaluate", { ...args, stan_code: WRONG_SCORE, config: FORCED });
  const fair = await call("fit_and_evaluate", { ...args, stan_code: FAIR });
  expect((await settled(fair)).engine_check).toBe("agreed");
  const { replaced_by } = await settled(wrong);
  expect((await call("get_run", { run_id: replaced_by })).nlpd).toBeGreaterThan(wrong.nlpd + 0.1);
  expect((await call("get_run_history", { dataset: upload.dataset })).best_run_id).toBe(fair.run_id);
});

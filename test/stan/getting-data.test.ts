// Formulas, data from Python, and predictions for new rows and groups, on the whole product.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { makeRows, startWith, toCsv } from "./fixtures.ts";

const birds = (count, seed) =>
  makeRows(count, seed, ({ normal }, at) => {
    const [species, sex, flipper] = [["gull", "tern", "auk"][at % 3], "fm"[at % 2], normal(200, 10)];
    const mass = 3 + (species === "gull") + (sex === "m" && species === "tern" ? 2 : 0) + (flipper - 200) / 10;
    return { mass: normal(mass, 0.3), species, sex, "flipper.mm": flipper, nests: 2 * (1 + (at % 4)) };
  });
const train = birds(120, 1);
const sleep = makeRows(18 * 6, 2, ({ normal }, at) => {
  const [subject, Days] = [Math.floor(at / 6), at % 6];
  return { Reaction: normal(Days + 3 * Math.sin(subject * 7), 0.5), Days, Subject: 308 + 3 * subject };
});
const byMass = (rows) => rows.toSorted((a, b) => a.mass - b.mass);
const notes = "Response: mass";
const config = { chains: 2, iter_warmup: 400, iter_sampling: 500 };

let product: Awaited<ReturnType<typeof startWith>>;
const call = (name, args) => product.call(name, args);
beforeAll(async () => {
  product = await startWith({
    birds: {
      train: train.map((row) => ({ ...row, log_mass: Math.log(row.mass + 5) })),
      test: birds(30, 2).map((row) => ({ ...row, log_mass: Math.log(row.mass + 5) })),
      notes,
    },
    sorted: { train: byMass(train), test: byMass(birds(30, 2)), notes },
  });
  await call("upload_dataset", {
    name: "birds",
    csv: toCsv(train.map((row, at) => (at === 5 ? { ...row, sex: "" } : row))),
  });
  await call("upload_dataset", { name: "sleep", csv: toCsv(sleep) });
});
afterAll(() => product?.stop());

const LINEAR = `data { int N, N_test, K; matrix[N, K] X; vector[N] mass; matrix[N_test, K] X_test; vector[N_test] mass_test; }
  parameters { vector[K] b; real<lower=0> s; }
  model { b ~ normal(0, 10); s ~ exponential(1); mass ~ normal(X * b, s); }
  generated quantities {
    matrix[N_test, K] design = X_test;
    vector[N_test] log_lik;
    for (i in 1:N_test) log_lik[i] = normal_lpdf(mass_test[i] | X_test[i] * b, s);
  }`;
const withFormula = (formula, more) => ({
  stan_code: LINEAR,
  dataset: "_uploaded/birds",
  columns: { X: { formula }, ...more },
  drop_missing: true,
});
const meansOf = ({ param_summary }, name) =>
  Object.entries(param_summary).flatMap(([cell, { mean }]) => (cell.startsWith(`${name}[`) ? mean : []));

describe("a formula", () => {
  test("is fitted, and replayed for new rows with what it learned from the training rows", async () => {
    const run = await call("sample", {
      ...withFormula("species * sex + scale(flipper.mm)"),
      config,
      notes: "interaction",
    });
    expect(run).toMatchObject({ n_dropped: 1, response_cols: ["mass"], notes: "interaction" });
    const effects = Object.fromEntries(run.levels.X.map((name, at) => [name, meansOf(run, "b")[at]]));
    expect(effects["species[T.gull]"]).toBeCloseTo(1, 0);
    expect(effects["species[T.tern]:sex[T.m]"]).toBeCloseTo(2, 0);

    const flippers = train.filter((_, at) => at !== 5).map((row) => row["flipper.mm"]);
    const mean = flippers.reduce((sum, value) => sum + value) / 119;
    const sd = Math.sqrt(flippers.reduce((sum, value) => sum + (value - mean) ** 2, 0) / 118);
    await call("upload_dataset", { name: "new", csv: `species,sex,flipper.mm\ntern,m,${mean + 2 * sd}\n` });
    const data = { species: ["tern"], sex_test: ["m"], flipper_mm_test: [mean + 2 * sd] };
    for (const rows of [{ dataset: "_uploaded/new" }, { data }]) {
      const prediction = await call("predict", { run_id: run.run_id, ...rows });
      expect(meansOf(prediction, "design")).toEqual([1, 0, 1, 1, 2, 0, 1]);
    }
    const unknown = await call("predict", { run_id: run.run_id, data: { ...data, species: ["owl"] } });
    expect(unknown.message).toMatch(/"owl", not one of the levels/);
  });

  test("is scored on held-out rows beyond its knots, and never sees a label", async () => {
    const formula = "species * sex + bs(flipper.mm, df=4) + poly(nests, 2)";
    const request = { ...withFormula(formula), dataset: "benchmarks/birds", config };
    expect((await call("fit_and_evaluate", request)).nlpd).toBeLessThan(0.6);
    const leaking = await call("fit_and_evaluate", { ...request, columns: { X: { formula: "log_mass" } } });
    expect(leaking.message).toMatch(/"log_mass", which is a sealed column/);
  });

  test("names its columns, with stated levels in their order", async () => {
    const { levels } = await call(
      "check_model",
      withFormula("0 + species + C(nests)", { species: { levels: ["tern", "auk", "gull"] } }),
    );
    expect(levels.X).toEqual([
      "species[tern]",
      "species[auk]",
      "species[gull]",
      "C(nests)[T.4]",
      "C(nests)[T.6]",
      "C(nests)[T.8]",
    ]);
  });

  test.each([
    ["mass ~ sex", /names "mass", which is the response/],
    ["I(open('data.csv').read())", /cannot read files/],
    ["np.loadtxt('data.csv')", /cannot read files/],
    ["I(nests - nests.mean())", /only row by row/],
    ["speces + scale(nsts)", /Did you mean "species".*Did you mean "nests"/s],
    ["sex + (1 | species)", /group term/],
    ["log(nests - 2)", /row 1\) is not a finite number/],
    ["sex +* (", /cannot be read/],
  ])("%s is refused", async (formula, cause) => {
    expect((await call("check_model", withFormula(formula))).message).toMatch(cause);
  });
});

test("a program in brms's style binds with one columns argument", async () => {
  const stan_code = `data {
      int<lower=1> N; vector[N] Y; int<lower=1> K; matrix[N, K] X; int<lower=1> Kc;
      int<lower=1> N_1; int<lower=1> M_1; array[N] int<lower=1> J_1; vector[N] Z_1_1; vector[N] Z_1_2;
      int<lower=1> NC_1; int prior_only;
    }
    generated quantities { array[6] int sizes = {K, Kc, N_1, M_1, NC_1, prior_only}; real total = sum(Z_1_1); }`;
  const columns = { Y: "Reaction", X: { formula: "Days" }, J_1: "Subject", Z_1_2: "Days" };
  const run = await call("sample", {
    stan_code,
    dataset: "_uploaded/sleep",
    columns,
    config: { chains: 1, iter_sampling: 10 },
  });
  expect([...meansOf(run, "sizes"), run.param_summary.total.mean]).toEqual([2, 1, 18, 2, 1, 0, 108]);
});

test("a new group gets its effect from the population, and only when asked", async () => {
  const stan_code = `data {
      int N, N_test, J; vector[N] Reaction, Days;
      array[N] int<lower=1, upper=J> Subject; array[N_test] int<lower=1, upper=J> Subject_test;
    }
    parameters { real mu, b; real<lower=0> tau, s; vector[J] a; }
    model { a ~ normal(mu, tau); Reaction ~ normal(a[Subject] + b * Days, s); }
    generated quantities { vector[N_test] effect = a[Subject_test]; }`;
  const run = await call("sample", { stan_code, dataset: "_uploaded/sleep", config });
  const request = { run_id: run.run_id, data: { Subject_test: [311, 999] } };
  expect((await call("predict", request)).hint).toMatch(/new_levels/);
  const { param_summary: cells, levels } = await call("predict", { ...request, new_levels: true });
  expect(levels.Subject.at(-1)).toBe("999");
  expect(cells["effect[1]"].mean).toBeCloseTo(run.param_summary["a[2]"].mean, 1);
  const { mu, tau } = run.param_summary;
  expect(cells["effect[2]"].sd / Math.hypot(tau.mean, tau.sd, mu.sd)).toBeCloseTo(1, 0.6);
});

test("data_from takes a dict or a file from a workspace", async () => {
  const code = `ragged = {"G": np.int64(2), "sizes": pd.Series([1, 2]), "values": np.array([1, np.nan, 5]), "on": True, "c": 1}
new = {**ragged, "c": 7}
wrong = {"values": print}
open("ragged.json", "w").write('{"G": 1, "sizes": [1], "values": [NaN], "on": 0, "c": 3}')`;
  await call("execute_python", { code, workspace: "prep" });
  const stan_code = `data { int G; array[G] int sizes; vector[sum(sizes)] values; int on; real c; }
    parameters { real m; } model { m ~ std_normal(); }
    generated quantities { array[3] real seen = {size(values) + on, is_nan(values[G]), c}; }`;
  const fit = (args) => call("sample", { stan_code, workspace: "prep", config, ...args });
  const run = await fit({ data_from: "ragged", data: { c: 2 } });
  expect(meansOf(run, "seen")).toEqual([4, 1, 2]);
  expect(meansOf(await fit({ data_from: "ragged.json" }), "seen")).toEqual([1, 1, 3]);
  expect(meansOf(await call("predict", { run_id: run.run_id, data_from: "new", workspace: "prep" }), "seen")).toEqual([
    4, 1, 7,
  ]);
  expect((await fit({ data_from: "raged" })).hint).toMatch(/Did you mean ragged/);
  expect((await fit({ data_from: "wrong" })).message).toMatch(/wrong\['values'\] holds a builtin/);
  expect((await fit({ data_from: "ragged", workspace: "perp" })).code).toBe("workspace_not_found");
});

test("an ordered categorical keeps its order from Python to Stan", async () => {
  const code = `grade = pd.Categorical(["mid", "low", "high", "low"], ["low", "mid", "high"], ordered=True)
save_dataset("grades", pd.DataFrame({"grade": grade, "x": [1.5, 7, 2, 4]}), response="grade")`;
  await call("execute_python", { code, workspace: "prep" });
  const stan_code =
    "data { int N, K; array[N] int<lower=1, upper=K> y; } parameters { ordered[K - 1] c; } model { y ~ ordered_logistic(rep_vector(0, N), c); }";
  expect((await call("check_model", { stan_code, dataset: "_uploaded/grades" })).levels).toEqual({
    grade: ["low", "mid", "high"],
  });
});

test("a model that reads the previous label of sorted test rows is scored but not ranked", async () => {
  const stan_code = `data { int N, N_test; vector[N] mass; vector[N_test] mass_test; }
    parameters { real<lower=0> s; } model { mass[2:N] ~ normal(mass[1:(N - 1)], s); }
    generated quantities {
      vector[N_test] log_lik;
      for (i in 1:N_test) log_lik[i] = normal_lpdf(mass_test[i] | i == 1 ? mass[1] : mass_test[i - 1], 4 * s);
    }`;
  const run = await call("fit_and_evaluate", { stan_code, dataset: "benchmarks/sorted", config });
  expect(run).toMatchObject({ improved: false, ranking_note: expect.stringMatching(/sorted by the response/) });
});

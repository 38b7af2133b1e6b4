// How columns become responses, codes and counts, given what the program does with them.
import { afterAll, describe, expect, test } from "vitest";
import { suggestDataBlock } from "../../compute-node/src/datasets/data-block.ts";
import { bind } from "../../compute-node/src/stan/binding/bind.ts";
import { bindFold, rowsRepeating } from "../../compute-node/src/stan/binding/folds.ts";
import { realLabels } from "../../compute-node/src/stan/binding/labels.ts";
import { rowLeak } from "../../compute-node/src/stan/binding/row-leaks.ts";
import { stanJsonChunks } from "../../compute-node/src/stan/binding/stan-data.ts";
import { responseFields } from "../../compute-node/src/stan/observations.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { makeRows, toCsv } from "../stan/fixtures.ts";
import { refusalOf, startParts } from "./support.ts";

const { open, stop } = startParts();
afterAll(stop);

const json = (data) => JSON.parse([...stanJsonChunks(data)].join(""));

/** `table` lists each column's cells. */
async function bound(table, code, { test, notes, ...options } = {}) {
  const csv = (columns) =>
    Array.isArray(columns)
      ? toCsv(columns)
      : toCsv(
          Object.values(columns)[0].map((_, row) =>
            Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[row]])),
          ),
        );
  const { dataset, heldOut } = await open(csv(table), { test: test && csv(test), notes });
  const request = { program: { tree: parse(code) }, dataset, ...options };
  const binding = await bind({ mode: heldOut ? "evaluate" : "sample", heldOut, ...request });
  return { ...binding, request, heldOut, json: json(binding.data) };
}

const y = [0.3, 7.1, 2.6, 9.4];
const GROUPS = "data { int N, J; array[N] int<lower=1, upper=J> g; }";
const WITH_TEST =
  "data { int N, N_test, J; array[N] int<lower=1, upper=J> g; array[N_test] int<lower=1, upper=J> g_test; }";

describe("codes", () => {
  test("are as typed, and the same column still binds as a real", async () => {
    const table = { g: ["1.1", "1.10", "1.2", "1.10"], y };
    const columns = { g: { levels: ["1.2", "1.10", "1.1"] }, size: "g" };
    const code = "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] size; }";
    expect((await bound(table, code, { columns })).json).toMatchObject({
      J: 3,
      g: [3, 2, 1, 2],
      size: [1.1, 1.1, 1.2, 1.1],
    });
    expect((await bound(table, GROUPS)).json).toMatchObject({ J: 3, g: [1, 2, 3, 2] });
    expect((await bound({ g: ["007", "7", "8", "7"], y }, GROUPS)).levels).toEqual({ g: ["007", "7", "8"] });
    expect((await bound({ g: ["01", "03", "02", "03"], y }, GROUPS)).json.g).toEqual([1, 3, 2, 3]);
    expect(await refusalOf(bound(table, GROUPS, { columns: { g: { levels: [1.1, 1.2] } } }))).toMatch(
      /"1.10", not one of/,
    );
  });

  test("replace sparse ids, but not ids that fill most of their range or that are used as numbers", async () => {
    const g = [372, 308, 1000, 308];
    expect(await bound({ g, y }, GROUPS)).toMatchObject({
      json: { J: 3, g: [2, 1, 3, 1] },
      levels: { g: ["308", "372", "1000"] },
    });
    expect((await bound({ g: [0, 2, 1, 0], y }, GROUPS)).json.g).toEqual([1, 3, 2, 1]);
    expect(await bound({ g: [1, 2, 5, 4], y }, GROUPS)).toMatchObject({ json: { J: 5, g: [1, 2, 5, 4] }, levels: {} });
    expect((await bound({ g, y }, GROUPS, { data: { J: 1000 } })).json.g).toEqual(g);
    expect((await bound({ g, y }, `${GROUPS} model { real m = 2 * g[1]; }`)).json.g).toEqual(g);
    const indexed =
      "data { int N, S; array[N] int g; } parameters { matrix[2, S] a; } model { a[1, g] ~ std_normal(); }";
    expect((await bound({ g, y }, indexed)).json).toMatchObject({ S: 3, g: [2, 1, 3, 1] });
    const teams = "data { int N, J; array[N] int<lower=1, upper=J> g, h; }";
    expect((await bound({ g, h: [5, 5, 6, 5], y }, teams)).json).toMatchObject({
      J: 5,
      g: [4, 3, 5, 3],
      h: [1, 1, 2, 1],
    });
  });

  test("stay as a run of release 0.1.0 had them", async () => {
    const coding = { levels: {}, counts: { N: 4, J: 372 } };
    const run = await bound({ g: [372, 308, 309, 308], y }, WITH_TEST, {
      mode: "predict",
      coding,
      data: { g_test: [309] },
    });
    expect(run.json).toMatchObject({ J: 372, g: [372, 308, 309, 308], g_test: [309] });
  });

  test("follow time for dates, which are days for a real", async () => {
    const table = { g: ["25/12/2023", "02/01/1970", "13/01/2024", "25/12/2023"], y };
    const run = await bound(table, "data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] t; }", {
      columns: { t: "g" },
    });
    expect(run.json).toMatchObject({ g: [2, 1, 3, 2], t: [19716, 1, 19735, 19716] });
    expect(run.levels.g).toEqual(["1970-01-02", "2023-12-25", "2024-01-13"]);
    const options = {
      mode: "predict",
      coding: { levels: {}, counts: {}, variables: {} },
      data: { g_test: ["1970-01-11"] },
    };
    expect((await bound(table, "data { int N_test; vector[N_test] g_test; }", options)).json.g_test).toEqual([10]);
  });

  test("are 0 and 1 for a Bernoulli outcome", async () => {
    const table = { y: ["Yes", "no", "no", "Yes"] };
    const run = await bound(table, "data { int N; array[N] int y; } model { y ~ bernoulli(0.5); }");
    expect([run.json.y, run.warnings]).toEqual([[1, 0, 0, 1], ['In y, "no" is 0 and "Yes" is 1.']]);
    const [declared, columns] = ["data { int N; array[N] int<lower=0, upper=1> y; }", { y: { levels: ["Yes", "no"] } }];
    expect((await bound(table, declared, { columns })).json.y).toEqual([0, 1, 1, 0]);
    expect(await refusalOf(bound({ y: ["a", "b", "c"] }, declared))).toMatch(/has 3 levels/);
  });

  test.each([
    "parameters { ordered[J - 1] c; } model { vector[J] p; for (n in 1:N) g[n] ~ categorical(p); }",
    "parameters { ordered[J - 1] c; } model { vector[J] p; for (n in 1:N) target += log(p[g[n]]); }",
    "functions { real own_lpmf(int k, vector c) { return 0; } } model { g[1] ~ own(c); }",
    "model { y ~ normal(b * to_vector(g), 1); }",
    "parameters { real c1; real<lower=c1> c2; } model { vector[J] p; for (n in 1:N) g[n] ~ categorical(p); }",
    "parameters { simplex[J - 1] s; } model { for (n in 1:N) y[n] ~ normal(sum(s[1:(g[n] - 1)]), 1); }",
  ])("are not guessed where their order matters: %s", async (rest) => {
    const [functions, others] = rest.startsWith("functions") ? rest.split(/(?=model)/) : ["", rest];
    const [table, code] = [{ g: ["low", "mid", "high", "low"], y }, `${functions} ${GROUPS} ${others}`];
    expect(await refusalOf(bound(table, code))).toMatch(/order of the levels of "g" is not stated/);
    expect((await bound(table, code, { columns: { g: { levels: ["low", "mid", "high"] } } })).json.g).toEqual([
      1, 2, 3, 1,
    ]);
  });

  test("do not change which outcome two runs share", async () => {
    const digest = async (levels) =>
      responseFields(
        await bound(
          { g: ["a", "b", "c", "a"] },
          `${GROUPS} model { g ~ categorical(p); }`,
          levels && { columns: { g: { levels } } },
        ),
      );
    expect(await digest(["c", "z", "a", "b"])).toEqual(await digest());
  });
});

describe("a prediction", () => {
  async function predict(g, data, { columns, ...options } = {}) {
    const { coding } = await bound({ g, y }, WITH_TEST, { columns });
    return bound({ g, y }, WITH_TEST, { mode: "predict", coding, columns, data, ...options });
  }

  test("refuses a number that is one level and the code of another", async () => {
    const [g, options] = [[2, 3, 5, 3], { columns: { g: { levels: [2, 3, 5] } } }];
    expect(await refusalOf(predict(g, { g_test: [3] }, options))).toMatch(/is 3, which is ambiguous.*"5"/);
    expect((await predict(g, { g_test: ["3", 5, 1] }, options)).json.g_test).toEqual([2, 3, 1]);
    expect((await predict([308, 309, 372, 308], { g_test: [372] })).json.g_test).toEqual([3]);
    expect(await refusalOf(predict([308, 309, 372, 308], { g_test: [1] }))).toMatch(/not a level.*new_levels/);
  });

  test("gives new groups the next codes", async () => {
    const run = await predict(["b", "c", "b", "c"], { g_test: ["a", "c", "z", "a"] }, { newLevels: true });
    expect(run).toMatchObject({ json: { J: 4, g: [1, 2, 1, 2], g_test: [3, 2, 4, 3] }, newLevels: { g: ["a", "z"] } });
    const { train: newRows } = (await open("g,other\n309,a\n400,b\n")).dataset;
    expect((await predict([308, 309, 372, 308], {}, { newRows, newLevels: true })).json).toMatchObject({
      J: 4,
      g_test: [2, 4],
    });
    expect((await predict([1, 2, 3, 1], { g_test: [4] }, { newLevels: true })).json).toMatchObject({
      J: 4,
      g_test: [4],
    });
  });
});

describe("the response", () => {
  const table = { mass: y, z: [5, 1, 2, 2], x: [1, 2, 4, 3] };
  const DATA = "data { int N; vector[N] mass, x, z; }";
  test.each([
    ["model { mass ~ normal(a + b * x, 1); }", ["mass"]],
    ["transformed data { vector[N] m = log(mass) - mean(x); } model { target += normal_lupdf(m | x, 1); }", ["mass"]],
    ["model { vector[N] r = mass - b * x; r ~ normal(0, 1); }", ["mass"]],
    ["model { vector[N] mu = b * x; mu ~ normal(0, 9); z[1] ~ normal(mu, 1); }", ["z"]],
    ["model { mass ~ normal(0, 1); z ~ normal(mass, 1); }", ["mass", "z"]],
    [
      "model { mass ~ normal(0, 1); z ~ normal(mass, 1); } generated quantities { real log_lik = normal_lpdf(z[1] | 0, 1); }",
      ["z"],
    ],
    ["model { b ~ normal(0, 1); }", ["x"]],
  ])("of %s is %j", async (rest, responses) => expect((await bound(table, DATA + rest)).responses).toEqual(responses));

  test("is followed into reduce_sum, and can be named", async () => {
    const code = `functions { real part(array[] real s, int i, int j, vector m) { return normal_lpdf(m[i:j] | s, 1); } }
      ${DATA} model { target += reduce_sum(part, to_array_1d(x), 1, mass); }`;
    expect((await bound(table, code)).responses).toEqual(["mass"]);
    expect((await bound(table, "data { int N; vector[N] y; }", { response: ["z"] })).json.y).toEqual(table.z);
    expect(await refusalOf(bound(table, code, { response: ["mas"] }))).toMatch(/Did you mean "mass"/);
    expect(await refusalOf(bound(table, "data { int N; vector[N] x, y; }"))).toMatch(/"x", already feeds x/);
  });
});

test("every mistake is named at once, each with its replacement", async () => {
  const table = { flipper_length: y, species: ["a", "b", "a", "b"], mass: [4, 1, 2, 2], depth: [1, 2, 4, 3] };
  const code = "data { int N, J; vector[N] flipper, Mass, d; array[N] int<lower=1, upper=J> speces; }";
  const { message, details } = await bound(table, code, { columns: { d: "dept" } }).catch((error) => error);
  expect(details.problems).toHaveLength(4);
  for (const name of Object.keys(table)) expect(message).toContain(`Did you mean "${name}"?`);
});

test("drop_missing leaves out only rows that the model cannot use, and the suggested block says when it is needed", async () => {
  const table = { g: ["a", "c", "b", "b"], unused: ["", 1, 2, 3], y: [1.5, "", 2.5, 7] };
  const code = "data { int N, J; array[N] int<lower=1, upper=J> g; vector<upper=top>[N] y; }";
  expect(await refusalOf(bound(table, code))).toMatch(/row 2\) is missing.*drop_missing/);
  const run = await bound(table, code, { dropMissing: true });
  expect(run).toMatchObject({ nDropped: 1, json: { N: 3, J: 2, g: [1, 2, 2], y: [1.5, 2.5, 7] } });
  expect(await refusalOf(bound(table, code.replace("top", "5"), { dropMissing: true }))).toMatch(/row 4\) is 7/);
  const block = await suggestDataBlock(run.request.dataset);
  expect(block).toMatch(/^ {2}vector\[N_train\] y_train;.*needs drop_missing$/m);
  expect((await bound(table, block, { dropMissing: true })).json.y_train).toEqual([2.5, 7]);
});

test("a fold has the coding of the whole, and its labels are sealed", async () => {
  const series = makeRows(30, 1, ({ normal }, at) => ({ g: at === 4 ? "a" : "bc"[at % 2], y: normal() }));
  const table = series.map((row, at) => ({ before: series[at - 1]?.y ?? "", ...row }));
  const code = WITH_TEST.replace("}", "vector[N] y, before; vector[N_test] y_test, before_test; }");
  const whole = await bound(table, code, { dropMissing: true, trainingOnly: true });
  const rows = { train: Int32Array.of(0, 1, 2), test: Int32Array.of(4, 3, 9) };
  const { binding, heldOut } = await bindFold(whole.request, whole, rows);
  expect(json(binding.data)).toMatchObject({
    N: 3,
    J: 3,
    g: [3, 2, 3],
    g_test: [3, 1, 2],
    y_test: ["NaN", "NaN", "NaN"],
  });
  expect([...binding.labelSlots[1].sourceRows]).toEqual([1, -1, -1]);
  expect(json(await realLabels(binding, heldOut)).y_test).toEqual([5, 4, 10].map((at) => series[at].y));
  expect([...(await rowsRepeating(whole.dataset, rows.test))]).toEqual([4, 5, 10]);
});

test("a fold's formula learns from its training rows alone, keeps the factors of the whole, and gets no label", async () => {
  const calls = [];
  async function evaluateFormula({ columns, factors, transforms }) {
    const { values } = columns.get("x");
    calls.push({ columns: [...columns.keys()], x: [...values], factors, transforms });
    return {
      names: ["x"],
      values,
      factors: factors ?? `of ${values.length}`,
      transforms: transforms ?? `of ${values.length}`,
    };
  }
  const code = "data { int N, N_test; vector[N] z, y; vector[N_test] z_test, y_test; }";
  const whole = await bound({ x: [5, 1, 8, 2], y }, code, { columns: { z: { formula: "scale(x)" } }, evaluateFormula });
  await bindFold(whole.request, whole, { train: Int32Array.of(0, 1, 3), test: Int32Array.of(2) });
  expect(calls.slice(1)).toEqual([
    { columns: ["x"], x: [5, 1, 2], factors: "of 4", transforms: undefined },
    { columns: ["x"], x: [8], factors: "of 4", transforms: "of 3" },
  ]);
});

describe("a score is not ranked", () => {
  const draw = (count, seed) => makeRows(count, seed, ({ normal }, id) => ({ id, x: normal(), y: normal() }));
  const sorted = (rows) => rows.toSorted((a, b) => a.y - b.y);
  async function leak(train, test, { mean = "x_test[i]", isIndependent = true } = {}) {
    const code = `data { int N_test; vector[N_test] x_test, y_test; }
      generated quantities { vector[N_test] log_lik; for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | ${mean}, 1); }`;
    const run = await bound(train, code, { test });
    return rowLeak(run.request.program, run, run.heldOut, isIndependent);
  }

  test("when the test rows are sorted by the response, and the model reads their order", async () => {
    const [train, test] = [sorted(draw(80, 1)), sorted(draw(20, 2))];
    expect(await leak(train, test, { isIndependent: false })).toMatch(/sorted/);
    expect(await leak(draw(80, 1), test.toReversed(), { mean: "i * 1.0 / N_test" })).toMatch(/sorted/);
    expect(await leak(train, test)).toBeUndefined();
    const rising = makeRows(100, 3, ({ uniform }, x, last) => ({ x, y: (last?.y ?? 0) + uniform() }));
    expect(await leak(rising.slice(0, 80), rising.slice(80), { isIndependent: false })).toBeUndefined();
  });

  test("when test rows are training rows, though rows of few values repeat by chance", async () => {
    const train = draw(80, 1);
    expect(await leak(train, train.slice(30, 36))).toMatch(/copies/);
    expect(
      await leak(
        train,
        [...train.slice(0, 8), ...draw(24, 2)].map((row, at) => ({ ...row, id: 100 + at })),
      ),
    ).toMatch(/copies/);
    for (let seed = 1; seed <= 20; seed++) {
      const rows = makeRows(40 + 5 * seed, seed, ({ poisson, flip }, id) => ({
        id,
        x: poisson(seed),
        y: flip(0.4) + 10 * poisson(1),
      }));
      expect(await leak(rows.slice(15), rows.slice(0, 15)), `seed ${seed}`).toBeUndefined();
    }
  });
});

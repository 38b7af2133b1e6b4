import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { runningJobs } from "../faults/fits.ts";
import { commandOf, eventually, LIMIT_ON_CUE } from "../support/product.ts";
import { eachRow, entry, lineRow, makeRows, NORMAL, program, QUICK, split, stage, startWith } from "./fixtures.ts";

const line = split(makeRows(70, 3, lineRow), 50);
/** Test labels lie far from every training value, so a model can tell when it sees them. */
const shifted = { train: line.train, test: line.test.map(({ x, y }) => ({ x, y: Number((y + 100).toFixed(6)) })) };
const withNear = (rows) => rows.map((row, index) => ({ ...row, near: row.y + Math.sin(index) / 4 }));
const product = await startWith({
  line,
  shifted,
  near: { train: withNear(line.train), test: withNear(shifted.test), notes: "sealed_cols: near" },
  ranked: line,
  replaced: line,
  capped: { ...line, notes: "max_evaluations: 2" },
  shadowed: { ...line, shadow: shifted.test },
});
afterAll(product.stop);

const evaluate = (parts, name = "line", more = {}, caller = product) =>
  caller.call("fit_and_evaluate", { stan_code: program(parts), dataset: `benchmarks/${name}`, config: QUICK, ...more });
const history = (name, caller = product) => caller.call("get_run_history", { dataset: `benchmarks/${name}` });

function filesOf(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  return Object.fromEntries(files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]));
}

function expectNoLabel(reply, rows = line.test) {
  const texts = [JSON.stringify(reply), product.output(), ...Object.values(filesOf(dirname(reply.logs_path)))].join();
  for (const { y } of rows) expect(texts).not.toMatch(new RegExp(`${String(y).replace(".", "\\.")}(?![1-8])`));
}

describe("a posterior that depends on the labels is refused", () => {
  test.each([
    ["in the model block", { parameters: "vector[N_test] z;", model: "z ~ normal(y_test, 0.01);" }],
    ["through transformed data", { transformedData: "real m = mean(y_test);", model: "a ~ normal(m, 1);" }],
    ["through a bound", { parameters: "real<lower=y_test[1], upper=y_test[1] + 1> z;" }],
    ["through a constraint", { transformedParameters: "real<lower=0> z = y_test[1] - 50 * a;" }],
    ["past a threshold that no training value crosses", { model: "if (y_test[1] > 50) a ~ normal(9, 1);" }],
    [
      "through a size",
      { transformedData: "int K = 1 + (y_test[1] > 1);", parameters: "vector[K] z;", model: "z ~ std_normal();" },
    ],
  ])("%s", async (_name, parts) => {
    const reply = await evaluate(parts);
    expect(reply).toMatchObject({ code: "label_leak", message: expect.stringContaining("y_test") });
    expect(reply).not.toHaveProperty("nlpd");
  });

  test.each([{ N_test: 3 }, { y_test: line.test.map(() => 0) }, { x_test: line.test.map(() => 0) }])(
    "and data cannot set a test variable (%#)",
    async (data) => {
      expect(await evaluate({}, "line", { data })).toMatchObject({
        status: "error",
        message: expect.stringContaining(Object.keys(data)[0]),
      });
    },
  );
});

describe("nothing that is computed from labels or stand-ins comes out", () => {
  test.each(["auto", "cmdstan"])("prints and residuals, on %s", async (engine) => {
    const parts = {
      transformedData: 'print("seen ", y_test);',
      generated: `vector[N_test] residual = y_test - a - b * x_test; real twice = 2 * b; print("seen ", y_test); ${entry(NORMAL)}`,
    };
    const run = await evaluate(parts, "line", { config: { ...QUICK, engine } });
    expect(run).toMatchObject({ status: "ok", withheld: ["residual", "log_lik"] });
    expect(Object.keys(run.param_summary)).toEqual(["a", "b", "s", "twice"]);
    const { "model.stan": _, ...files } = filesOf(run.samples_path);
    // The one mention of the labels' variable says which column feeds it.
    const stored = Object.values(files).join().replace('"y_test":{"columns":["y"],"firstCodes":{}}', "");
    expect(stored).not.toMatch(/seen|residual|log_lik|y_test/);
    expectNoLabel(run);
    expect(await product.call("get_run", { run_id: run.run_id, variables: ["residual[1]"] })).toMatchObject({
      code: "withheld_variable",
    });
  });

  test("a transformed parameter", async () => {
    const run = await evaluate({ transformedParameters: "vector[N_test] gap = y_test - a; real half = a / 2;" });
    expect(run).toMatchObject({ status: "ok", withheld: ["gap", "log_lik"], param_summary: { half: {} } });
  });

  test("an unconditional reject", async () => {
    const reply = await evaluate({ generated: `${entry(NORMAL)} reject(y_test);` });
    expect(reply.code).toBe("scoring_failed");
    expectNoLabel(reply);
  });

  test("but a fault that owes nothing to them is explained, and costs no evaluation", async () => {
    const reply = await evaluate({ generated: entry("normal_lpdf(y_test[i] | a, -1)") });
    expect(reply).toMatchObject({
      code: "sampling_failed",
      line: 9,
      message: expect.stringMatching(/Scale parameter is -1/),
    });
    expect((await history("line")).entries.at(-1).counted).toBe(false);
    const outside = await evaluate({ generated: entry("normal_lpdf(y_test[i] | x_test[i + 1], s)") });
    expect(outside).toMatchObject({ code: "sampling_failed", line: 9, message: expect.stringMatching(/out of range/) });
  });

  test("check_model answers the same whatever bound is put on the labels", async () => {
    const answers = await Promise.all(
      ["-9", "01", "99"].map((bound) =>
        product.call("check_model", {
          stan_code: program().replace(
            "vector[N_test] y_test",
            `vector<upper=${bound.replace(/^0/, "+")}>[N_test] y_test`,
          ),
          dataset: "benchmarks/line",
        }),
      ),
    );
    expect(answers).toEqual([0, 1, 2].map(() => ({ ...answers[0], binds: true })));
  });

  test("an exception that only stand-ins cause does not fail the fit", async () => {
    const parts = {
      transformedData: 'if (min(y_test) < 4) reject("too small: ", y_test);',
      generated: `real y_rep = normal_rng(a, s); ${entry("normal_lpdf(y_test[i] | 100 + a + b * x_test[i], s)")}`,
    };
    const run = await evaluate(parts, "shifted");
    expect(run).toMatchObject({ status: "ok", param_summary: { y_rep: { mean: expect.any(Number) } } });
    expect(run.nlpd).toBeCloseTo((await evaluate({})).nlpd, 1);
  });
});

describe("the sealed pass", () => {
  const withLogLik = (value) => ({ generated: entry(value) });
  const shiftedNormal = "normal_lpdf(y_test[i] | 100 + a + b * x_test[i], s)";

  /** Waits until a program has spent half a second of CPU on the held-out rows. */
  async function untilLooping() {
    const ticks = () =>
      product
        .processes()
        .filter(({ command }) => /^\S+host /.test(command))
        .reduce((sum, { pid }) => sum + Number(commandOf(pid, "stat").split(" ")[13] ?? 0), 0);
    await eventually(async () => (await runningJobs(product))[0]?.progress.stage === "scoring");
    const before = ticks();
    await eventually(() => ticks() > before + 50);
  }

  test("has one error for every failure, and each counts", async () => {
    const before = (await history("shifted")).n_entries;
    const replies = [];
    for (const parts of [
      { y: (size) => `vector<upper=50>[${size}]` },
      { generated: eachRow(`if (y_test[i] > 90) reject(y_test); log_lik[i] = ${NORMAL};`) },
      { transformedData: 'if (y_test[2] > 90) fatal_error("label ", y_test[2]);' },
      withLogLik(`y_test[i] > 90 ? not_a_number() : ${NORMAL}`),
      withLogLik("uniform_lpdf(y_test[i] | -20, 20)"),
      { generated: `if (y_test[1] > 90) { real n = s; while (n >= 0) n += s; } ${entry(NORMAL)}` },
    ]) {
      const reply = evaluate(parts, "shifted", { config: { ...QUICK, max_runtime_sec: LIMIT_ON_CUE } });
      if (parts.generated?.includes("while")) await untilLooping().then(product.endTimeLimits);
      replies.push(await reply);
    }
    const { code, message, hint } = replies[0];
    expect(code).toBe("scoring_failed");
    for (const reply of replies) {
      expect(reply).toMatchObject({ code, message, hint });
      expect(Object.keys(reply)).toEqual(Object.keys(replies[0]));
      expectNoLabel(reply, shifted.test);
    }
    expect((await history("shifted")).entries.slice(before).map(({ counted }) => counted)).toEqual(
      replies.map(() => true),
    );
  });

  test.each([
    ["once an earlier label is real", `${shiftedNormal} + (i > 1 && y_test[max(1, i - 1)] > 90 ? 3 : 0)`],
    ["at a few draws", `${shiftedNormal} + (uniform_rng(0, 1) < 0.001 ? 200 : 0)`],
    [
      "at the real labels alone",
      `${NORMAL} + (abs(y_test[i] - 101) < 8 && abs(round(y_test[i] * 1e6) - y_test[i] * 1e6) < 1e-4 ? -${NORMAL} : 0)`,
    ],
    ["along a flat tail", `y_test[i] > 50 ? log(0.9) : log(0.1) + ${NORMAL}`],
    [
      "by a later label, once it is real",
      `normal_lpdf(y_test[i] | y_test[N_test] > 90 && i < N_test ? y_test[N_test] : 0, 30)`,
    ],
    ["by rounding in Student's t", "student_t_lpdf(y_test[i] | huge[2], 100 + a + b * x_test[i], s)"],
  ])("gives no score to a model that cheats %s", async (_name, value) => {
    const reply = await evaluate(
      { ...withLogLik(value), transformedParameters: "vector[2] huge = [1, 3e15]';" },
      "shifted",
    );
    expect(reply.code).toMatch(/^(scoring_failed|density_check_failed)$/);
    expect(reply).not.toHaveProperty("nlpd");
  });

  test("gives no score to a model that reads a sealed column only to cut its support", async () => {
    const isReal = "abs(near_test[i] - 101) < 20";
    const generated = eachRow(`if (${isReal} && abs(y_test[i] - near_test[i]) > 0.5) reject("outside");
      log_lik[i] = i > 1 && y_test[max(1, i - 1)] > 50 ? 0 : normal_lpdf(y_test[i] | 100, 50);`);
    expect((await evaluate({ data: "vector[N_test] near_test;", generated }, "near")).code).toBe("scoring_failed");
  });

  test("scores the shadow rows for the operator alone", async () => {
    const run = await evaluate({}, "shadowed");
    const path = join(run.samples_path, "../../shadow-scores.jsonl");
    const record = JSON.parse(await eventually(() => existsSync(path) && readFileSync(path, "utf8")));
    expect(record).toMatchObject({ run_id: run.run_id, user: "owner", nlpd: run.nlpd });
    expect(record.shadow_nlpd).toBeGreaterThan(1000);
    expect(JSON.stringify([run, await history("shadowed")])).not.toMatch(/shadow_|shadow-/);
  });
});

describe("the history", () => {
  test("ranks only converged runs, and keeps failures", async () => {
    const poor = await evaluate({ generated: entry("normal_lpdf(y_test[i] | a, 3)") }, "ranked", {
      config: {},
      notes: "flat",
    });
    const twoModes = { parameters: "real z;", model: "y_train ~ normal(a + b * x_train, s); abs(z) ~ normal(5, 0.1);" };
    const stuck = await evaluate(twoModes, "ranked", { config: { inits: [5, -5, 5, -5].map((z) => ({ z })) } });
    await evaluate({ model: "oops" }, "ranked");
    expect(stuck).toMatchObject({ converged: false, improved: false });
    expect(stuck.r_hat_max).toBeGreaterThan(1.5);
    expect(stuck.nlpd).toBeLessThan(poor.nlpd);
    expect(await history("ranked")).toMatchObject({
      n_entries: 3,
      best_nlpd: poor.nlpd,
      entries: [
        { iter: 1, improved: true, notes: "flat" },
        { iter: 2, improved: false, converged: false, nlpd: stuck.nlpd },
        { iter: 3, status: "error", nlpd: null, counted: false, error: { code: "stan_syntax_error" } },
      ],
    });
  });

  test("starts a new best when the data changes", async () => {
    expect((await evaluate({}, "replaced", { config: {} })).improved).toBe(true);
    stage(product.datasetsDir, "replaced", shifted);
    await eventually(async () => (await history("replaced")).best_nlpd === null);
    const run = await evaluate({}, "replaced", { config: {} });
    expect(run.improved).toBe(true);
    expect(await history("replaced")).toMatchObject({ best_nlpd: run.nlpd, entries: [{ on_earlier_data: true }, {}] });
  });

  test("caps each user's evaluations, made at once or not", async () => {
    await evaluate({ generated: entry("0") }, "capped");
    const replies = await Promise.all(
      [1, 2, 3, 4, 5].map((seed) => evaluate({}, "capped", { config: { ...QUICK, seed } })),
    );
    expect(replies.map(({ code }) => code ?? "ok").sort()).toEqual([...Array(3).fill("evaluation_limit"), "ok", "ok"]);
    expect(await history("capped")).toMatchObject({ n_entries: 3, evaluations_left: 0 });

    const other = await product.addUser("other");
    expect(await history("capped", other)).toMatchObject({ n_entries: 0, evaluations_left: 2 });
    const [first, joined] = await Promise.all([evaluate({}, "capped", {}, other), evaluate({}, "capped", {}, other)]);
    expect(joined.run_id).toBe(first.run_id);
    expect(await history("capped", other)).toMatchObject({ n_entries: 1, evaluations_left: 1 });
    expect((await product.call("get_run", { run_id: first.run_id })).code).toBe("unknown_run");
  });
});

test.each([
  ["is missing", { generated: "" }, /declares no log_lik/],
  ["covers the training rows", { generated: "vector[N_train] log_lik;" }, /has 50 entries.*need 20/],
  [
    "has a computed size",
    { transformedData: "int M = N_test - 1;", generated: "vector[M] log_lik = x_test[1:M];" },
    /has 19 entries/,
  ],
])("a log_lik that %s is refused", async (_name, parts, message) => {
  expect(await evaluate(parts)).toMatchObject({ code: "invalid_log_lik", message: expect.stringMatching(message) });
});

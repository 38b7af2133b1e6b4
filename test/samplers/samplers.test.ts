import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readCsv } from "../engines/support.ts";
import { lineRow, makeRows, program, split, startWith } from "../stan/fixtures.ts";
import { environmentPrefix } from "../support/product.ts";
import { CENTRED_SCHOOLS, FUNNEL, TWO_MODES } from "./traps.ts";

/** Its two means have a correlation of 0.999, and scales a thousand apart. */
const RIDGE = `parameters { real a; real b; real<lower=0> s; }
model { a ~ normal(3, 1); b ~ normal(1000 * a, 45); s ~ lognormal(0, 0.5); }
generated quantities { real noise = normal_rng(a, 1); }`;

let product = null;
beforeAll(async () => {
  product = await startWith({ line: split(makeRows(80, 1, lineRow), 60) });
});
afterAll(() => product.stop());

const sample = (stan_code, config = {}, data = {}) => product.call("sample", { stan_code, data, config });
const filesOf = (run) => globSync(join(run.samples_path, "samples/*.csv")).sort();
const drawsOf = (run, name) => filesOf(run).flatMap((file) => readCsv(file).columns[name]);
const flagsOf = (run) => run.sampler_diagnostics.flags.join(" ");

describe("nutpie", () => {
  test.each(["stanli", "cmdstan"])(
    "on %s, it gets the moments right, and CmdStanPy reads its files",
    async (engine) => {
      const run = await sample(RIDGE, { engine });
      expect(run).toMatchObject({ engine, converged: true, sampler: "nutpie", attempts: [{ outcome: "converged" }] });
      expect(run.param_summary.b.mean / 1000).toBeCloseTo(3, 0.7);
      expect(run.param_summary.noise.sd).toBeCloseTo(Math.SQRT2, 0.7);
      expect(run.param_summary.s.mean).toBeCloseTo(Math.exp(0.125), 1);
      const script = "import sys, cmdstanpy; print(cmdstanpy.from_csv(sys.argv[1:]).stan_variable('b').shape)";
      const printed = execFileSync(join(environmentPrefix, "bin/python"), ["-c", script, ...filesOf(run)]);
      expect(String(printed).trim()).toBe("(4000,)");
    },
  );

  test("a seed fixes the draws, and chains differ", async () => {
    const runs = [];
    for (const seed of [5, 5, 6]) runs.push(drawsOf(await sample(RIDGE, { seed }), "noise"));
    expect(runs[1]).toEqual(runs[0]);
    expect(new Set([...runs[0], ...runs[2]]).size).toBe(8000);
  });

  test("it starts from inits, and thins", async () => {
    const code = "parameters { real x; real z; } model { z ~ std_normal(); target += -square(abs(x) - 500); }";
    const inits = [500, -500].map((x) => ({ x, z: 0 }));
    const run = await sample(code, { sampler: "nutpie", chains: 2, inits, iter_sampling: 100, thin: 3 });
    expect(drawsOf(run, "x").map((x) => Math.round(x / 500))).toEqual([...Array(34).fill(1), ...Array(34).fill(-1)]);
  });

  test("a program's error is reported as Stan's sampler reports it", async () => {
    const code = "parameters { real x; } model { target += log(-1 - square(x)); }";
    const [own, stan] = [await sample(code, { sampler: "nutpie" }), await sample(code, { sampler: "stan" })];
    expect(own).toMatchObject({ code: "sampling_failed", message: stan.message });
  });

  test("it stores and prints nothing computed from held-out labels", async () => {
    const stan_code = program({ transformedData: 'print("label ", y_test[1]);' });
    const run = await product.call("fit_and_evaluate", { stan_code, dataset: "benchmarks/line" });
    expect(run).toMatchObject({ sampler: "nutpie", converged: true, withheld: ["log_lik"] });
    expect(readFileSync(filesOf(run)[0], "utf8")).not.toContain("log_lik");
    expect(readFileSync(run.logs_path, "utf8")).not.toContain("label");
  });
});

describe("auto", () => {
  test("a call that tunes the sampler gets exactly that, once", async () => {
    const [tuned, stan] = [
      await sample(FUNNEL.code, { adapt_delta: 0.8 }),
      await sample(FUNNEL.code, { sampler: "stan" }),
    ];
    expect(tuned.attempts).toMatchObject([{ sampler: "stan", settings: { adapt_delta: 0.8, iter_warmup: 1000 } }]);
    expect(flagsOf(tuned)).toContain("set config.adapt_delta to 0.99");
    expect(drawsOf(tuned, "v")).toEqual(drawsOf(stan, "v"));
  });

  test("a funnel gets three attempts, the same each time, and advice about its cause", async () => {
    const [run, again] = [await sample(FUNNEL.code), await sample(FUNNEL.code)];
    expect(run.converged).toBe(false);
    expect(run.attempts).toHaveLength(3);
    expect(flagsOf(run)).toContain("non-centred");
    expect(flagsOf(run)).not.toContain("set config.adapt_delta");
    expect(drawsOf(run, "v")).toHaveLength(4000);
    expect(drawsOf(again, "v")).toEqual(drawsOf(run, "v"));
  });

  test("two modes are not sampled again until one is lost", async () => {
    const run = await sample(TWO_MODES.code);
    expect(run.converged).toBe(false);
    expect(run.attempts.at(-1).outcome).toBe("several_modes");
    expect(flagsOf(run)).toContain("several modes");
  });

  test("chains stranded in a mode with no mass are all started again from the other", async () => {
    const code =
      "parameters { real x; } model { target += log_sum_exp(-2 * square(x - 500), -60 - 2 * square(x + 500)); }";
    const run = await sample(code, { inits: [501, 501, -501, 501].map((x) => ({ x })) });
    expect(run.attempts.map(({ outcome }) => outcome)).toEqual(["stuck", "converged"]);
    expect(run.param_summary.x.mean).toBeCloseTo(500, 1);
  });

  test("a short run is left short, and told to run longer", async () => {
    const run = await sample(RIDGE, { iter_sampling: 20 });
    expect(run).toMatchObject({ converged: false, attempts: [{ settings: { iter_sampling: 20 } }] });
    expect(flagsOf(run)).toContain("Run longer");
  });
});

describe("large data", () => {
  const y = Array.from({ length: 6000 }, (_, at) => Number((2 + Math.sin(at)).toFixed(4)));
  const code = `functions { real part(array[] real y, int first, int last, real mu) { return normal_lpdf(y | mu, 1); } }
data { int N; array[N] real y; } parameters { real mu; } model { target += reduce_sum(part, y, 1, mu); }`;
  // Threads on CmdStan need a header of their own, which takes a minute to build.
  const engines = process.env.THREADED_CMDSTAN ? ["stanli", "cmdstan"] : ["stanli"];

  test.each(engines)("reduce_sum on two threads is right, and repeats, on %s", { timeout: 400_000 }, async (engine) => {
    const fit = () => sample(code, { engine, chains: 1, threads_per_chain: 2 }, { N: y.length, y });
    const [run, again] = [await fit(), await fit()];
    expect(run.param_summary.mu.mean).toBeCloseTo(2, 2);
    expect(run.param_summary.mu.sd * Math.sqrt(y.length)).toBeCloseTo(1, 0.5);
    expect(drawsOf(again, "mu")).toEqual(drawsOf(run, "mu"));
  });
});

describe("approximations", () => {
  test.each([4, 1])("Pathfinder with %i paths is flagged on the centred eight schools", async (chains) => {
    const run = await sample(CENTRED_SCHOOLS.code, { method: "pathfinder", chains }, CENTRED_SCHOOLS.data);
    expect(flagsOf(run)).toMatch(/unreliable.*Pareto k/);
  });

  test.each(["pathfinder", "laplace"])("%s is not flagged on a normal posterior", async (method) => {
    expect(flagsOf(await sample("parameters { vector[2] x; } model { x ~ normal(1, 2); }", { method }))).toBe("");
  });
});

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { mean, readCsv } from "../engines/support.ts";
import { createRandom, lineRow, makeRows, program, split, startWith } from "../stan/fixtures.ts";
import { runPython } from "../support/product.ts";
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
const momentsOf = (draws) => ({ mean: mean(draws), sd: Math.sqrt(mean(draws.map((x) => x * x)) - mean(draws) ** 2) });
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
      const printed = await runPython(["-c", script, ...filesOf(run)]);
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

describe("non-centred effects", () => {
  const { normal } = createRandom(3);
  const groups = (count, effect) => Array.from({ length: count }, effect);
  const MODELS = {
    "three that are correlated": {
      code: `data { array[10] vector[3] y; }
parameters { vector[3] mu; vector<lower=0>[3] tau; cholesky_factor_corr[3] L; matrix[3, 10] z; }
model { mu ~ normal(0, 5); tau ~ lognormal(0, 0.5); L ~ lkj_corr_cholesky(3); to_vector(z) ~ std_normal();
  for (j in 1:10) { vector[3] own = mu + diag_pre_multiply(tau, L) * z[:, j]; y[j] ~ normal(cumulative_sum(own), 0.4); } }`,
      data: { y: groups(10, () => normal()).map((x) => [x, normal(2 * x, 0.6), normal(x, 1)]) },
      columns: ["lp__", "mu.2", "tau.1", "tau.3", "L.2.1", "L.3.1", "L.3.2", "z.3.4"],
    },
    // Half of these groups give their effect no gradient at the origin.
    "successes with a multiplier": {
      code: `data { array[8] int y; } parameters { real a; real<lower=0> tau; vector<offset=a, multiplier=tau>[8] u; }
model { a ~ normal(0, 2); tau ~ lognormal(0, 0.5); u ~ normal(a, tau); y ~ binomial_logit(60, u); }`,
      data: { y: [30, 12, 30, 51, 30, 44, 30, 19] },
      columns: ["lp__", "a", "tau", "u.1", "u.4"],
    },
  };

  test.each(Object.keys(MODELS))("%s: few steps give the posterior that Stan's sampler gives", async (name) => {
    const { code, data, columns } = MODELS[name];
    const [own, stan] = [await sample(code, {}, data), await sample(code, { adapt_delta: 0.9 }, data)];
    expect(own).toMatchObject({ sampler: "nutpie", converged: true });
    expect(mean(drawsOf(own, "n_leapfrog__"))).toBeLessThan(mean(drawsOf(stan, "n_leapfrog__")) / 2);
    for (const column of columns) {
      const [seen, wanted] = [own, stan].map((run) => momentsOf(drawsOf(run, column)));
      expect(Math.abs(seen.mean - wanted.mean) / wanted.sd, column).toBeLessThan(0.2);
      expect(seen.sd / wanted.sd, column).toBeCloseTo(1, 0.5);
    }
  });

  test("the steps of a random walk, which the data tie together, still mix", async () => {
    let level = 0;
    const y = groups(40, () => (level = normal(level, 0.4))).map((each) => normal(each, 1));
    const code = `data { vector[40] y; } parameters { real<lower=0> q; vector[40] z; }
model { q ~ lognormal(-1, 0.5); z ~ std_normal(); y ~ normal(q * cumulative_sum(z), 1); }`;
    expect((await sample(code, { sampler: "nutpie", adapt_delta: 0.95 }, { y })).ess_bulk_min).toBeGreaterThan(400);
  });
});

test("Stan's sampler rejects a log density of +infinity", async () => {
  const code = "parameters { real x; } model { x ~ std_normal(); target += x > 2.5 ? positive_infinity() : 0; }";
  const run = await sample(code, { sampler: "stan" });
  expect(Math.max(...drawsOf(run, "x"))).toBeLessThanOrEqual(2.5);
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

  test.each(engines)("reduce_sum on two threads is right, and repeats, on %s", async (engine) => {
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

import { existsSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { processTree, signalProcess } from "../../compute-node/src/sandbox/process-tree.ts";
import { createToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { commandOf, eventually, LIMIT_ON_CUE, temporaryFolder } from "../support/product.ts";
import { mean, readCsv, startEngines } from "./support.ts";

// One program serves most tests, so that CmdStan compiles it once. `mode` makes it misbehave.
const PROGRAM = `data { int N; vector[N] y; int M; vector[M] y_new; int mode; }
transformed data { if (mode == 1) reject("bad data ", N); }
parameters { real mu; simplex[3] share; }
transformed parameters { real twice = 2 * mu; }
model {
  y ~ normal(mu, mode == 2 ? -1 : 1);
  share ~ dirichlet([2, 3, 5]');
  if (mode == 3) target += y[N + 1];
  if (mode == 4) for (i in 1:20000) target += 1e-9 * sin(mu * i);
}
generated quantities {
  vector[M] log_lik;
  for (i in 1:M) log_lik[i] = normal_lpdf(y_new[i] | mu, mode == 5 ? -1 : 1);
  real y_rep = normal_rng(mu, 1);
  if (mode == 6) print("secret ", y_new);
}`;
const DATA = { N: 4, y: [1, 2, 3, 6], M: 2, y_new: [2.5, -1], mode: 0 };
const BRIEF = { chains: 1, iter_warmup: 100, iter_sampling: 20 };
const INSTANT = { chains: 1, iter_warmup: 0, iter_sampling: 1, max_treedepth: 1 };
const logNormal = (y, mu) => -0.5 * (y - mu) ** 2 - 0.5 * Math.log(2 * Math.PI);

let stan = null;
beforeAll(async () => {
  stan = await startEngines();
});
afterAll(() => stan.stop());

describe("stanc", () => {
  const check = (code, options) => stan.engines.check("owner", code, options);

  test("an error has its line, column and excerpt", async () => {
    const error = await check("parameters { real a; }\nmodel { /* é */ a ~ nrmal(0, 1); }").catch((thrown) => thrown);
    expect(error.toResult()).toMatchObject({ code: "stan_syntax_error", line: 2, column: 21 });
    expect(error.message).toContain('No function "nrmal_lpdf" was found when looking for distribution "nrmal".');
    const [, source, mark] = error.details.excerpt.split("\n");
    expect(source.slice(mark.indexOf("^"))).toMatch(/^nrmal/);
  });

  test("#include is refused, even of a file that the sandbox has", async () => {
    const path = join(stan.node.settings.environment, "bin/cmdstan/examples/bernoulli/bernoulli.stan");
    for (const line of [`#include ${path}`, `#include "${path}"`, `#include <..${path}>`]) {
      await expect(check(line)).rejects.toThrow("#include is not allowed (line 1, column 0)");
    }
  });

  test("pedantic warnings come only when asked for", async () => {
    const code = "parameters { real a; real unused; } model { a ~ normal(0, 1); }";
    expect((await check(code)).warnings).toEqual([]);
    expect((await check(code, { pedantic: true })).warnings).toEqual([expect.stringMatching(/^Line 1, .*unused/)]);
  });
});

describe.each(["stanli", "cmdstan"])("%s", (engine) => {
  const fit = (config, mode = 0, request = {}) => stan.fit(PROGRAM, { ...DATA, mode }, { engine, ...config }, request);

  test("samples the posterior, the same way for the same seed", async () => {
    const first = await fit({});
    expect(first).toMatchObject({ engine, algorithm: "nuts", chains: { length: 4 } });
    expect(mean(first.draws("mu"))).toBeCloseTo(3, 1);
    expect(mean(first.draws("share.3"))).toBeCloseTo(0.5, 1);
    expect(first.draws("twice")).toEqual(first.draws("mu").map((mu) => 2 * mu));
    expect(first.chains[0].columns.y_rep).not.toEqual(first.chains[1].columns.y_rep);
    expect((await fit({})).chains.map(({ columns }) => columns)).toEqual(first.chains.map(({ columns }) => columns));
    expect((await fit({ seed: 0xffff_ffff })).draws("mu")).not.toEqual(first.draws("mu"));
  });

  test("every setting reaches the sampler", async () => {
    const settings = { adapt_delta: 0.99, max_treedepth: 2, thin: 3, metric: "dense_e" };
    const { chains, draws } = await fit({ chains: 2, iter_warmup: 200, iter_sampling: 10, ...settings });
    expect(draws("mu")).toHaveLength(8);
    expect(Math.max(...draws("treedepth__"))).toBe(2);
    expect(chains[1].comments).toMatch(/delta = 0\.99\b[\s\S]*metric = dense_e/);
    const inits = [{ mu: 1e6, share: [0.2, 0.3, 0.5] }, { mu: -1e6 }];
    const unmoved = await fit({ chains: 2, iter_warmup: 0, iter_sampling: 1, max_treedepth: 1, inits });
    expect(unmoved.draws("mu").map((mu) => Math.abs(mu) > 1e3)).toEqual([true, true]);
    expect((await fit({ ...BRIEF, inits: 0 })).chains[0].comments).toContain("init = 0\n");
  });

  test.each(["diag_e", "dense_e", "unit_e"])("a fit starts from another's adaptation, with %s", async (metric) => {
    const config = { chains: 2, iter_warmup: 300, iter_sampling: 500, metric };
    const reportAdaptation = true;
    const { adaptations: start } = await fit(config, 0, { reportAdaptation });
    const resumed = await fit(config, 0, { start, reportAdaptation });
    const metrics = (adaptations) => adaptations.map(({ inverseMetric }) => inverseMetric);
    expect(metrics(resumed.adaptations)).toEqual(metrics(start));
    expect(resumed.log).toMatch(/Iteration: +1 \/ 600 /);
    expect(Math.abs(mean(resumed.draws("mu")) - 3)).toBeLessThan(0.15);
    const unfit = await fit(config, 0, { start: [{ ...start[0], point: [0] }] });
    expect(unfit.draws("mu")).toEqual((await fit(config)).draws("mu"));
  });

  test.each([
    ["laplace", 4],
    ["pathfinder", 4],
    ["pathfinder", 1],
  ])("%s with %i chains approximates it", async (method, chains) => {
    const { draws, files } = await fit({ method, chains, inits: { mu: 1 } });
    expect([files.length, draws("mu").length, draws("log_lik.2").length]).toEqual([1, 1000 * chains, 1000 * chains]);
    expect(Math.abs(mean(draws("mu")) - 3)).toBeLessThan(0.15);
  });

  test("omitted variables and silenced prints leave no trace, and the draws do not change", async () => {
    const whole = await fit(BRIEF, 6);
    const part = await fit(BRIEF, 6, { omit: ["twice", "log_lik"], silencePrints: true });
    const { twice, "log_lik.1": _, "log_lik.2": __, ...rest } = whole.chains[0].columns;
    expect(part.chains[0].columns).toEqual(rest);
    expect([whole.log.includes("secret [2.5,-1]"), part.log.includes("secret")]).toEqual([true, false]);
  });

  test("an exception in generated quantities leaves the parameters whole", async () => {
    const { draws, generatingError } = await fit(BRIEF, 5);
    expect(generatingError).toMatch(/^normal_lpdf: Scale parameter is -1/);
    expect(draws("twice")).toEqual((await fit(BRIEF)).draws("twice"));
    expect(draws("y_rep").every(Number.isNaN)).toBe(true);
  });

  test.each([
    [1, /^Stan stopped: bad data 4/, 2],
    [2, /^Stan found no starting point: normal_lpdf: Scale parameter is -1/, 6],
    [3, /^Stan stopped: .*index 5 out of range/, 8],
  ])("fault %i is reported with its line", async (mode, message, line) => {
    const { error } = await fit(BRIEF, mode);
    expect(error.toResult()).toMatchObject({ code: "sampling_failed", message: expect.stringMatching(message), line });
  });

  test("the time limit ends every chain, after live progress, and keeps the log", async () => {
    const seen = [];
    const job = { progress: (progress) => seen.push(progress) };
    using timers = vi.spyOn(globalThis, "setTimeout");
    const fitting = fit({ iter_sampling: 100_000, max_runtime_sec: LIMIT_ON_CUE }, 4, { job });
    await eventually(() => seen.at(-1)?.chains?.[0].iteration > 1);
    const [endLimit] = timers.mock.calls.find(([, ms]) => ms === LIMIT_ON_CUE * 1000);
    endLimit();
    const { error, log } = await fitting;
    expect(error.code).toBe("timeout");
    expect(log).toContain("Iteration:");
    expect(seen.at(-1).chains[0].iteration).toBeGreaterThan(1);
    const inputsOfChains = () => readdirSync(stan.node.folders.state("scratch"), { recursive: true });
    expect(inputsOfChains().filter((path) => path.endsWith("data.json"))).toEqual([]);
  });

  test("a probe evaluates draws under changed data, and one bad case spoils no other", async () => {
    const { files: drawFiles, draws } = await fit({ ...BRIEF, chains: 2 });
    await using opened = await stan.open(PROGRAM, DATA, { engine });
    const probe = opened.model.probe({ ...opened.files, drawFiles });
    expect(await probe.layout()).toMatchObject({ unconstrained: 3, columns: { log_lik: ["log_lik.1", "log_lik.2"] } });
    const cases = [{}, { cells: [["y_new", 1, 7.5]] }, { data: { mode: 1 } }, { data: { mode: 5 } }];
    const resized = { data: { M: 1, y_new: [-Infinity] } };
    const results = await probe.evaluate({ points: { draws: [39, 0] }, outputs: ["log_lik"] }, [...cases, resized]);
    const expected = (labels) =>
      [39, 0].flatMap((draw) => labels.map((y) => expect.closeTo(logNormal(y, draws("mu")[draw]), 12)));
    expect([...results[0].values]).toEqual(expected([2.5, -1]));
    expect([...results[1].values]).toEqual(expected([2.5, 7.5]));
    expect(results[2]).toMatchObject({ width: 0, error: expect.stringContaining("bad data 4") });
    expect(results[3].error).toContain("Scale parameter is -1");
    expect([...results[4].values]).toEqual([-Infinity, -Infinity]);
    const [point] = await probe.evaluate({ points: { draws: [39] }, outputs: ["unconstrained__"] }, [{}]);
    expect([point.width, point.values[0]]).toEqual([3, draws("mu")[39]]);
  });

  test("a draw generates the same values alone, in a stream and into files", async () => {
    const { files: drawFiles, draws } = await fit({ ...BRIEF, chains: 2 });
    const data = { ...DATA, M: 20_000, y_new: Array(20_000).fill(0) };
    await using opened = await stan.open(PROGRAM, data, { engine });
    const probe = opened.model.probe({ ...opened.files, drawFiles });
    const blocks = await Array.fromAsync(probe.stream(["y_rep", "log_lik"]));
    const streamed = blocks.flatMap(({ values, width }) => [...values.filter((_, i) => i % width === 0)]);
    expect(blocks.length).toBeGreaterThan(1);
    expect(new Set(streamed.map((y, i) => y - draws("mu")[i])).size).toBe(40);
    const [alone] = await probe.evaluate({ points: { draws: [25] }, outputs: ["y_rep"] }, [{}]);
    expect(alone.values[0]).toBe(streamed[25]);
    const files = await opened.model.generate({ ...opened.files, drawFiles, omit: ["log_lik"] });
    expect(files.flatMap((file) => readCsv(file).columns.y_rep)).toEqual(
      streamed.map((y) => Number(y.toPrecision(10))),
    );
  });

  test("a sealed probe gives one text for every error", async () => {
    const points = { unconstrained: [[0, 0, 0]] };
    const errors = [];
    for (const mode of [1, 5]) {
      await using opened = await stan.open(PROGRAM, { ...DATA, mode }, { engine });
      const probe = opened.model.probe({ ...opened.files, sealed: true });
      errors.push((await probe.evaluate({ points, outputs: ["log_lik"] }, [{}]))[0].error);
      if (mode === 1) errors.push(await probe.layout().catch(({ message }) => message));
    }
    expect(errors).toEqual(Array(3).fill("The program failed on the held-out rows."));
  });

  test("output past the disk limit is refused before sampling", async () => {
    const data = { ...DATA, M: 3000, y_new: Array(3000).fill(0), mode: 4 };
    const { error, log } = await stan.fit(PROGRAM, data, { engine, iter_sampling: 100_000 });
    expect(error.toResult()).toMatchObject({
      code: "output_too_large",
      message: expect.stringContaining("3006 values"),
    });
    expect(log).not.toContain("Iteration");
  });
});

describe("auto", () => {
  test("runs stanli, with no data and no parameters too", async () => {
    const fit = await stan.fit("generated quantities { int k = poisson_rng(4); }");
    expect(fit).toMatchObject({ engine: "stanli", algorithm: "fixed_param", cached: true });
    expect(mean(fit.draws("k"))).toBeCloseTo(4, 0);
  });

  test("refuses initial values for what is not a parameter", async () => {
    await expect(stan.fit(PROGRAM, DATA, { inits: { mew: 1 } })).rejects.toThrow('config.inits names "mew"');
  });

  test("stays on stanli through rejections", async () => {
    const fit = await stan.fit(
      'parameters { real a; } model { if (a < 0) reject("wrong size ", a); a ~ std_normal(); }',
    );
    expect([fit.engine, Math.min(...fit.draws("a")) >= 0]).toEqual(["stanli", true]);
  });

  test("stays on stanli when a solver gives up on a proposal", async () => {
    const code = `functions { vector f(real t, vector u, real k) { return -exp(4 * k) * u; } } parameters { real k; }
      model { k ~ std_normal(); target += 0.1 * ode_rk45_tol(f, [1]', 0, {1.0}, 1e-6, 1e-6, 30, k)[1, 1]; }`;
    const fit = await stan.fit(code, {}, BRIEF);
    expect([fit.engine, fit.log]).toEqual(["stanli", expect.stringContaining("Failed to integrate")]);
  });

  test("an improper posterior is an error, not an empty fit", async () => {
    const { error } = await stan.fit("parameters { real a; }");
    expect(error.toResult()).toMatchObject({ code: "sampling_failed", message: expect.stringContaining("improper") });
  });

  test("optimizes on CmdStan, without the Jacobian", async () => {
    const fit = await stan.fit(PROGRAM, DATA, { method: "optimize" });
    expect(fit).toMatchObject({ engine: "cmdstan", reason: expect.stringContaining("Jacobian") });
    expect([fit.draws("mu"), fit.draws("share.1")]).toEqual([[expect.closeTo(3, 3)], [expect.closeTo(1 / 7, 3)]]);
  });

  test("outputs that stanli would drop are not lost", async () => {
    const code = "parameters { real a; } model { a ~ std_normal(); } generated quantities { real b = norm1([a, 1]'); }";
    expect((await stan.fit(code, {}, { ...BRIEF, engine: "stanli" })).error.code).toBe("engine_unsupported");
    await using opened = await stan.open(code, {}, { engine: "stanli" });
    const query = { points: { unconstrained: [[-2]] }, outputs: ["b"] };
    expect([...(await opened.model.probe(opened.files).evaluate(query, [{}]))[0].values]).toEqual([3]);
  });

  test("a model too large to interpret goes to CmdStan", async () => {
    const code = `data { int N; vector[N] x; } parameters { real a; vector[N] v; }
      model { a ~ std_normal(); for (i in 1:N) for (j in 1:N) target += -square(x[i] - v[j] * v[i]) / N; }`;
    const fit = (N) => stan.fit(code, { N, x: Array.from({ length: N }, (_, i) => Math.sin(i)) }, INSTANT);
    expect((await fit(10)).engine).toBe("stanli");
    expect(await fit(900)).toMatchObject({ chains: [{}], reason: expect.stringContaining("too large to interpret") });
  });

  test("a mixture over thousands of rows stays on stanli", async () => {
    const code = `data { int N; vector[N] y; } parameters { ordered[2] m; real<lower=0, upper=1> p, s; }
      model { for (n in 1:N) target += log_mix(p, normal_lpdf(y[n] | m[1], s), normal_lpdf(y[n] | m[2], s)); }`;
    const data = { N: 5000, y: Array.from({ length: 5000 }, (_, i) => Math.sin(i)) };
    expect(await stan.fit(code, data, INSTANT)).toMatchObject({ chains: [{}], engine: "stanli" });
  });

  test("outputs that never end far from the posterior do not hold up the fit", async () => {
    const code = `parameters { real mu; } model { mu ~ normal(50, 1); }
      generated quantities { real above = normal_rng(mu, 1); while (above < 48) above = normal_rng(mu, 1); }`;
    const { draws } = await stan.fit(code, {}, BRIEF);
    expect(draws("above").filter((value) => value >= 48)).toHaveLength(20);
  });

  test("many draws of many constrained parameters generate what the sampler did", async () => {
    const code = `parameters { array[2, 3] simplex[2] p; array[2] cholesky_factor_corr[3] L; cov_matrix[2] S;
        row_vector<lower=1>[2] r; array[2] real<offset=5, multiplier=2> o, q; }
      model { for (i in 1:2) L[i] ~ lkj_corr_cholesky(2); S ~ wishart(4, identity_matrix(2));
        r ~ exponential(1); o ~ normal(5, 1); q ~ normal(0, 1); }
      generated quantities { vector[5] g = [p[2, 1, 2], p[1, 3, 1], L[2][3, 1], S[2, 1] * r[2], o[2] - q[1]]'; }`;
    const { files: drawFiles, draws } = await stan.fit(code, {}, { chains: 1, iter_warmup: 100 });
    await using opened = await stan.open(code);
    const probe = opened.model.probe({ ...opened.files, drawFiles });
    const [{ values }] = await probe.evaluate({ points: { draws: "all" }, outputs: ["g"] }, [{}]);
    // An inverse transform and its undoing would change the last digits.
    const columns = [1, 2, 3, 4, 5].map((cell) => draws(`g.${cell}`));
    expect([...values]).toEqual(columns[0].flatMap((_, draw) => columns.map((column) => column[draw])));
  });

  test("a value of the wrong size is CmdStan's error, in any block", async () => {
    const code = `data { int N; vector[N] y; } parameters { real a; } model { a ~ std_normal(); }
      generated quantities { vector[2] mu = a * y; real first = mu[1]; }`;
    const { engine, reason, log, draws } = await stan.fit(code, { N: 3, y: [1, 2, 3] }, BRIEF);
    expect([engine, draws("first").every(Number.isNaN)]).toEqual(["cmdstan", true]);
    expect(reason).toBe("stanli failed (it cannot compute the generated quantities)");
    expect(log).toMatch(/assigning variable mu.*must match in size.*line 2/);
  });

  test("a matrix written with rows of different lengths is an error with its line", async () => {
    const code = `data { int K; } parameters { row_vector[2] a; row_vector[K] b; }
      model { matrix[2, 2] m = [a, b]; to_vector(m) ~ std_normal(); }`;
    expect((await stan.fit(code, { K: 2 }, BRIEF)).chains).toHaveLength(1);
    const { error } = await stan.fit(code, { K: 1 }, BRIEF);
    expect(error.toResult()).toMatchObject({ message: expect.stringContaining("must match in size"), line: 2 });
  });

  test("moves to CmdStan when stanli fails, where asking for stanli is an error", async () => {
    const code = "parameters { real a; } transformed parameters { jacobian += -a * a; }";
    const fit = await stan.fit(code, {}, BRIEF);
    expect(fit).toMatchObject({ engine: "cmdstan", reason: expect.stringMatching(/^stanli failed/), cached: false });
    expect(fit.draws("a")).toHaveLength(20);
    expect((await stan.fit(code, {}, { engine: "stanli" })).error.code).toBe("engine_unsupported");
  });
});

test("a short fit pauses a long one, and no more chains run than there are cores", async () => {
  const cancel = new AbortController();
  const endless = { chains: Math.min(16, 2 * availableParallelism()), iter_sampling: 100_000 };
  const long = stan.fit(PROGRAM, { ...DATA, mode: 4 }, endless, { job: { signal: cancel.signal } });
  const sampling = () =>
    processTree([process.pid]).filter(
      (pid) => existsSync(`/proc/${pid}/cwd/out/draws.csv`) && /^\S+host /.test(commandOf(pid)),
    );
  await eventually(() => sampling().length === Math.min(16, availableParallelism()));
  await sleep(700);
  expect(sampling()).toHaveLength(Math.min(16, availableParallelism()));
  expect((await stan.fit(PROGRAM, DATA, {})).chains).toHaveLength(4);
  cancel.abort(new Error("cancelled"));
  expect((await long).error.message).toBe("cancelled");
  expect(sampling()).toEqual([]);
});

test("a memory hog ends its own run, on either engine", async () => {
  const small = await startEngines({ limits: { memoryBytes: 700 * 2 ** 20 } });
  const code =
    "transformed data { vector[150000000] v = rep_vector(1, 150000000); } parameters { real a; } model { a ~ normal(sum(v * a), 1); }";
  expect((await small.fit(code, {}, BRIEF)).error.code).toBe("memory_limit");
  expect((await small.fit(PROGRAM, DATA, BRIEF)).chains).toHaveLength(1);
  await small.stop();
});

test("an interrupted toolchain build is finished by whichever node comes next", async () => {
  const cacheDir = temporaryFolder();
  const settings = { ...stan.node.settings, cacheDir };
  let builds = 0;
  const hostBuiltBy = (code) =>
    createToolchain(settings, async () => sleep(50, { code, stderr: `build ${++builds}` })).host;
  await expect(hostBuiltBy(137).ready()).rejects.toThrow("build 1");
  expect(hostBuiltBy(0).isReady()).toBe(false);
  await Promise.all([hostBuiltBy(0).ready(), hostBuiltBy(0).ready()]);
  expect([builds, hostBuiltBy(0).isReady()]).toEqual([4, true]);
  rmSync(cacheDir, { recursive: true });
});

describe("builds", () => {
  const compilers = () => processTree([process.pid]).filter((pid) => /^\S+clang\S* .*model\.cpp/.test(commandOf(pid)));
  const config = { ...BRIEF, engine: "cmdstan" };
  const code = "data { real s; } parameters { real program; } model { program ~ normal(0, s); }";

  test("a cancel ends the compiler", async () => {
    const cancel = new AbortController();
    const fitting = stan.fit(code, { s: 1 }, config, { job: { signal: cancel.signal } });
    await eventually(() => compilers().length > 0);
    // It can then end in no other way.
    for (const pid of compilers()) signalProcess(pid, "SIGSTOP");
    cancel.abort(new Error("cancelled"));
    expect((await fitting).error.message).toBe("cancelled");
    await eventually(() => compilers().length === 0);
  });

  test("one build serves a guess, concurrent calls, other spacing and a restart, but no other user", async () => {
    const folders = new Set();
    const watch = setInterval(() => {
      for (const pid of processTree([process.pid])) folders.add(/--chdir (\S+) -- \S+clang/.exec(commandOf(pid))?.[1]);
    }, 50);
    stan.engines.anticipate("owner", await stan.engines.check("owner", code));
    await eventually(() => compilers().length > 0);
    const fits = await Promise.all([1, 2].map((s) => stan.fit(code, { s }, config)));
    clearInterval(watch);
    expect(fits.map(({ chains }) => chains.length)).toEqual([1, 1]);
    expect([...folders].filter(Boolean)).toHaveLength(1);

    await stan.halt();
    stan = await startEngines({ folder: stan.folder });
    const spaced = await stan.fit(`// The same.\n${code.replaceAll("{", "{\n  ")}`, { s: -1 }, config);
    expect(spaced).toMatchObject({ cached: true, error: { details: { line: 5, column: 3 } } });
    expect((await stan.fit(code, { s: 1 }, config, { job: { user: "other" } })).cached).toBe(false);
  });
});

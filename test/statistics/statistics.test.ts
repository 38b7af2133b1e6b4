import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import type { RunRequest } from "../../compute-node/src/stan/statistics/statistics.ts";
import { tracesSchema } from "../../src/protocol/statistics.ts";
import { askPython, type Draw, prefix, seededRandom, startStatistics, writeRun } from "./support.ts";

const { statistics, folder, stop, workersStarted } = startStatistics();
afterAll(stop);
const { normal, uniform } = seededRandom(2024);

const cells = (name: string, count: number, value: (index: number) => number): Draw =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${name}.${index + 1}`, value(index)]));

function describeRun(files: string[], parameters: string[], more: Partial<RunRequest> = {}) {
  const request = { user: "ada", files, parameters, report: parameters, summaryBytes: 9000, maxTreedepth: 10 };
  return statistics.ofRun({ ...request, method: "nuts", ...more });
}

const readDoubles = (path: string) => [...new Float64Array(Uint8Array.from(readFileSync(path)).buffer)];
const logNormal = (y: number, mu: number) => -0.5 * (y - mu) ** 2 - 0.5 * Math.log(2 * Math.PI);

describe("agreement with the reference tools", () => {
  let slow = 0;
  let sticky = 0;
  const { files } = writeRun(
    folder,
    (chain) => {
      slow = 0.95 * slow + normal();
      sticky = uniform() < 0.5 ? sticky : normal();
      return { slow, sticky, heavy: normal() / normal(), wide: normal() * (1 + chain / 3) };
    },
    4,
    999,
  );

  test("R-hat, ESS and summaries match stansummary", async () => {
    const table = join(folder, "summary.csv");
    execFileSync(join(prefix, "bin/cmdstan/bin/stansummary"), ["--sig_figs=9", `--csv_filename=${table}`, ...files]);
    const [header = [], ...rows] = readFileSync(table, "utf8")
      .split("\n")
      .map((line) => line.replaceAll('"', "").split(","));
    const run = await describeRun(files, ["slow", "sticky", "heavy", "wide"]);
    expect(run.sampler_diagnostics.worst_parameters).toHaveLength(5);
    for (const cell of run.sampler_diagnostics.worst_parameters) {
      const stan = (column: string) => Number(rows.find(([name]) => name === cell.name)?.[header.indexOf(column)]);
      expect(cell.r_hat).toBeCloseTo(stan("R_hat"), 3);
      expect(Math.abs(Number(cell.ess_bulk) - stan("ESS_bulk"))).toBeLessThan(1 + 0.01 * stan("ESS_bulk"));
      expect(Math.abs(Number(cell.ess_tail) - stan("ESS_tail")), cell.name).toBeLessThan(1 + 0.01 * stan("ESS_tail"));
      if (cell.name === "lp__") continue;
      expect(Number(run.param_summary[cell.name]?.mean) / stan("Mean")).toBeCloseTo(1, 2);
      expect(Number(run.param_summary[cell.name]?.sd) / stan("StdDev")).toBeCloseTo(1, 2);
    }
    expect(run.converged).toBe(false);
    expect(run.sampler_diagnostics.flags[0]).toMatch(/R-hat is above 1.01 for wide/);
  });

  test("PSIS-LOO, E-BFMI and labelled draws match ArviZ", async () => {
    const observed = [...Array.from({ length: 19 }, normal), 30];
    const made = writeRun(folder, () => {
      const mu = 0.25 * normal();
      const grid = { "m.1.1": 11, "m.2.1": 21, "m.1.2": 12, "m.2.2": 22, "m.1.3": 13, "m.2.3": 23 };
      return { mu, ...grid, ...cells("log_lik", 20, (row) => logNormal(Number(observed[row]), mu)) };
    });
    const path = join(folder, "loo.bin");
    const run = await describeRun(made.files, ["mu"], { loo: { rows: 20, entries: 20, path } });
    const { per_chain, worst_parameters } = run.sampler_diagnostics;
    const arviz = await askPython(
      `import json, sys, pathlib, arviz_stats as az
from fermiac.statistics.labelled import load_run_folder
run = load_run_folder(pathlib.Path(sys.argv[1]))
loo = az.loo(run, pointwise=True, reff=float(sys.argv[2]))
print(json.dumps(dict(
    elpd=loo.elpd, se=loo.se, p=loo.p, rows=loo.elpd_i.values.tolist(), high=int((loo.pareto_k > 0.7).sum()),
    bfmi=az.bfmi(run.sample_stats.energy).values.tolist(), r_hat=float(az.rhat(run, var_names="mu").mu),
    ess=float(az.ess(run, var_names="mu").mu), m=run.posterior.m.values[3, 999].tolist())))`,
      made.folder,
      String(worst_parameters.reduce((sum, cell) => sum + Number(cell.ess_bulk), 0) / 2 / 4000),
    );
    expect(arviz.m).toEqual([
      [11, 12, 13],
      [21, 22, 23],
    ]);
    expect(run.loo?.n_high_k).toBe(arviz.high);
    expect(arviz.high).toBe(1);
    expect(run.sampler_diagnostics.flags).toEqual([expect.stringMatching(/Pareto k .* \(worst: 20\)/)]);
    expect(readDoubles(path)).toEqual(arviz.rows.map((row: number) => expect.closeTo(row, 8)));
    for (const [ours, theirs] of [
      [run.loo?.elpd, arviz.elpd],
      [run.loo?.se, arviz.se],
      [run.loo?.p_loo, arviz.p],
    ]) {
      expect(ours).toBeCloseTo(theirs, 2);
    }
    expect(per_chain.map((chain) => chain.e_bfmi)).toEqual(arviz.bfmi.map((each: number) => expect.closeTo(each, 2)));
    const mu = worst_parameters.find(({ name }) => name === "mu");
    expect(mu).toMatchObject({ r_hat: expect.closeTo(arviz.r_hat, 3), ess_bulk: Math.floor(arviz.ess) });
  });
});

describe("converged", () => {
  const verdict = async (draw: (chain: number, index: number) => Draw, chains = 4, draws = 1000) => {
    const run = await describeRun(writeRun(folder, draw, chains, draws).files, ["mu", "L"]);
    return { ...run, flags: run.sampler_diagnostics.flags.join("\n") };
  };

  test("skips cells that are constant by construction, to within rounding", async () => {
    const run = await verdict((chain) => ({ mu: normal(), "L.1": 1 + chain * Number.EPSILON, "L.2": 0 }));
    expect(run).toMatchObject({ converged: true, flags: "", n_divergences: 0 });
  });

  test("does not skip a stuck chain, nor chains that are all stuck at one point", async () => {
    const one = await verdict((chain): Draw => (chain === 2 ? { lp__: 0, mu: 0 } : { mu: normal() }));
    expect(one).toMatchObject({ converged: false, flags: expect.stringContaining("ever moved in chain 3") });
    const all = await verdict(() => ({ lp__: -1, mu: 0 }));
    expect(all).toMatchObject({ converged: false, r_hat_max: "NaN" });
  });

  test("needs lp__ to mix, two chains, 400 effective draws and 100 for each chain", async () => {
    expect((await verdict((chain) => ({ lp__: normal() + chain, mu: normal() }))).flags).toContain("for lp__");
    const healthy = () => ({ mu: normal() });
    expect(await verdict(healthy, 1)).toMatchObject({ converged: false, r_hat_max: expect.any(Number) });
    expect(await verdict(healthy, 2, 120)).toMatchObject({
      converged: false,
      flags: expect.stringContaining("under 400"),
    });
    expect((await verdict(healthy, 16, 60)).flags).toContain("under 1600");
    expect(await verdict(healthy, 4, 1)).toMatchObject({ converged: false, flags: expect.stringContaining("too few") });
  });

  test("fails on divergences and says where they are; depth and E-BFMI only warn", async () => {
    const funnel = await verdict(() => {
      const mu = normal();
      return { divergent__: Number(mu < -2.8), mu, "L.1": normal() };
    });
    expect(funnel).toMatchObject({ converged: false, flags: expect.stringContaining("where mu is low") });
    const slow = await verdict((_, index) => ({ treedepth__: 10, energy__: index, mu: normal() }));
    expect(slow).toMatchObject({ converged: true, flags: expect.stringMatching(/max_treedepth to 12.*\nE-BFMI/) });
  });

  test("ignores generated quantities, and is null for other methods", async () => {
    const { files } = writeRun(folder, (chain) => ({ mu: normal(), odd: chain }));
    expect((await describeRun(files, ["mu"], { report: ["mu", "odd"] })).converged).toBe(true);
    expect(await describeRun(files, ["mu"], { method: "laplace" })).toMatchObject({ converged: null, r_hat_max: null });
  });
});

describe("summaries", () => {
  const draw = () => ({ far: 1e9 + normal(), tiny: 1e-9 * normal(), bad: -Infinity, ...cells("y_rep", 2000, normal) });
  const { files } = writeRun(folder, draw, 2, 20);

  test("keep the digits that matter, and say what they left out", async () => {
    const tracesPath = join(folder, "traces.json");
    const run = await describeRun(files, ["far", "tiny"], { report: ["far", "tiny", "bad", "y_rep"], tracesPath });
    expect(run.param_summary.far?.q5).toBeLessThan(1e9 - 0.5);
    expect(run.param_summary.tiny?.sd).toBeGreaterThan(5e-10);
    expect(run.param_summary.bad?.mean).toBe("-Infinity");
    expect(run.param_summary_omitted).toEqual({ y_rep: 1995 });
    const traces = tracesSchema.parse(JSON.parse(readFileSync(tracesPath, "utf8")));
    expect(traces.cells.map(({ name }) => name).sort()).toEqual(["far", "lp__", "tiny"]);
  });

  test("fit any budget and account for every cell", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(16_000), fc.integer({ min: 1, max: 2000 }), async (summaryBytes, from) => {
        const report = [`y_rep[${from}:2000]`, "far"];
        const summary = await statistics.summary({ user: "ada", files, report, summaryBytes });
        const omitted = Object.values(summary.param_summary_omitted ?? {}).reduce((sum, count) => sum + count, 0);
        expect(JSON.stringify(summary.param_summary).length).toBeLessThanOrEqual(summaryBytes + 2);
        expect(Object.keys(summary.param_summary).length + omitted).toBe(2002 - from);
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  test("name an unknown variable or cell, and the worker carries on", async () => {
    const ask = (name: string) => statistics.summary({ user: "ada", files, report: [name], summaryBytes: 999 });
    await expect(ask("yrep")).rejects.toThrow("Did you mean y_rep?");
    await expect(ask("y_rep[2001]")).rejects.toThrow("whose size is [2000]");
    expect(Object.keys((await ask("y_rep[7]")).param_summary)).toEqual(["y_rep[7]"]);
  });
});

test("LOO leaves out the responses of a row together, or else each entry, and names an entry that is not finite", async () => {
  const path = join(folder, "rows.bin");
  const loo = async (last: number, entries: number) => {
    const twoRows = { "log_lik.1.1": -1, "log_lik.2.1": -3, "log_lik.1.2": -2, "log_lik.2.2": -4 };
    const { files } = writeRun(folder, () => ({ mu: normal(), ...twoRows, "log_lik.1.3": -900, "log_lik.2.3": last }));
    return describeRun(files, ["mu"], { loo: { rows: 3, entries, path } });
  };
  expect(await loo(-902, 6)).toMatchObject({ loo: { elpd: -1812, n: 3, n_high_k: 0 } });
  expect(readDoubles(path)).toEqual([-4, -6, -1802].map((row) => expect.closeTo(row, 9)));
  expect((await loo(Number.NaN, 6)).no_loo).toMatch(/^log_lik\[2,3\] is NaN in 4000 of 4000 draws/);
  expect(await loo(-902, 3)).toMatchObject({ loo: { elpd: -1812, n: 6 } });
});

describe("workers", () => {
  const { files } = writeRun(folder, () => ({ mu: normal() }));

  test("are reused by their user and by no other", async () => {
    await describeRun(files, ["mu"]);
    const before = workersStarted();
    await Promise.all([1, 2, 3].map(() => describeRun(files, ["mu"])));
    expect(workersStarted()).toBe(before);
    await describeRun(files, ["mu"], { user: "grace" });
    expect(workersStarted()).toBe(before + 1);
  });

  test("stop on a cancel, follow no link, and recover", async () => {
    const cancel = new AbortController();
    const cancelled = describeRun(files, ["mu"], { signal: cancel.signal });
    await setImmediate();
    cancel.abort(new Error("cancelled"));
    await expect(cancelled).rejects.toThrow("cancelled");
    symlinkSync(String(files[0]), join(folder, "link.csv"));
    await expect(describeRun([join(folder, "link.csv")], ["mu"])).rejects.toThrow("ELOOP");
    expect((await describeRun(files, ["mu"])).converged).toBe(true);
  });
});

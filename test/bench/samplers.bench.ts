// `sampler: auto` over the whole call, beside `sampler: stan`, nutpie in a bare script, and stock CmdStanPy.
// SAMPLER_PARTS=rates,bare,stock,large,trust runs only those parts, and SAMPLER_MODELS=houses,exam only those models.
import { execFile } from "node:child_process";
import { globSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { prepareToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { TRAPS } from "../samplers/traps.ts";
import { startWith } from "../stan/fixtures.ts";
import { settingsIn } from "../support/node-settings.ts";
import { environmentPrefix, temporaryFolder } from "../support/product.ts";
import { geometricMean, peerEnvironment, time } from "./harness.ts";
import { largeModel, MODELS } from "./sampler-models.ts";

/** An assistant takes longer than this to write its next model. */
const THINKING_MS = 700;
const SEEDS = 20;
/** Each costs a build of half a minute. */
const STOCK_MODELS = ["houses", "classrooms"];
/** The family, the rows and the predictors. */
const LARGE_SIZES = [
  ["normal", 100_000, 5],
  ...["normal", "logistic"].flatMap((family) => [
    [family, 10_000, 0],
    [family, 100_000, 0],
  ]),
];
const LEAST_GAIN = { flat: 4, tuned: 2.5, hierarchical: 2.5 };

const isChosen = (variable, name) => process.env[variable]?.split(",").includes(name) ?? true;
const seconds = (value) => `${value.toFixed(2)} s`;
const rate = (run) => (run.ess_bulk_min ?? run.ess) / run.seconds;
const samplingSeconds = ({ attempts }) => attempts.reduce((sum, each) => sum + each.seconds, 0);

function describe(run) {
  const attempts = run.attempts.map(({ sampler, outcome }) => `${sampler} ${outcome}`).join(", ");
  return `${seconds(run.seconds)}, ESS ${run.ess_bulk_min}${run.converged ? "" : ", unconverged"} (${attempts})`;
}

async function runPeer(bin, name, models, folder) {
  for (const { name, code, data } of models) {
    writeFileSync(join(folder, `${name}.stan`), code);
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(data));
  }
  const own = join(environmentPrefix, "bin");
  const [CXX] = globSync(join(own, "*-conda-*-g++"));
  const env = { ...process.env, PATH: `${own}:${process.env.PATH}`, CMDSTAN: join(own, "cmdstan"), CXX };
  const args = [join(import.meta.dirname, "sampler_peers.py"), name, ...models.map((each) => join(folder, each.name))];
  return JSON.parse((await promisify(execFile)(join(bin, "python"), args, { env })).stdout);
}

export default async function (bench) {
  const models = MODELS.filter(({ name }) => isChosen("SAMPLER_MODELS", name));
  const folder = temporaryFolder();
  await prepareToolchain(await settingsIn(folder));
  const sizes = isChosen("SAMPLER_PARTS", "large") ? LARGE_SIZES : [];
  const largeModels = new Map(sizes.map((size) => [size.join("-"), largeModel(...size)]));
  const tables = [...largeModels].map(([name, { table }]) => [name, { train: table, test: table.slice(0, 9) }]);
  const product = await startWith(Object.fromEntries(tables));

  async function sample(args, config, pauseMs = THINKING_MS) {
    await sleep(pauseMs);
    let run = null;
    const ms = await time(async () => {
      run = await product.call("sample", { ...args, config });
      while (run.status === "running") run = await product.call("wait_job", { job_id: run.job_id });
    });
    if (run.status !== "ok") throw new Error(run.message);
    return { ...run, seconds: ms / 1000 };
  }
  const fit = ({ code, data }, config, pauseMs) => sample({ stan_code: code, data }, config, pauseMs);
  const fitted = new Map();
  async function auto(model) {
    if (!fitted.has(model)) fitted.set(model, await fit(model, {}));
    return fitted.get(model);
  }

  async function rates() {
    const gains = { flat: [], tuned: [], hierarchical: [] };
    for (const model of models) {
      const [own, stan] = [await auto(model), await fit(model, { sampler: "stan" })];
      gains[model.group].push(rate(own) / rate(stan));
      const detail = `auto ${describe(own)}; stan ${describe(stan)}`;
      bench.report(`${model.name}: lowest ESS a second`, rate(own) / rate(stan), "x", { atLeast: 0.6, detail });
    }
    for (const [group, each] of Object.entries(gains).filter(([, { length }]) => length > 0)) {
      bench.report(`${group} models: geometric mean`, geometricMean(each), "x", { atLeast: LEAST_GAIN[group] });
    }
    const share = models.filter((model) => fitted.get(model).converged).length / models.length;
    bench.report("converged in one call", 100 * share, "%", { atLeast: 95 });
  }

  async function bare() {
    const bin = peerEnvironment(["nutpie==0.16.8", "arviz<1"]);
    for (const [at, peer] of (await runPeer(bin, "bare", models, folder)).entries()) {
      const own = await auto(models[at]);
      const atMost = peer.converged ? Number(Math.max(0.25, 0.2 * peer.seconds).toFixed(2)) : undefined;
      const detail = `auto ${seconds(own.seconds)}, bare ${seconds(peer.seconds)}${peer.converged ? "" : ", unconverged"}`;
      bench.report(`${models[at].name}: behind the bare script`, own.seconds - peer.seconds, "s", { atMost, detail });
    }
  }

  async function stock() {
    const chosen = models.filter(({ name }) => STOCK_MODELS.includes(name));
    for (const [at, peer] of (await runPeer(join(environmentPrefix, "bin"), "stock", chosen, folder)).entries()) {
      const own = await auto(chosen[at]);
      const detail = `auto ${seconds(own.seconds)}, stock ${seconds(peer.seconds)} of which sampling ${seconds(peer.sampling)}`;
      bench.report(`${chosen[at].name}: lowest ESS a second, to stock CmdStanPy`, rate(own) / rate(peer), "x", {
        detail,
      });
    }
  }

  function fitLarge(...size) {
    const { code, columns } = largeModels.get(size.join("-"));
    return sample({ stan_code: code, dataset: `benchmarks/${size.join("-")}`, columns }, {});
  }

  async function large() {
    const run = await fitLarge("normal", 100_000, 5);
    bench.report("normal, 100,000 rows, 5 predictors, 50 groups", run.seconds, "s", {
      atMost: 5.6,
      detail: describe(run),
    });
    for (const family of ["normal", "logistic"]) {
      const runs = [await fitLarge(family, 10_000, 0), await fitLarge(family, 100_000, 0)];
      const [few, many] = runs.map(samplingSeconds);
      const detail = `${seconds(many)} for 100,000 rows, ${seconds(few)} for 10,000`;
      bench.report(`${family}, groups alone: sampling ten times the rows`, many / few, "x", { atMost: 2, detail });
    }
  }

  async function trust() {
    for (const trap of TRAPS) {
      let wrong = 0;
      for (let seed = 1; seed <= SEEDS; seed++) {
        const run = await fit(trap, { seed }, 0);
        const { mean, sd } = run.param_summary[trap.cell];
        const isRight = Math.abs(mean - trap.mean) <= 0.15 * trap.sd && Math.abs(sd / trap.sd - 1) <= 0.2;
        if (run.converged && !isRight) wrong++;
      }
      bench.report(`${trap.name}: converged with wrong moments`, wrong, `of ${SEEDS}`, { atMost: 1 });
    }
  }

  try {
    await fit({ code: "parameters { real x; } model { x ~ std_normal(); }", data: {} }, {}, 2000);
    for (const [name, part] of Object.entries({ rates, bare, stock, large, trust })) {
      if (isChosen("SAMPLER_PARTS", name)) await part();
    }
  } finally {
    await product.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

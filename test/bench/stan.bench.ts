// From the MCP call to the score, beside stock CmdStanPy and bare stanli. STAN_MODELS=line,mixture runs only those.
import { execFile } from "node:child_process";
import { globSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { processTree } from "../../compute-node/src/sandbox/process-tree.ts";
import { prepareToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { makeRows, split, startWith } from "../stan/fixtures.ts";
import { settingsIn } from "../support/node-settings.ts";
import { commandOf, environmentPrefix, temporaryFolder } from "../support/product.ts";
import { geometricMean, median, memoryOf, time } from "./harness.ts";
import { MODELS } from "./stan-models.ts";

const GROUPS = 12;
const TEST_ROWS = 100;
/** An assistant takes longer than this to write its next model. */
const THINKING_MS = 700;
const MEMORIES = [
  ["VmRSS", "memory held while sampling", 2],
  ["RssAnon", "the private part of it"],
  ["VmHWM", "peak memory, loading included", 2],
];
const seconds = (value) => `${value.toFixed(2)} s`;

function makeDataset(model, rows) {
  const all = makeRows(rows + TEST_ROWS, rows, (random, index) => {
    const features = { x: random.normal(), z: random.normal(), group: 1 + (index % GROUPS) };
    return { ...features, y: model.y(random, features) };
  });
  return split(all, rows);
}

function writeData(path, dataset) {
  const variables = Object.entries(dataset).flatMap(([set, rows]) => [
    [`N_${set}`, rows.length],
    ...Object.keys(rows[0]).map((column) => [`${column}_${set}`, rows.map((row) => row[column])]),
  ]);
  writeFileSync(path, JSON.stringify({ J: GROUPS, ...Object.fromEntries(variables) }));
  return path;
}

/** The environment as conda would activate it. */
async function peer(...args) {
  const bin = join(environmentPrefix, "bin");
  const [CXX] = globSync(join(bin, "*-conda-*-g++"));
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, CMDSTAN: join(bin, "cmdstan"), CXX };
  const script = join(import.meta.dirname, "stan_peers.py");
  return JSON.parse((await promisify(execFile)(join(bin, "python"), [script, ...args], { env })).stdout);
}

/**
 * The result of `work`, with the most MB that one sampler was seen to hold: resident, the private part of that, and
 * its peak since it started, which takes in its loading.
 */
async function withMemory(isSampler, work) {
  const memory = { VmRSS: 0, RssAnon: 0, VmHWM: 0 };
  const timer = setInterval(() => {
    try {
      for (const pid of processTree([process.pid]).filter(isSampler)) {
        for (const field in memory) memory[field] = Math.max(memory[field], memoryOf(pid, field));
      }
    } catch {}
  }, 250);
  try {
    return { ...(await work()), memory };
  } finally {
    clearInterval(timer);
  }
}

const isStockSampler = (pid) => commandOf(pid).includes("method=sample");
/** Of the host processes, only a sampler has the draws open for writing. */
const isOwnSampler = (pid) =>
  /^\S+\/host /.test(commandOf(pid)) && globSync(`/proc/${pid}/cwd/out/draws.csv`).length > 0;

export default async function (bench) {
  const chosen = MODELS.filter(({ name }) => process.env.STAN_MODELS?.split(",").includes(name) ?? true);
  const folder = temporaryFolder();
  const datasets = Object.fromEntries(
    chosen.flatMap((model) =>
      [model.rows, model.large ?? []].flat().map((rows) => [`${model.name}${rows}`, makeDataset(model, rows)]),
    ),
  );
  await prepareToolchain(await settingsIn(folder));
  const product = await startWith(datasets);
  const peerFiles = ({ name }, rows) => [
    join(folder, `${name}.stan`),
    writeData(join(folder, `${name}${rows}.json`), datasets[name + rows]),
  ];

  async function score({ name, code }, rows, config) {
    await sleep(THINKING_MS);
    let run = null;
    const ms = await time(async () => {
      run = await product.call("fit_and_evaluate", { stan_code: code, dataset: `benchmarks/${name}${rows}`, config });
    });
    if (run.status !== "ok") throw new Error(`${name}: ${run.message}`);
    return { ...run, seconds: ms / 1000 };
  }

  async function newModel(model) {
    const { name, rows, code } = model;
    writeFileSync(join(folder, `${name}.stan`), code);
    const [stock, bare] = [
      await peer("stock", ...peerFiles(model, rows)),
      await peer("bare", ...peerFiles(model, rows)),
    ];
    const [auto, compiled] = [await score(model, rows, {}), await score(model, rows, { engine: "cmdstan" })];
    if ([auto, compiled].some(({ nlpd }) => Math.abs(nlpd - stock.nlpd) > 0.02))
      throw new Error(`${name}: the scores differ`);
    const sides = { stock, "bare stanli": bare, [`auto (${auto.engine})`]: auto, cmdstan: compiled };
    const detail = Object.entries(sides).map(([side, result]) => `${side} ${seconds(result.seconds)}`);
    const label = `${name}, ${rows} rows${model.unseen ? ", written after tuning" : ""}`;
    bench.report(label, stock.seconds / auto.seconds, "x", { detail: detail.join(", ") });
    return {
      auto: stock.seconds / auto.seconds,
      cmdstan: stock.seconds / compiled.seconds,
      extra: auto.seconds - bare.seconds,
    };
  }

  /** Stock is timed on its sampling alone, and Fermiac on the whole call. Both builds are cached by now. */
  async function longFit(model) {
    const stock = await withMemory(isStockSampler, () => peer("stock", ...peerFiles(model, model.large)));
    const stockRate = (await peer("ess", ...stock.files)) / stock.sampling;
    const ratios = {};
    for (const engine of ["auto", "cmdstan"]) {
      const run = await withMemory(isOwnSampler, () => score(model, model.large, { engine }));
      ratios[engine] =
        (await peer("ess", ...globSync(join(run.samples_path, "samples/*.csv")))) / run.seconds / stockRate;
      const label = `${model.name}, ${model.large} rows, ${engine}`;
      const detail = `${run.engine} ${seconds(run.seconds)}, stock ${seconds(stock.sampling)}`;
      bench.report(`${label}: effective samples a second`, ratios[engine], "x", { atLeast: 0.8, detail });
      for (const [field, name, atMost] of MEMORIES) {
        const [own, theirs] = [run.memory[field], stock.memory[field]];
        const sides = `${own.toFixed(1)} MB, stock ${theirs.toFixed(1)} MB`;
        bench.report(`${label}: ${name}`, own / theirs, "x", { atMost, detail: sides });
      }
    }
    return ratios;
  }

  try {
    // The first call of a user starts the statistics worker, which is not what is measured here.
    await product.call("sample", { stan_code: "parameters { real a; } model { a ~ std_normal(); }" });
    const fresh = await Array.fromAsync(chosen, newModel);
    const over = (results, key) => geometricMean(results.map((result) => result[key]));
    bench.report("New model on auto, against stock CmdStanPy: geometric mean", over(fresh, "auto"), "x", {
      atLeast: 20,
    });
    bench.report("New model on cmdstan, against stock CmdStanPy: geometric mean", over(fresh, "cmdstan"), "x", {
      atLeast: 5,
    });
    const extra = fresh.map((result) => result.extra);
    const detail = `worst ${seconds(Math.max(...extra))}`;
    bench.report("New model on auto, beyond bare stanli: median", median(extra), "s", {
      atMost: 0.25,
      detail,
    });

    const broken = await time(() => product.call("check_model", { stan_code: "model { a ~ normal(0, 1); }" }));
    bench.report("A Stan error", broken, "ms", { atMost: 500 });

    const long = await Array.fromAsync(
      chosen.filter(({ large }) => large),
      longFit,
    );
    if (long.length === 0) return;
    bench.report("Long fits on auto, effective samples a second: geometric mean", over(long, "auto"), "x", {
      atLeast: 1.5,
    });
    bench.report("Long fits on cmdstan, effective samples a second: geometric mean", over(long, "cmdstan"), "x", {
      atLeast: 1,
    });
  } finally {
    await product.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

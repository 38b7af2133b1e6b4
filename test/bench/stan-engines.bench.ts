// Each engine beside stock CmdStanPy: a build, and a long fit. STAN_MODELS=logistic,mixture runs only those.
import { globSync, rmSync } from "node:fs";
import { join } from "node:path";
import { processTree } from "../../compute-node/src/sandbox/process-tree.ts";
import { prepareToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { startWith } from "../stan/fixtures.ts";
import { settingsIn } from "../support/node-settings.ts";
import { commandOf, temporaryFolder } from "../support/product.ts";
import { geometricMean, memoryOf } from "./harness.ts";
import { MODELS } from "./stan-models.ts";
import { chosenFrom, makeDataset, peer, score, seconds, warmUp, writeForPeer } from "./stan-support.ts";

/** Of the host processes, only a sampler has the draws open for writing. */
const isSampler = (pid) => /^\S+\/host /.test(commandOf(pid)) && globSync(`/proc/${pid}/cwd/out/draws.csv`).length > 0;

/** The result of `work`, with the most MB that one sampler held, loading included. */
async function withMemory(work) {
  let memory = 0;
  const timer = setInterval(() => {
    try {
      for (const pid of processTree([process.pid]).filter(isSampler)) memory = Math.max(memory, memoryOf(pid, "VmHWM"));
    } catch {}
  }, 250);
  try {
    return { ...(await work()), memory };
  } finally {
    clearInterval(timer);
  }
}

export default async function (bench) {
  const chosen = chosenFrom(MODELS);
  const folder = temporaryFolder();
  const sized = (size) => chosen.map((model) => [model.name + model[size], makeDataset(model, model[size])]);
  const datasets = Object.fromEntries([...sized("rows"), ...sized("large")]);
  const filesOf = (size) => chosen.flatMap((model) => writeForPeer(folder, model, datasets[model.name + model[size]]));
  await prepareToolchain(await settingsIn(folder));
  const [smallFiles, largeFiles] = [filesOf("rows"), filesOf("large")];
  const [small, large] = [await peer("stock", ...smallFiles), await peer("stock", ...largeFiles)];
  const product = await startWith(datasets);

  /** Stock is timed on its sampling alone, and Fermiac on the whole call. Both builds are cached by now. */
  async function longFit({ name, code, large: rows }, stock, engine) {
    const run = await withMemory(() => score(product, code, name + rows, { engine, sampler: "stan" }));
    const rate = (await peer("ess", ...globSync(join(run.samples_path, "samples/*.csv")))) / run.seconds;
    const ratio = rate / ((await peer("ess", ...stock.files)) / stock.sampling);
    const detail = `${run.engine} ${seconds(run.seconds)}, stock ${seconds(stock.sampling)}`;
    bench.report(`${name}, ${rows} rows, ${engine}: effective samples a second`, ratio, "x", { atLeast: 0.8, detail });
    bench.report(`${name}, ${rows} rows, ${engine}: a sampler's peak memory`, run.memory, "MB", { atMost: 300 });
    return ratio;
  }

  try {
    await warmUp(product);
    const builds = await Array.fromAsync(chosen, async ({ name, code, rows }, i) => {
      const run = await score(product, code, name + rows, { engine: "cmdstan", sampler: "stan" });
      return small[i].seconds / run.seconds;
    });
    bench.report("New model on cmdstan, against stock: geometric mean", geometricMean(builds), "x", { atLeast: 5 });
    for (const [engine, atLeast] of Object.entries({ auto: 1.5, cmdstan: 1 })) {
      const ratios = await Array.fromAsync(chosen, (model, i) => longFit(model, large[i], engine));
      bench.report(`Long fits on ${engine}: geometric mean`, geometricMean(ratios), "x", { atLeast });
    }
  } finally {
    await product.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

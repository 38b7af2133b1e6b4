import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createFolders } from "../../compute-node/src/folders.ts";
import { createCores } from "../../compute-node/src/launchers/cores.ts";
import { createLauncher } from "../../compute-node/src/launchers/launcher.ts";
import { createSandbox } from "../../compute-node/src/sandbox/sandbox.ts";
import { createWatchdog } from "../../compute-node/src/sandbox/watchdog.ts";
import { createEngineTools } from "../../compute-node/src/stan/engines/engine-tools.ts";
import { createEngines } from "../../compute-node/src/stan/engines/engines.ts";
import { prepareToolchain } from "../../compute-node/src/stan/engines/toolchain/toolchain.ts";
import { createFitter } from "../../compute-node/src/stan/samplers/plan.ts";
import { createStatisticsWorkers } from "../../compute-node/src/stan/statistics/workers.ts";
import { stanConfigSchema } from "../../src/protocol/stan-config.ts";
import { settingsIn } from "../support/node-settings.ts";
import { temporaryFolder } from "../support/product.ts";

export function readCsv(path) {
  const lines = readFileSync(path, "utf8").split("\n");
  const [header, ...rows] = lines.filter((line) => line && !line.startsWith("#")).map((line) => line.split(","));
  const columns = Object.fromEntries(header.map((name, i) => [name, rows.map((row) => Number(row[i]))]));
  return { columns, comments: lines.filter((line) => line.startsWith("#")).join("\n") };
}

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The engines with a real sandbox, and none of the rest of a node. */
export async function startEngines({
  folder = temporaryFolder(),
  limits = {},
  makeFitter = createFitter,
  ...overrides
} = {}) {
  const defaults = await settingsIn(folder);
  const settings = { ...defaults, ...overrides, limits: { ...defaults.limits, ...limits } };
  await prepareToolchain(settings);
  const cleanUps = [];
  const node = {
    settings,
    folders: createFolders(settings),
    sandbox: createSandbox(settings),
    watchdog: createWatchdog(settings.limits),
    log: console,
    cores: createCores(),
    userLimits: { coresOf: () => Infinity },
    onStop: (cleanUp) => void cleanUps.push(cleanUp),
  };
  const launch = createLauncher(node);
  const tools = createEngineTools(node, launch);
  const engines = createEngines(node, tools, makeFitter(launch, createStatisticsWorkers(node)));

  /** An open model with a folder of its own, which holds the data. */
  async function open(code, data = {}, config = {}, job = {}) {
    const { user = "owner", id = `job_${randomBytes(8).toString("hex")}` } = job;
    const outputFolder = mkdtempSync(join(folder, "run-"));
    const files = { outputFolder, dataFile: join(outputFolder, "data.json"), logFile: join(outputFolder, "logs.txt") };
    writeFileSync(files.dataFile, JSON.stringify(data));
    const model = engines.open({
      job: { signal: new AbortController().signal, progress: () => {}, ...job, user, id },
      program: await engines.check(user, code),
      config: stanConfigSchema.parse(config),
    });
    return { model, files, [Symbol.asyncDispose]: () => model[Symbol.asyncDispose]() };
  }

  /** Gives `error` or the draws, with the log either way. */
  async function fit(code, data, config, { job, ...request } = {}) {
    await using opened = await open(code, data, config, job);
    const { model, files } = opened;
    const outcome = await model.fit({ ...files, ...request }).catch((error) => ({ error, files: [] }));
    const chains = outcome.files.map(readCsv);
    return {
      ...outcome,
      chains,
      draws: (name) => chains.flatMap(({ columns }) => columns[name]),
      log: readFileSync(files.logFile, "utf8"),
      engine: model.madeBy().engine,
      reason: model.madeBy().engine_reason,
      cached: model.madeBy().compile_cached,
    };
  }

  async function halt() {
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
    await node.sandbox.killAll();
  }

  return {
    node,
    tools,
    engines,
    folder,
    open,
    fit,
    halt,
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

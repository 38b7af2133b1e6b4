import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { computeEnvironment } from "../../cli/bootstrap/environment.js";
import { pythonSourceFolder } from "../../compute-node/src/folders.ts";
import { createSandbox } from "../../compute-node/src/sandbox/sandbox.ts";
import { createWatchdog } from "../../compute-node/src/sandbox/watchdog.ts";
import type { ComputeNode } from "../../compute-node/src/service.ts";
import type { NodeSettings } from "../../compute-node/src/settings.ts";
import { createStatistics } from "../../compute-node/src/stan/statistics/statistics.ts";
import { createStatisticsWorkers } from "../../compute-node/src/stan/statistics/workers.ts";
import { runPython } from "../support/product.ts";

export const { prefix } = computeEnvironment();

/** The statistics part with a real sandbox, and none of the rest of a node. */
export function startStatistics() {
  const folder = mkdtempSync(join(tmpdir(), "fermiac-statistics-"));
  const limits = { memoryBytes: 2 ** 32, processes: 512 };
  const places = { stateDir: folder, datasetsDir: folder, resultsDir: folder, cacheDir: folder };
  const settings = { environment: prefix, sandbox: true, libraries: [] as string[], limits, ...places } as NodeSettings;
  const sandbox = createSandbox(settings);
  const cleanUps: (() => unknown)[] = [];
  let started = 0;
  const start: typeof sandbox.start = (...args) => {
    started += 1;
    return sandbox.start(...args);
  };
  const node = {
    sandbox: { ...sandbox, start },
    settings,
    watchdog: createWatchdog(settings.limits),
    onStop: (cleanUp) => void cleanUps.push(cleanUp),
  } as ComputeNode;
  const stop = async () => {
    for (const cleanUp of cleanUps) await cleanUp();
    await sandbox.killAll();
    rmSync(folder, { recursive: true });
  };
  return { statistics: createStatistics(createStatisticsWorkers(node)), folder, stop, workersStarted: () => started };
}

export function seededRandom(seed: number) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

export type Draw = Record<string, number>;

/** Writes a run folder whose draws are made up. The sampler's columns are healthy unless `draw` sets them. */
export function writeRun(parent: string, draw: (chain: number, index: number) => Draw, chains = 4, draws = 1000) {
  const folder = mkdtempSync(join(parent, "run-"));
  mkdirSync(join(folder, "samples"));
  const { normal } = seededRandom(7);
  const files = Array.from({ length: chains }, (_, chain) => {
    const rows = Array.from({ length: draws }, (_, index) => ({
      ...{ lp__: normal(), accept_stat__: 0.9, stepsize__: 0.5, treedepth__: 3, n_leapfrog__: 7 },
      ...{ divergent__: 0, energy__: normal(), ...draw(chain, index) },
    }));
    const lines = rows.map((row) => Object.values(row).join(",").replaceAll("Infinity", "inf"));
    const header = Object.keys(rows[0] ?? {}).join(",");
    const path = join(folder, "samples", `chain-${chain + 1}.csv`);
    const settings = `# model = made_up\n# method = sample (Default)\n#   sample\n#     num_samples = ${draws}\n#     thin = 1`;
    const adaptation = "# Adaptation terminated\n# Step size = 0.5\n# Diagonal elements of inverse mass matrix:\n# 1";
    writeFileSync(
      path,
      [settings, header, adaptation, ...lines, "# ", "#  Elapsed Time: 0 seconds (Warm-up)", ""].join("\n"),
    );
    return path;
  });
  return { folder, files };
}

/** Runs Python with the whole of ArviZ, and parses the JSON that it prints. */
export async function askPython(code: string, ...args: string[]) {
  const env = { PYTHONPATH: pythonSourceFolder, PYTHONDONTWRITEBYTECODE: "1", PYTHONWARNINGS: "ignore" };
  return JSON.parse(await runPython(["-c", code, ...args], { env }));
}

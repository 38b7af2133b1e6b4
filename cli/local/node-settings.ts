import { cpSync, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { gpuDevices } from "../../compute-node/src/sandbox/gpu.ts";
import type { NodeSettings } from "../../compute-node/src/settings.ts";
import { LIMITS } from "../../src/protocol/limits.ts";
import { computeEnvironment, ensureComplete, ensureUsable } from "../bootstrap/environment.js";
import { cacheFolder, packageRoot } from "../bootstrap/paths.js";
import { startUpkeep } from "../bootstrap/upkeep.js";
import type { NodeOptions } from "../options.ts";

export const DEFAULT_MAX_TOOLS = 20;

export function ensureFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync(path);
}

function existingFolder(flag: string, path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${flag} ${path} is not a folder.`);
  return realpathSync(path);
}

/** The default datasets folder starts as a copy of the bundled example, and is the operator's from then on. */
function defaultDatasets(stateDir: string): string {
  const folder = join(stateDir, "datasets");
  if (!existsSync(join(folder, "benchmarks")))
    cpSync(join(packageRoot, "examples/datasets"), folder, { recursive: true });
  return folder;
}

/** A node starts before the large libraries are installed, unless it is to serve one of them. */
async function prepareEnvironment(libraries: string[]): Promise<string> {
  const environment = computeEnvironment();
  const served = libraries.map((library) => library.split(".")[0]);
  const servesLater = environment.packages.some(
    ({ isLater, name, module }) => isLater && (served.includes(name) || served.includes(module)),
  );
  await (servesLater ? ensureComplete : ensureUsable)(environment);
  startUpkeep();
  return environment.prefix;
}

/** Checks the flags and installs the environment. The Worker's URL and the node's key are added later. */
export async function nodeSettings(
  options: NodeOptions,
  libraries: string[] = [],
): Promise<Omit<NodeSettings, "url" | "token">> {
  const stateDir = ensureFolder(options.stateDir);
  const slurm = { partition: options.slurmPartition, account: options.slurmAccount, time: options.slurmTime };
  if (options.launcher !== "slurm" && Object.values(slurm).some(Boolean))
    throw new Error("The --slurm flags need --launcher slurm.");
  if (options.python === false && libraries.length > 0) throw new Error("Libraries cannot be served with --no-python.");
  if (options.python === false && options.stan === false)
    throw new Error("With --no-python and --no-stan there is nothing to serve.");
  if (options.gpu && gpuDevices().length === 0) console.error("--gpu: this machine shows no GPU under /dev.");
  const settings = {
    stateDir,
    datasetsDir: options.datasetsDir
      ? existingFolder("--datasets-dir", options.datasetsDir)
      : defaultDatasets(stateDir),
    resultsDir: ensureFolder(options.resultsDir ?? join(stateDir, "results")),
    mounts: (options.mount ?? []).map((path) => existingFolder("--mount", path)),
    cacheDir: ensureFolder(cacheFolder),
    environment: realpathSync(await prepareEnvironment(libraries)),
    workingDir: process.cwd(),
    allowNetwork: options.allowNetwork ?? false,
    sandbox: options.sandbox ?? true,
    python: options.python !== false,
    stan: options.stan ?? true,
    installs: options.installs ?? true,
    gpu: options.gpu ?? false,
    warmUp: process.env.FERMIAC_WARM_UP !== "0",
    libraries,
    maxTools: options.maxTools ?? DEFAULT_MAX_TOOLS,
    slurm: options.launcher === "slurm" ? slurm : undefined,
    limits: {
      memoryBytes: options.maxMemory ?? Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2),
      processes: options.maxProcesses ?? LIMITS.processes,
      diskBytes: options.maxDisk ?? LIMITS.diskBytes,
      runtimeSeconds: options.maxRuntime ?? LIMITS.runtimeSeconds,
      cacheBytes: options.maxCache ?? LIMITS.diskBytes,
      idleSeconds: options.idleTimeout ?? 6 * 3600,
    },
  };
  if (typeof options.python !== "string") return settings;
  const { prepareInterpreter } = await import("../../compute-node/src/packages/interpreter.ts");
  return { ...settings, interpreter: await prepareInterpreter({ ...settings, url: "", token: "" }, options.python) };
}

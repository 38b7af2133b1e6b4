// How a Python that runs users' code is started: a kernel, or a program that imports a served library.
import { dirname, join } from "node:path";
import type { NodeSettings } from "../settings.ts";
import type { Launch } from "./sandbox.ts";

/** The list replaces Numba's own, so it repeats those that serve files. */
const NUMBA_LOCATORS = [
  "fermiac.kernel.numba_cache.CellLocator",
  "UserProvidedCacheLocator",
  "InTreeCacheLocator",
  "UserWideCacheLocator",
  "ZipCacheLocator",
];

/** These choose among the machine's GPUs, and say where their drivers are. */
const GPU_VARIABLES = /^(CUDA_|NVIDIA_|ROCR_|HIP_|HSA_|XLA_|LD_LIBRARY_PATH$)/;

export const pythonExecutable = ({ environment, interpreter }: NodeSettings): string =>
  interpreter?.executable ?? join(environment, "bin/python");

function variables(settings: NodeSettings, scriptFolders: string[]): Record<string, string> {
  const { sandbox, gpu, interpreter, environment } = settings;
  return {
    ...(gpu && Object.fromEntries(Object.entries(process.env).filter(([name]) => GPU_VARIABLES.test(name)))),
    ...(interpreter && { PATH: `${dirname(interpreter.executable)}:${join(environment, "bin")}:/usr/bin:/bin` }),
    ...(interpreter?.kernelPackages && { FERMIAC_KERNEL_PACKAGES: interpreter.kernelPackages }),
    MPLBACKEND: "module://fermiac.kernel.plot_backend",
    // C code and subprocesses then print as they go.
    PYTHONUNBUFFERED: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    NUMBA_CACHE_LOCATOR_CLASSES: NUMBA_LOCATORS.join(),
    COLUMNS: "160",
    // CmdStan's makefile would otherwise pair the system's compiler with the environment's linker and libraries.
    CXX: join(environment, "bin/clang++"),
    // The sandbox has no /etc/passwd, and libraries ask for a name.
    USER: "fermiac",
    // A script in /tmp puts that folder, read-only, over the sandbox's own.
    ...(sandbox && scriptFolders.includes("/tmp") && { HOME: "/dev/shm", TMPDIR: "/dev/shm" }),
  };
}

interface Sources {
  /** The folders of the served scripts that it may read. */
  scriptFolders?: string[];
  /** The folder of the user's own packages. */
  packages?: string;
  readable?: string[];
}

/** The launch that runs one of Fermiac's Python modules as a program. */
export function userPython(
  settings: NodeSettings,
  module: string,
  { scriptFolders = [], packages, readable = [] }: Sources = {},
): Launch {
  const { interpreter } = settings;
  return {
    command: [pythonExecutable(settings), "-P", "-m", module],
    env: { ...variables(settings, scriptFolders), ...(packages && { FERMIAC_USER_PACKAGES: packages }) },
    readable: [...readable, packages, interpreter?.kernelPackages].filter((path) => path !== undefined),
    operatorReadable: [...(interpreter?.folders ?? []), ...scriptFolders],
    operatorWritable: settings.mounts,
    network: settings.allowNetwork,
    gpu: settings.gpu,
  };
}

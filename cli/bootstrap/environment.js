import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder, packageRoot } from "./places.js";

/**
 * @typedef {object} Environment
 * @property {string} label What the user is told is being installed.
 * @property {string} prefix Named after its contents, so a changed list gets a new folder.
 * @property {string[]} packages From conda-forge.
 * @property {string[]} requirements From PyPI.
 */

/** @param {string} path */
function readLines(path) {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

/**
 * This runs before npm has installed anything, so there is no YAML library yet.
 * @param {"cli" | "compute-node"} part
 * @param {string} label
 * @returns {Environment}
 */
function describe(part, label) {
  const lines = readLines(join(packageRoot, part, "environment.yml"));
  const packages = lines
    .slice(lines.indexOf("dependencies:") + 1)
    .filter((line) => process.platform === "linux" || !line.endsWith("[linux]"))
    .flatMap((line) => line.match(/(?<=- )\S+/) ?? []);
  const requirements = readLines(join(packageRoot, part, "requirements.txt"));
  const version = createHash("sha256")
    .update([...packages, ...requirements].join())
    .digest("hex");
  return { label, packages, requirements, prefix: join(cacheFolder, "environments", `${part}-${version.slice(0, 8)}`) };
}

export const nodeRuntime = () => describe("cli", "Node.js 24");
export const computeEnvironment = () => describe("compute-node", "Python, CmdStan and clang (about 5 GB, once)");

/** Written last, so an interrupted install is never taken for a whole one. @param {Environment} environment */
const readyMarker = (environment) => join(environment.prefix, ".fermiac-ready");

/** @param {Environment} environment */
export const isInstalled = (environment) => existsSync(readyMarker(environment));

/** @param {Environment} environment */
async function install(environment) {
  const { findInstaller } = await import("./installer.js");
  const { runStep } = await import("./step.js");
  const { label, prefix, packages, requirements } = environment;
  console.error(`Installing ${label} in ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await runStep(await findInstaller(), ["create", "--yes", "--prefix", prefix, ...channel, ...packages], {
    env: {
      CONDA_PKGS_DIRS: join(cacheFolder, "packages"),
      MAMBA_ROOT_PREFIX: join(cacheFolder, "mamba"),
      ...process.env,
    },
  });
  if (requirements.length > 0) {
    const python = ["--python", join(prefix, "bin/python")];
    // With its dependencies, a wheel could replace a conda package: nutpie asks for an older ArviZ than Fermiac needs.
    const options = ["--no-deps", "--compile-bytecode"];
    await runStep(join(prefix, "bin/uv"), ["pip", "install", ...options, ...python, ...requirements]);
  }
  writeFileSync(readyMarker(environment), "");
}

/**
 * Installs the environment unless it is there, and returns its prefix.
 * @param {Environment} environment
 */
export async function ensureInstalled(environment) {
  if (!isInstalled(environment)) {
    const { withLock } = await import("./lock.js");
    await withLock(`${environment.prefix}.lock`, async () => {
      if (!isInstalled(environment)) await install(environment);
    });
  }
  return environment.prefix;
}

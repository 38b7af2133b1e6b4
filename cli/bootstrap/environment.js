// A conda environment is installed in two stages: what Stan and NumPy need, and then the large libraries.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MARKERS } from "../../compute-node/src/install-markers.js";
import { pinnedPackages, pypiRequirements, wantedPackages } from "./package-lists.js";
import { environmentsFolder } from "./paths.js";
import { recordUse } from "./unused-environments.js";

/**
 * @typedef {object} Environment
 * @property {string} part The folder of this package that lists its contents.
 * @property {string} label What the user is told is being installed.
 * @property {string} prefix Named after its contents, so a changed pin gets a new folder.
 * @property {boolean} isPinned If not, the installer chooses the versions and the dependencies.
 * @property {import("./package-lists.js").CondaPackage[]} packages From conda-forge.
 * @property {string[]} requirements From PyPI.
 */

/**
 * @param {string} part
 * @param {string} label
 * @returns {Environment}
 */
function describe(part, label) {
  const pinned = pinnedPackages(part);
  const isPinned = pinned.length > 0;
  // Without pins there is one stage, since a second could replace packages that are in use.
  const packages = isPinned ? pinned : wantedPackages(part).map((each) => ({ ...each, isLater: false }));
  const requirements = pypiRequirements(part);
  const version = createHash("sha256")
    .update([...packages.map(({ spec }) => spec), ...requirements].join())
    .digest("hex");
  const prefix = join(environmentsFolder, `${part}-${version.slice(0, 8)}`);
  return { part, label, prefix, isPinned, packages, requirements };
}

export const nodeRuntime = () => describe("cli", "Node.js 24");
export const computeEnvironment = () => describe("compute-node", "Python, CmdStan and clang");

/** @param {Environment} environment */
export const isUsable = ({ prefix }) => existsSync(join(prefix, MARKERS.usable));

/** @param {Environment} environment */
export const isComplete = ({ prefix }) => existsSync(join(prefix, MARKERS.complete));

/**
 * Installs the first stage unless it is there, and returns the prefix.
 * @param {Environment} environment
 */
export async function ensureUsable(environment) {
  recordUse(environment);
  if (!isUsable(environment)) await (await import("./install.js")).installFirstStage(environment);
  return environment.prefix;
}

/**
 * Installs both stages unless they are there, and returns the prefix.
 * @param {Environment} environment
 */
export async function ensureComplete(environment) {
  await ensureUsable(environment);
  if (!isComplete(environment)) await (await import("./install.js")).installSecondStage(environment);
  return environment.prefix;
}

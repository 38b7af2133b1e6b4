// Reads environment.yml, requirements.txt and the pins. npm has not run yet, so there is no YAML library.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "./paths.js";

/**
 * @typedef {object} CondaPackage
 * @property {string} name
 * @property {string} spec As conda takes it, such as `numpy=2` or `numpy=2.5.4=py312he827f4e_0`.
 * @property {boolean} isLater Installed in the background, after the node has started.
 * @property {string} module What Python imports it as.
 */

/** @type {Record<string, string>} */
const CONDA_PLATFORMS = {
  "linux-x64": "linux-64",
  "linux-arm64": "linux-aarch64",
  "darwin-x64": "osx-64",
  "darwin-arm64": "osx-arm64",
};

export const condaPlatform = CONDA_PLATFORMS[`${process.platform}-${process.arch}`];

/** @param {string} path */
const readLines = (path) =>
  (existsSync(path) ? readFileSync(path, "utf8").split("\n") : []).filter((line) => /^\s*[^#\s]/.test(line));

/**
 * @param {string} line Such as `scikit-learn=1 # [later] sklearn`.
 * @returns {CondaPackage}
 */
function parsePackage(line) {
  const [spec = ""] = line.split(" ");
  const [name = ""] = spec.split("=");
  const later = line.match(/\[later\] ?(\w*)/);
  return { name, spec, isLater: later !== null, module: later?.[1] || name.replaceAll("-", "_") };
}

/**
 * The packages that environment.yml asks for.
 * @param {string} part A folder of this package.
 */
export function wantedPackages(part, platform = condaPlatform) {
  const lines = readLines(join(packageRoot, part, "environment.yml"));
  return lines
    .slice(lines.indexOf("dependencies:") + 1)
    .filter((line) => platform?.startsWith("linux") || !line.includes("[linux]"))
    .map((line) => parsePackage(line.replace(/^\s*- /, "")));
}

/** @param {string} part */
export const pinsPath = (part, platform = condaPlatform) => join(packageRoot, part, "pins", `${platform}.txt`);

/**
 * Every package with its exact build, or none if this platform has no pins.
 * @param {string} part
 */
export const pinnedPackages = (part, platform = condaPlatform) => readLines(pinsPath(part, platform)).map(parsePackage);

/** @param {string} part */
export const pypiRequirements = (part) => readLines(join(packageRoot, part, "requirements.txt"));

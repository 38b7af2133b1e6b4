import { readdirSync } from "node:fs";
import { join } from "node:path";
import { installerVariables } from "./installer.js";

const BAR_WIDTH = 30;
/** micromamba keeps a package under its channel's protocol, host, name and platform. */
const CACHE_DEPTH = 4;

/** @param {string} folder */
function namesIn(folder) {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function cachedNames(folder, depth = CACHE_DEPTH) {
  const names = namesIn(folder);
  if (names.includes("info")) return [];
  return depth === 0 ? names : [...names, ...names.flatMap((name) => cachedNames(join(folder, name), depth - 1))];
}

/**
 * How far the install of pinned `packages` has come, from 0 to 1. It is read from the disk, since the installers have
 * no common way to report it, and another process may be the one that installs.
 * @param {string} prefix
 * @param {{ spec: string }[]} packages
 */
export function installedFraction(prefix, packages) {
  const downloaded = new Set(cachedNames(installerVariables().CONDA_PKGS_DIRS));
  const linked = new Set(namesIn(join(prefix, "conda-meta")));
  const names = packages.map(({ spec }) => spec.replaceAll("=", "-"));
  const shares = names.map((name) => (linked.has(`${name}.json`) ? 1 : downloaded.has(name) ? 0.5 : 0));
  return shares.reduce((/** @type {number} */ sum, share) => sum + share, 0) / names.length;
}

/** A bar on a terminal, and elsewhere a line for each quarter. It uses stderr, since stdout may carry MCP. */
export function createProgressBar() {
  let shownQuarter = 0;
  return {
    /** @param {number} fraction */
    show(fraction) {
      const bar = "#".repeat(Math.round(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
      const line = `  [${bar}] ${Math.floor(fraction * 100)}%`;
      const quarter = Math.floor(fraction * 4);
      if (process.stderr.isTTY) process.stderr.write(`\r${line}`);
      else if (quarter > shownQuarter) console.error(line);
      shownQuarter = Math.max(shownQuarter, quarter);
    },
    close() {
      if (process.stderr.isTTY) process.stderr.write("\n");
    },
  };
}

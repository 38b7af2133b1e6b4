import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { MARKERS } from "../../compute-node/src/install-markers.js";
import { withLock } from "../../compute-node/src/lock.js";
import { CONDA_FORGE, downloadsFolder, findInstaller, installerVariables } from "./installer.js";
import { cacheFolder, environmentsFolder } from "./paths.js";
import { createProgressBar, installedFraction } from "./progress.js";
import { runStep } from "./step.js";

/** @typedef {import("./environment.js").Environment} Environment */

const GB = 1e9;
/** What the second stage takes at its peak, and some room for users' work. */
export const SECOND_STAGE_BYTES = 3 * GB;
/** Large files that nothing reads: a template for building locales, and stanc for another system. */
const UNUSED_FILES = [
  "x86_64-conda-linux-gnu/sysroot/usr/lib64/locale/locale-archive.tmpl",
  ...(process.platform === "linux" ? ["bin/cmdstan/bin/mac-stanc"] : []),
];
const IMPORT_HOOK = "fermiac_pending_imports";

/**
 * Environments share the downloads folder, so one process at a time installs or removes any of them.
 * @param {() => Promise<void>} work
 */
export const withInstallLock = (work) => withLock(join(environmentsFolder, "install.lock"), work);

/** @param {Environment} environment */
const logOf = ({ prefix }) => join(cacheFolder, "logs", `${basename(prefix)}.log`);

/**
 * @param {Environment} environment
 * @param {"create" | "install"} action
 * @param {Environment["packages"]} packages
 */
async function runConda(environment, action, packages) {
  const [installer, env, log] = [await findInstaller(), installerVariables(), logOf(environment)];
  const options = ["--yes", "--prefix", environment.prefix, ...CONDA_FORGE];
  if (environment.isPinned) options.push("--no-deps");
  await runStep(installer, [action, ...options, ...packages.map(({ spec }) => spec)], log, { env });
  // The channel's index stays for the next batch.
  for (const name of existsSync(downloadsFolder) ? readdirSync(downloadsFolder) : []) {
    if (name !== "cache") await rm(join(downloadsFolder, name), { recursive: true, force: true });
  }
}

/**
 * Splits an install so that the disk never holds all the downloads beside all their files. LLVM needs the most room to
 * unpack, so it comes while the environment is small. Python's packages need the least, and need Python.
 * @param {Environment["packages"]} packages Pinned, so that their build strings tell which are Python's.
 */
export function installBatches(packages) {
  const batchOf = (/** @type {string} */ spec) => (/llvm|clang/.test(spec) ? 0 : /=(np\d)?py\w+$/.test(spec) ? 2 : 1);
  return [0, 1, 2]
    .map((batch) => packages.filter(({ spec }) => batchOf(spec) === batch))
    .filter((batch) => batch.length > 0);
}

/** @param {Environment} environment */
async function installWheels(environment) {
  const { prefix, requirements } = environment;
  if (requirements.length === 0) return;
  // With its dependencies, a wheel could replace a conda package: nutpie asks for an older ArviZ than Fermiac needs.
  const options = ["--no-deps", "--no-cache", "--compile-bytecode", "--python", join(prefix, "bin/python")];
  await runStep(join(prefix, "bin/uv"), ["pip", "install", ...options, ...requirements], logOf(environment));
}

/** @param {Environment} environment */
const laterPackages = ({ packages }) => packages.filter(({ isLater }) => isLater);

/** @param {Environment} environment */
function sitePackages({ prefix, packages }) {
  const version = packages.find(({ name }) => name === "python")?.spec.match(/\d+\.\d+/);
  return join(prefix, `lib/python${version}/site-packages`);
}

/**
 * Makes every Python of the environment wait when it imports a module of the second stage.
 * @param {Environment} environment
 */
function addImportHook(environment) {
  const folder = sitePackages(environment);
  mkdirSync(folder, { recursive: true });
  const present = readdirSync(folder);
  const modules = laterPackages(environment)
    .map(({ module }) => module)
    .filter((module) => !present.includes(module));
  writeFileSync(join(folder, `${IMPORT_HOOK}.py`), readFileSync(new URL("./pending_imports.py", import.meta.url)));
  writeFileSync(join(folder, `${IMPORT_HOOK}.pth`), `import ${IMPORT_HOOK} as h; h.add(${JSON.stringify(modules)})\n`);
}

/**
 * Runs `install` under the lock and marks the stage as done, unless another process has done so first.
 * @param {Environment} environment
 * @param {{ marker: string, packages: Environment["packages"], onProgress?: (fraction: number) => void }} stage
 * @param {() => Promise<void>} install
 */
async function runStage({ prefix }, { marker, packages, onProgress }, install) {
  const bar = createProgressBar();
  const timer = setInterval(() => {
    const fraction = 0.95 * installedFraction(prefix, packages);
    bar.show(fraction);
    onProgress?.(fraction);
  }, 1000);
  try {
    await withInstallLock(async () => {
      if (existsSync(join(prefix, marker))) return;
      await install();
      await rm(downloadsFolder, { recursive: true, force: true });
      writeFileSync(join(prefix, marker), "");
    });
    bar.show(1);
  } finally {
    clearInterval(timer);
    bar.close();
  }
}

/** @param {Environment} environment */
export async function installFirstStage(environment) {
  const { label, prefix } = environment;
  const packages = environment.packages.filter(({ isLater }) => !isLater);
  console.error(`Installing ${label} in ${prefix}`);
  await runStage(environment, { marker: MARKERS.usable, packages }, async () => {
    const isResumed = environment.isPinned && existsSync(join(prefix, "conda-meta/history"));
    if (!isResumed) await rm(prefix, { recursive: true, force: true });
    for (const [index, batch] of (environment.isPinned ? installBatches(packages) : [packages]).entries()) {
      await runConda(environment, isResumed || index > 0 ? "install" : "create", batch);
      for (const path of UNUSED_FILES) rmSync(join(prefix, path), { force: true });
    }
    await installWheels(environment);
    if (laterPackages(environment).length > 0) addImportHook(environment);
    else writeFileSync(join(prefix, MARKERS.complete), "");
  });
}

/**
 * Tells waiting imports how the second stage goes: a percentage, or why it failed.
 * @param {Environment} environment
 * @param {number | Error} state
 */
export function reportProgress({ prefix }, state) {
  try {
    const text = state instanceof Error ? state.message : `${Math.floor(state * 100)}%`;
    writeFileSync(join(prefix, MARKERS.progress), text);
  } catch {
    // The disk is full. Imports stop waiting when they find that the file is no longer written.
  }
}

/** @param {Environment} environment */
function requireFreeSpace({ prefix }) {
  const { bavail, bsize } = statfsSync(prefix);
  if (bavail * bsize >= SECOND_STAGE_BYTES) return;
  throw new Error(
    `PyTorch, JAX and the other large libraries need ${SECOND_STAGE_BYTES / GB} GB free in ${dirname(prefix)}, ` +
      `which has ${((bavail * bsize) / GB).toFixed(1)} GB.`,
  );
}

/** @param {Environment} environment */
export async function installSecondStage(environment) {
  const packages = laterPackages(environment);
  /** @param {number} fraction */
  const onProgress = (fraction) => reportProgress(environment, fraction);
  console.error("Installing PyTorch, JAX and the other large libraries");
  try {
    await runStage(environment, { marker: MARKERS.complete, packages, onProgress }, async () => {
      requireFreeSpace(environment);
      await runConda(environment, "install", packages);
    });
  } catch (error) {
    reportProgress(environment, /** @type {Error} */ (error));
    throw error;
  }
  // The module stays, for a Python that has just read this file.
  rmSync(join(sitePackages(environment), `${IMPORT_HOOK}.pth`), { force: true });
}

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { condaPlatform } from "./package-lists.js";
import { cacheFolder } from "./paths.js";

const MICROMAMBA_RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";

/** @param {string} name */
function findOnPath(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** @param {string} url */
async function download(url) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) {
    throw new Error(`Could not download ${url}. Install micromamba, mamba or conda, and run the command again.`);
  }
  return Buffer.from(await response.arrayBuffer());
}

/**
 * @param {string} target
 * @param {string} [release]
 */
export async function downloadMicromamba(target, release = MICROMAMBA_RELEASE) {
  if (!condaPlatform)
    throw new Error(`Fermiac runs on Linux, WSL2 and macOS, not on ${process.platform}-${process.arch}.`);
  console.error("Downloading micromamba…");
  const url = `${release}/micromamba-${condaPlatform}`;
  const [program, checksum] = await Promise.all([download(url), download(`${url}.sha256`)]);
  if (!checksum.toString().startsWith(createHash("sha256").update(program).digest("hex"))) {
    throw new Error(`${url} does not match its published checksum. Run the command again.`);
  }
  writeFileSync(`${target}.part`, program, { mode: 0o755 });
  renameSync(`${target}.part`, target);
}

/** The path of a program that can create conda environments. */
export async function findInstaller() {
  const installed = ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean);
  if (installed) return installed;
  const own = join(cacheFolder, "micromamba");
  mkdirSync(cacheFolder, { recursive: true });
  if (!existsSync(own)) await downloadMicromamba(own);
  return own;
}

export const CONDA_FORGE = ["--override-channels", "--channel", "conda-forge"];

/** Kept only until an install succeeds, so that a second try downloads nothing twice. */
export const downloadsFolder = join(cacheFolder, "downloads");

/** The user's own settings of these come first. */
export const installerVariables = () => ({
  CONDA_PKGS_DIRS: downloadsFolder,
  MAMBA_ROOT_PREFIX: join(cacheFolder, "mamba"),
  ...process.env,
});

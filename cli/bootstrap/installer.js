import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder } from "./places.js";

const MICROMAMBA_RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";

/** @type {Record<string, string>} */
const CONDA_PLATFORMS = {
  "linux-x64": "linux-64",
  "linux-arm64": "linux-aarch64",
  "darwin-x64": "osx-64",
  "darwin-arm64": "osx-arm64",
};

/** @param {string} name */
export function findOnPath(name) {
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
  const platform = CONDA_PLATFORMS[`${process.platform}-${process.arch}`];
  if (!platform) throw new Error(`Fermiac runs on Linux, WSL2 and macOS, not on ${process.platform}-${process.arch}.`);
  console.error("Downloading micromamba…");
  const url = `${release}/micromamba-${platform}`;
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

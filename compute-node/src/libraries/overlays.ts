// Installs packages beside the environment, which is never written to.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { NodeSettings } from "../settings.ts";

/** Common modules whose package has another name. On PyPI their own names are missing or someone else's. */
const PACKAGES: Record<string, string> = {
  attr: "attrs",
  bs4: "beautifulsoup4",
  cv2: "opencv-python-headless",
  dateutil: "python-dateutil",
  docx: "python-docx",
  dotenv: "python-dotenv",
  fitz: "pymupdf",
  jwt: "pyjwt",
  PIL: "pillow",
  pptx: "python-pptx",
  serial: "pyserial",
  skimage: "scikit-image",
  sklearn: "scikit-learn",
  yaml: "pyyaml",
};

export function packageOf(module: string): string {
  const [top = ""] = module.split(".");
  return Object.hasOwn(PACKAGES, top) ? String(PACKAGES[top]) : top;
}

/** Every kernel can read this folder, so an overlay added later reaches those already running. */
export function overlaysFolder({ cacheDir, environment }: NodeSettings): string {
  const folder = join(cacheDir, "overlays", basename(environment));
  mkdirSync(folder, { recursive: true });
  return folder;
}

const homeOf = (settings: NodeSettings, requirements: string[]) =>
  join(overlaysFolder(settings), hash("sha256", requirements.toSorted().join("\n")).slice(0, 16));

/** The overlay for these requirements, if it has been installed. */
export function findOverlay(settings: NodeSettings, requirements: string[]): string | undefined {
  const home = homeOf(settings, requirements);
  const [contents] = existsSync(home) ? readdirSync(home) : [];
  return contents && join(home, contents, "site-packages");
}

async function uvInstall(
  settings: NodeSettings,
  requirements: string[],
  flags: string[],
  packages = requirements,
): Promise<string> {
  const [uv, python] = [join(settings.environment, "bin/uv"), join(settings.environment, "bin/python")];
  const args = ["pip", "install", "--color", "never", "--python", python, ...flags, "--", ...packages];
  try {
    // uv reads settings from its working folder, which must not be one that user code can write.
    return (await promisify(execFile)(uv, args, { cwd: overlaysFolder(settings) })).stderr;
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.replace(/^Using Python.*\n/, "").trim() || String(error);
    const hint = "Check the name and the network. A script is named by its path, or by its name from its own folder.";
    throw new FermiacError("install_failed", `${requirements.join(", ")} cannot be installed:\n${reason}`, hint);
  }
}

/**
 * Installs what the environment lacks of the requirements, and returns the folder to import from. `wheelsOnly` is for
 * names that the operator did not type: building a package runs its code outside the sandbox.
 */
export async function ensureOverlay(
  settings: NodeSettings,
  requirements: string[],
  wheelsOnly = false,
): Promise<string> {
  const installed = findOverlay(settings, requirements);
  if (installed) return installed;
  const flags = wheelsOnly ? ["--only-binary", ":all:"] : [];
  const plan = await uvInstall(settings, requirements, ["--dry-run", ...flags]);
  const planned = (sign: string) =>
    plan
      .split("\n")
      .filter((line) => line.startsWith(` ${sign} `))
      .map((line) => line.slice(3).replace(/ \(from .*/, ""));
  if (planned("-").length > 0) {
    const message = `${requirements.join(", ")} needs other versions of ${planned("-").join(", ")}, which Fermiac's environment has.`;
    throw new FermiacError("install_failed", message, "Ask for a version that works with them, as in name==1.2.");
  }
  const pins = planned("+");
  const contents = join(hash("sha256", pins.join()).slice(0, 16), "site-packages");
  const [home, partial] = [homeOf(settings, requirements), await mkdtemp(join(overlaysFolder(settings), "partial-"))];
  try {
    mkdirSync(join(partial, contents), { recursive: true });
    if (pins.length > 0) {
      console.error(`Installing ${pins.join(", ")}`);
      await uvInstall(
        settings,
        requirements,
        ["--no-deps", "--compile-bytecode", "--target", join(partial, contents), ...flags],
        pins,
      );
    }
    // Another process may have finished first.
    await rename(partial, home).catch((error) => existsSync(home) || Promise.reject(error));
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return findOverlay(settings, requirements) ?? join(home, contents);
}

// The packages that the operator serves, installed beside the environment for every user.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { NodeSettings } from "../settings.ts";
import { installPins, resolvePins, WHEELS_ONLY } from "./uv.ts";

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

/** Names the workspaces' Python and the packages in it: what was resolved for one does not hold for another. */
export const environmentKey = ({ environment, interpreter }: NodeSettings): string =>
  interpreter?.key ?? basename(environment);

/** Every kernel can read this folder, so an overlay added later reaches those already running. */
export function overlaysFolder(settings: NodeSettings): string {
  const folder = join(settings.cacheDir, "overlays", environmentKey(settings));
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

/**
 * Installs what the environment lacks of the requirements, and returns the folder to import from. `wheelsOnly` is for
 * names that the operator did not type: building a package runs its code outside the sandbox.
 */
export async function ensureOverlay(
  settings: NodeSettings,
  requirements: string[],
  { wheelsOnly = false } = {},
): Promise<string> {
  const installed = findOverlay(settings, requirements);
  if (installed) return installed;
  const uv = {
    settings,
    cwd: overlaysFolder(settings),
    flags: wheelsOnly ? WHEELS_ONLY : [],
    wanted: requirements,
    hint: "Check the name and the network. A script is named by its path, or by its name from its own folder.",
  };
  const pins = await resolvePins(uv, requirements);
  const contents = join(hash("sha256", pins.join()).slice(0, 16), "site-packages");
  const [home, partial] = [homeOf(settings, requirements), await mkdtemp(join(overlaysFolder(settings), "partial-"))];
  try {
    mkdirSync(join(partial, contents), { recursive: true });
    if (pins.length > 0) {
      console.error(`Installing ${pins.join(", ")}`);
      await installPins(uv, pins, join(partial, contents));
    }
    // Another process may have finished first.
    await rename(partial, home).catch((error) => existsSync(home) || Promise.reject(error));
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return findOverlay(settings, requirements) ?? join(home, contents);
}

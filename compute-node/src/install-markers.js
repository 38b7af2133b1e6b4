// The files in an environment that say how far its install has come. Plain JavaScript, since the installer writes them.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";

/** The first two are written last in their stage, so an interrupted install is never taken for a whole one. */
export const MARKERS = { usable: ".fermiac-ready", complete: ".fermiac-complete", progress: ".fermiac-progress" };

/** The installer writes its progress every second. */
const SILENT_MS = 60_000;

/**
 * Whether the large libraries are being installed right now.
 * @param {string} prefix
 */
export function isInstallUnderWay(prefix) {
  const written = statSync(join(prefix, MARKERS.progress), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - written < SILENT_MS && !existsSync(join(prefix, MARKERS.complete));
}

import type { NodeSettings } from "../settings.ts";

/** The list replaces Numba's own, so it repeats those that serve files. */
const NUMBA_LOCATORS = [
  "fermiac.kernel.numba_cache.CellLocator",
  "UserProvidedCacheLocator",
  "InTreeCacheLocator",
  "UserWideCacheLocator",
  "ZipCacheLocator",
];

/** The variables for a Python that runs users' code and sees the folders of these scripts. */
export function pythonEnvironment({ sandbox }: NodeSettings, scriptFolders: string[]): Record<string, string> {
  return {
    MPLBACKEND: "module://fermiac.kernel.plot_backend",
    // C code and subprocesses then print as they go.
    PYTHONUNBUFFERED: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    NUMBA_CACHE_LOCATOR_CLASSES: NUMBA_LOCATORS.join(),
    COLUMNS: "160",
    // The sandbox has no /etc/passwd, and libraries ask for a name.
    USER: "fermiac",
    // A script in /tmp puts that folder, read-only, over the sandbox's own.
    ...(sandbox && scriptFolders.includes("/tmp") && { HOME: "/dev/shm", TMPDIR: "/dev/shm" }),
  };
}

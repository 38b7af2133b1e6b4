// Each package that a user has asked for, unpacked and compiled once. No sandbox can see it.
import { existsSync, utimesSync } from "node:fs";
import { cp, link, mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { ComputeNode } from "../service.ts";
import { environmentKey } from "./overlays.ts";
import { installPins, type Uv } from "./uv.ts";

const DOWNLOADS_AT_ONCE = 4;
/** The cache folder's name in place of a user's. It has a `+`, which no user name can have. */
export const SHARED_CACHE = "shared+packages";

/** Where two packages ship the same file, as those of one namespace do, the first keeps it. */
async function linkTree(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  const linking = (await readdir(from, { withFileTypes: true })).map((entry) => {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) return linkTree(source, target);
    return link(source, target).catch((error) => error.code === "EEXIST" || Promise.reject(error));
  });
  await Promise.all(linking);
}

export function createPackageStore({ settings, folders }: ComputeNode) {
  async function fetch(uv: Uv, pin: string): Promise<string> {
    const root = folders.cache(SHARED_CACHE, environmentKey(settings));
    const entry = join(root, encodeURIComponent(pin));
    if (!existsSync(entry)) {
      const partial = await mkdtemp(join(root, "partial-"));
      try {
        await installPins(uv, [pin], partial);
        await rm(join(partial, ".lock"), { force: true });
        // Another user's install may have finished first.
        await rename(partial, entry).catch((error) => existsSync(entry) || Promise.reject(error));
      } finally {
        await rm(partial, { recursive: true, force: true });
      }
    }
    // Eviction spares what was used lately.
    utimesSync(entry, new Date(), new Date());
    return entry;
  }

  return {
    /**
     * Fills a folder with these packages. Users' folders share files by hard links, which is safe because a sandbox
     * mounts its user's folder read-only. With no sandbox, each user gets a copy.
     */
    async assemble(uv: Uv, pins: string[], folder: string): Promise<void> {
      for (const entry of await pLimit(DOWNLOADS_AT_ONCE).map(pins, (pin) => fetch(uv, pin))) {
        if (settings.sandbox) await linkTree(entry, folder);
        else await cp(entry, folder, { recursive: true, force: false, preserveTimestamps: true });
      }
    },
  };
}

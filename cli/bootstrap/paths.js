import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const packageRoot = resolve(fileURLToPath(import.meta.url), "../../..");

/** Environments and toolchains: safe to delete, and shared by every state folder. */
export const cacheFolder = resolve(
  process.env.FERMIAC_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fermiac"),
);

export const defaultStateFolder = resolve(
  process.env.FERMIAC_STATE_DIR || join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "fermiac"),
);

export const environmentsFolder = join(cacheFolder, "environments");

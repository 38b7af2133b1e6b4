// The same bundle that `fermiac deploy` sends to Cloudflare, kept in the cache folder so that a start need not load wrangler.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { utimes } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { cacheFolder, packageRoot } from "../bootstrap/paths.js";

const wranglerConfig = join(packageRoot, "wrangler.toml");
const UNUSED_MS = 7 * 24 * 3600 * 1000;

export const wranglerProgram = (): string =>
  join(dirname(createRequire(import.meta.url).resolve("wrangler/package.json")), "bin/wrangler.js");

export const WRANGLER_ENV = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_WRITE_LOGS: "false",
  // A deploy starts wrangler three times, and compiling it takes much of each start.
  NODE_COMPILE_CACHE: join(cacheFolder, "javascript"),
};

function sourceHash(): string {
  const sources = readdirSync(join(packageRoot, "src"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const hash = createHash("sha256");
  for (const path of [wranglerConfig, join(packageRoot, "package.json"), ...sources.sort()])
    hash.update(readFileSync(path));
  return hash.digest("hex").slice(0, 16);
}

/** wrangler.toml in a form that works from any folder: wrangler writes beside it, and this package may be read-only. */
export async function portableConfiguration() {
  const { rawConfig } = (await import("wrangler")).experimental_readRawConfig({ config: wranglerConfig });
  return { ...rawConfig, main: join(packageRoot, rawConfig.main ?? "") };
}

async function build(folder: string): Promise<void> {
  Object.assign(process.env, WRANGLER_ENV);
  writeFileSync(join(folder, "wrangler.json"), JSON.stringify(await portableConfiguration()));
  const args = [wranglerProgram(), "deploy", "--dry-run", "--outdir", folder];
  await promisify(execFile)(process.execPath, args, { cwd: folder });
  for (const unused of [".wrangler", "index.js.map"]) rmSync(join(folder, unused), { recursive: true, force: true });
  const { unstable_getMiniflareWorkerOptions } = await import("wrangler");
  const { compatibilityDate, compatibilityFlags, durableObjects, r2Buckets, bindings } =
    unstable_getMiniflareWorkerOptions(wranglerConfig).workerOptions;
  writeFileSync(
    join(folder, "options.json"),
    JSON.stringify({ compatibilityDate, compatibilityFlags, durableObjects, r2Buckets, bindings }),
  );
}

/** A running Worker has its bundle in memory, and a build that is wanted again takes seconds to make. */
export function removeUnusedBuilds(buildsFolder: string): void {
  for (const name of readdirSync(buildsFolder)) {
    const path = join(buildsFolder, name);
    const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > UNUSED_MS) rmSync(path, { recursive: true, force: true });
  }
}

/** The folder that holds the bundle, and `options.json`: what wrangler.toml says, as Miniflare takes it. */
export async function ensureWorkerBuild(): Promise<string> {
  const folder = join(cacheFolder, "workers", sourceHash());
  if (existsSync(folder)) {
    // A read-only cache refuses the mark, and nothing is removed from it either.
    await utimes(folder, new Date(), new Date()).catch(() => {});
    return folder;
  }
  mkdirSync(dirname(folder), { recursive: true });
  removeUnusedBuilds(dirname(folder));
  const partial = mkdtempSync(`${folder}-`);
  try {
    await build(partial);
    // Another process may have built the same one meanwhile.
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

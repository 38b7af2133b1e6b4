import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { cacheFolder, packageRoot } from "./paths.js";

/**
 * Brings a clone's node_modules in line with its lock file. An installed package has no lock file.
 * @param {string} node The Node.js that will run them.
 */
export async function ensurePackages(node) {
  const lockFile = join(packageRoot, "package-lock.json");
  if (!existsSync(lockFile)) return;
  const wanted = createHash("sha256").update(readFileSync(lockFile)).digest("hex");
  const marker = join(packageRoot, "node_modules/.fermiac-ready");
  const isCurrent = () => existsSync(marker) && readFileSync(marker, "utf8") === wanted;
  if (isCurrent()) return;

  const { withLock } = await import("../../compute-node/src/lock.js");
  const { runStep } = await import("./step.js");
  await withLock(join(packageRoot, ".wrangler/packages.lock"), async () => {
    if (isCurrent()) return;
    console.error("Installing npm packages…");
    const log = join(cacheFolder, "logs/npm.log");
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    await runStep("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], log, {
      cwd: packageRoot,
      env,
    });
    writeFileSync(marker, wanted);
  });
}

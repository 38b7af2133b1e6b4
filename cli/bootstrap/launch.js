// The bootstrap is plain JavaScript with no dependencies: it runs on Node.js 20, before anything is installed.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { ensureUsable, nodeRuntime } from "./environment.js";
import { ensurePackages } from "./npm-packages.js";
import { packageRoot } from "./paths.js";

const OLDEST_NODE = "24.4";

async function prepareNode() {
  const isRecent = process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0;
  const node = isRecent ? process.execPath : join(await ensureUsable(nodeRuntime()), "bin/node");
  await ensurePackages(node);
  return node;
}

/**
 * The arguments with which Node.js runs one of this package's TypeScript files.
 * @param {string} entry Relative to the package.
 */
export function typeScriptArguments(entry) {
  const loader = new URL("./typescript.js", import.meta.url).href;
  return ["--disable-warning=ExperimentalWarning", "--import", loader, join(packageRoot, entry)];
}

/**
 * Sets up what is missing, then hands this process's arguments, streams and signals to `entry`.
 * @param {string} entry
 */
export async function launch(entry) {
  const node = await prepareNode().catch((error) => {
    console.error(`fermiac: ${error.message}`);
    process.exit(1);
  });
  // The IPC channel carries nothing: its closing tells the child that this process was killed.
  const child = spawn(node, [...typeScriptArguments(entry), ...process.argv.slice(2)], { stdio: [0, 1, 2, "ipc"] });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("exit", (code) => process.exit(code ?? 1));
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";

/**
 * Runs one set-up command. Its output goes to stderr, since stdout may carry MCP.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export async function runStep(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ["ignore", 2, 2], ...options });
  // An installer that outlived this process would race the next attempt.
  const stop = () => child.kill();
  process.once("SIGTERM", stop);
  const [code] = await once(child, "exit").finally(() => process.off("SIGTERM", stop));
  if (code !== 0) {
    throw new Error(`${basename(command)} ${args[0]} failed. Fix the cause shown above and run the command again.`);
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";

const QUOTED_LINES = 8;

/**
 * Runs one set-up command, with its output appended to the file `log`.
 * @param {string} command
 * @param {string[]} args
 * @param {string} log
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export async function runStep(command, args, log, options = {}) {
  mkdirSync(dirname(log), { recursive: true });
  const output = openSync(log, "a");
  const child = spawn(command, args, { stdio: ["ignore", output, output], ...options });
  closeSync(output);
  // An installer that outlived this process would race the next attempt.
  const stop = () => child.kill();
  process.once("SIGTERM", stop);
  const [code] = await once(child, "exit").finally(() => process.off("SIGTERM", stop));
  if (code === 0) return;
  const ending = readFileSync(log, "utf8").trim().split("\n").slice(-QUOTED_LINES);
  throw new Error(
    [
      `${basename(command)} ${args[0]} failed:`,
      ...ending.map((line) => `  ${line}`),
      `Its whole output is in ${log}. Fix the cause and run the command again.`,
    ].join("\n"),
  );
}

import type { Command } from "commander";
import { cacheFolder } from "../bootstrap/places.js";
import {
  addNodeOptions,
  DEFAULT_PORT,
  DEFAULT_UPLOAD_PORT,
  type NodeOptions,
  portNumber,
  urlOption,
} from "../options.ts";

interface DoctorOptions extends NodeOptions {
  host: string;
  port?: number;
  uploadPort?: number;
  url?: string;
  token?: string;
}

const PYTHON_PROBE = "import sys, IPython, numpy, pandas, stanli; print(sys.version.split()[0])";

/** Prints the check's line, and returns whether it passed. */
async function report(name: string, check: () => string | Promise<string>): Promise<boolean> {
  const line = (mark: string, text: string) =>
    console.log(`${mark.padEnd(6)}${name.padEnd(14)}${text.replaceAll("\n", `\n${" ".repeat(20)}`)}`);
  try {
    line("ok", await check());
    return true;
  } catch (error) {
    const { message, hint } = error as Error & { hint?: string };
    line("FAIL", hint ? `${message}\n${hint}` : message);
    process.exitCode = 1;
    return false;
  }
}

async function examine(options: DoctorOptions): Promise<void> {
  const checks = await import("../doctor/checks.ts");
  const { nodeSettings } = await import("../local/node-settings.ts");
  const { findInstance } = await import("../local/state.ts");
  const { host, port = DEFAULT_PORT, stateDir, resultsDir } = options;

  await report("Node.js", () => process.version);
  await report("cache folder", () => checks.checkFolder(cacheFolder, "FERMIAC_CACHE_DIR", checks.roomForCache()));
  const hasState = await report("state folder", () => checks.checkFolder(stateDir, "--state-dir"));
  if (resultsDir) await report("results", () => checks.checkFolder(resultsDir, "--results-dir"));
  if ((await report("environment", checks.checkEnvironment)) && hasState) {
    const settings = async () => ({ ...(await nodeSettings(options)), url: "", token: "" });
    if (await report("sandbox", async () => checks.checkIsolation(await settings()))) {
      const node = await settings();
      await report("Python", () => checks.checkProgram(node, "python", "-c", PYTHON_PROBE));
      await report("Stan", () => checks.checkProgram(node, `${node.environment}/bin/cmdstan/bin/stanc`, "--version"));
      await report("compiler", () => checks.checkProgram(node, "clang++", "--version"));
    }
  }

  if (!options.url) {
    await report("port", () => checks.checkPort(host, port, "--port", stateDir));
    const uploadPort = options.uploadPort ?? (options.port === undefined ? DEFAULT_UPLOAD_PORT : 0);
    if (uploadPort) await report("upload port", () => checks.checkPort(host, uploadPort, "--upload-port", stateDir));
  }
  const { url = findInstance(stateDir)?.url, token } = options;
  if (url && (await report("Worker", () => checks.checkWorker(url))) && token)
    await report("key", () => checks.checkKey(url, token));
}

export function register(program: Command): void {
  addNodeOptions(program.command("doctor").description("check this machine and a server, and name each fix"))
    .option("--host <address>", "as for `start`", "127.0.0.1")
    .option("--port <port>", "as for `start`", portNumber)
    .option("--upload-port <port>", "as for `start`", portNumber)
    .addOption(urlOption("a Worker to check, in place of the local ports"))
    .option("--token <key>", "a user's key to try on it")
    .action((_, options: DoctorOptions) => examine(options));
}

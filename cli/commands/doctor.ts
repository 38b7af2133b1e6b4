import type { Command } from "commander";
import { cacheFolder } from "../bootstrap/paths.js";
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

async function examine(options: DoctorOptions): Promise<void> {
  const checks = await import("../doctor/checks.ts");
  const { report, reportConnector } = await import("../doctor/report.ts");
  const { nodeSettings } = await import("../local/node-settings.ts");
  const { findInstance } = await import("../local/state.ts");
  const { host, port = DEFAULT_PORT, stateDir, resultsDir } = options;

  await report("Node.js", () => process.version);
  await report("cache folder", () => checks.checkFolder(cacheFolder, "FERMIAC_CACHE_DIR", checks.roomForCache()));
  const hasState = await report("state folder", () => checks.checkFolder(stateDir, "--state-dir"));
  if (resultsDir) await report("results", () => checks.checkFolder(resultsDir, "--results-dir"));
  if ((await report("environment", checks.checkEnvironment)) && hasState) {
    const settings = nodeSettings(options).then((found) => ({ ...found, url: "", token: "" }));
    if (await report("sandbox", async () => checks.checkIsolation(await settings))) {
      const node = await settings;
      await report("Python", () => checks.checkProgram(node, "python", "-c", PYTHON_PROBE));
      await report("Stan", () => checks.checkProgram(node, `${node.environment}/bin/cmdstan/bin/stanc`, "--version"));
      await report("compiler", () => checks.checkProgram(node, "clang++", "--version"));
    }
  }

  const instance = findInstance(stateDir);
  if (!options.url && !instance) {
    await report("port", () => checks.checkPort(host, port, "--port"));
    const uploadPort = options.uploadPort ?? (options.port === undefined ? DEFAULT_UPLOAD_PORT : 0);
    if (uploadPort) await report("upload port", () => checks.checkPort(host, uploadPort, "--upload-port"));
  }
  const url = options.url ?? instance?.url;
  if (!url || !(await report("Worker", () => checks.checkWorker(url)))) return;
  await report("nodes", () => checks.checkNodes(url));
  if (!options.url && !options.token) return;
  const { deployedSecrets } = await import("../deploy/record.ts");
  const ownerKey = url === instance?.url ? instance.ownerKey : deployedSecrets(stateDir, url)?.OWNER_KEY;
  await reportConnector(url, options.token ?? ownerKey);
}

export function register(program: Command): void {
  addNodeOptions(program.command("doctor").description("check this machine and a server, and name each fix"))
    .option("--host <address>", "as for `start`", "127.0.0.1")
    .option("--port <port>", "as for `start`", portNumber)
    .option("--upload-port <port>", "as for `start`", portNumber)
    .addOption(urlOption("a Worker to check as a connector would, in place of the local ports"))
    .option("--token <key>", "a user's key to sign in with (default: the owner's, if this state folder has it)")
    .action((_, options: DoctorOptions) => examine(options));
}

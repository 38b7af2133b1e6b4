// Loads a library as a node would, with no server.
import type { Command } from "commander";
import { type Library, loadLibrary, locate } from "../../compute-node/src/libraries/load.ts";
import { checkSandbox } from "../../compute-node/src/sandbox/check.ts";
import { nodeSettings } from "../local/node-settings.ts";
import { addNodeOptions, type NodeOptions } from "../options.ts";

/** The flags of `start` that bear on importing a library. */
const FLAGS = [
  "--state-dir",
  "--datasets-dir",
  "--results-dir",
  "--mount",
  "--allow-network",
  "--no-sandbox",
  "--python",
  "--gpu",
  "--max-tools",
  "--use-fastmcp",
];

export function addLibraryOptions(command: Command): Command {
  for (const option of addNodeOptions(command.createCommand()).options) {
    if (FLAGS.includes(option.long ?? "")) command.addOption(option);
  }
  return command.argument("<library>", "a Python library or script");
}

export async function loadOffline(name: string, options: NodeOptions): Promise<Library> {
  const settings = { ...(await nodeSettings(options)), url: "", token: "" };
  await checkSandbox(settings);
  return loadLibrary(settings, locate(name, settings.workingDir), {
    maxTools: settings.maxTools,
    others: [],
    mayInstall: true,
  });
}

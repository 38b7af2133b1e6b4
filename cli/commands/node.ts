import type { Command } from "commander";
import { nodeSettings } from "../local/node-settings.ts";
import { claimState } from "../local/state.ts";
import { superviseNode } from "../local/supervisor.ts";
import { addNodeOptions, type NodeOptions, urlOption } from "../options.ts";
import { aborted, stopSignal } from "../signals.ts";

export function register(program: Command): void {
  addNodeOptions(program.command("node").description("run a compute node for a deployed Worker"))
    .addOption(urlOption("the Worker").makeOptionMandatory())
    .option("--token <key>", "a node key (default: FERMIAC_NODE_KEY or FERMIAC_TOKEN)")
    .action(async (libraries: string[], options: NodeOptions & { url: string; token?: string }) => {
      const token = options.token ?? (process.env.FERMIAC_NODE_KEY || process.env.FERMIAC_TOKEN);
      if (!token)
        throw new Error(
          "Give a node key with --token or FERMIAC_NODE_KEY. `fermiac key create NAME --node` makes one.",
        );
      const settings = await nodeSettings(options, libraries);
      using claim = new DisposableStack();
      claim.defer(claimState(settings.stateDir));
      const signal = stopSignal();
      const node = superviseNode({ ...settings, url: options.url, token }, "info");
      node.ready.then(
        () => signal.aborted || console.log(`The node is connected to ${options.url}. Ctrl-C stops it.`),
        () => {},
      );
      await Promise.race([node.ended, aborted(signal)]).finally(node.stop);
    });
}

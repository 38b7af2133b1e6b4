import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";

async function setUp({ sandbox }: { sandbox: boolean }): Promise<void> {
  const { checkSandbox } = await import("../../compute-node/src/sandbox/check.ts");
  const { prepareToolchain } = await import("../../compute-node/src/stan/engines/toolchain/toolchain.ts");
  const { nodeSettings } = await import("../local/node-settings.ts");
  const { ensureWorkerBuild } = await import("../local/worker-build.ts");
  const { upkeep } = await import("../bootstrap/upkeep.js");
  await upkeep();
  using state = mkdtempDisposableSync(join(tmpdir(), "fermiac-setup-"));
  const settings = { ...(await nodeSettings({ stateDir: state.path, sandbox })), url: "", token: "" };
  await checkSandbox(settings);
  console.error("Building the Worker and the Stan toolchain…");
  await Promise.all([ensureWorkerBuild(), prepareToolchain(settings)]);
  console.error("Fermiac is set up.");
}

export function register(program: Command): void {
  program
    .command("setup")
    .description("install and build everything now, so that no later command has to")
    .option("--no-sandbox", "for a machine that cannot run the sandbox")
    .action(setUp);
}

import type { Command } from "commander";
import { computeEnvironment, ensureInstalled } from "../bootstrap/environment.js";
import { ensureWorkerBuild } from "../local/worker-build.ts";

export function register(program: Command): void {
  program
    .command("setup")
    .description("install and build everything now, so that no later command has to")
    .action(async () => {
      await ensureInstalled(computeEnvironment());
      await ensureWorkerBuild();
      console.error("Fermiac is set up.");
    });
}

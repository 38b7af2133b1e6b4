import type { Command } from "commander";
import type { LabUsage } from "../../src/protocol/usage.ts";
import { addAdminOptions, askAsAdmin, printTable, printUsage } from "../admin.ts";

export function register(program: Command): void {
  addAdminOptions(program.command("usage").description("show what each user holds and has used, and the nodes' load"))
    .option("--json", "print JSON, with sizes in bytes")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const usage = await askAsAdmin<LabUsage>(command, "/usage");
      if (json) return console.log(JSON.stringify(usage, null, 2));
      printUsage(usage.users);
      if (usage.nodes.length === 0) return;
      console.log();
      printTable([
        ["NODE", "NAME", "STATE", "CORES", "JOBS"],
        ...usage.nodes.map(({ id, name, online, cores, running_jobs }) => [
          id,
          name,
          online ? "online" : "offline",
          cores,
          running_jobs,
        ]),
      ]);
    });
}

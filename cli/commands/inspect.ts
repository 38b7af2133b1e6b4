import type { Command } from "commander";
import type { NodeOptions } from "../options.ts";
import { addLibraryOptions, loadOffline } from "../python/offline.ts";

export function register(program: Command): void {
  addLibraryOptions(program.command("inspect").description("show the tools that a library or script would offer"))
    .option("--json", "print the tools with their schemas")
    .action(async (name: string, options: NodeOptions & { json?: boolean }) => {
      const { tools, leftOut } = await loadOffline(name, options);
      if (options.json) return console.log(JSON.stringify({ tools, left_out: leftOut }, null, 2));
      const width = Math.max(0, ...tools.map((tool) => tool.name.length));
      console.log(`${name} would offer ${tools.length} tools, scored out of 100:`);
      for (const { name, score = "", description } of tools) {
        console.log(`${String(score).padStart(5)}  ${name.padEnd(width)}  ${description.split("\n")[0]}`);
      }
      const reasons = Map.groupBy(Object.keys(leftOut), (member) => leftOut[member]);
      if (reasons.size > 0) console.log("\nLeft out (call_function can still call them):");
      for (const [reason, members] of reasons) console.log(`  ${reason}: ${members.join(", ")}`);
    });
}

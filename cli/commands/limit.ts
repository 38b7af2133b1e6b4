import type { Command } from "commander";
import type { Usage } from "../../src/protocol/usage.ts";
import { addAdminOptions, askAsAdmin, printUsage } from "../admin.ts";
import { size, wholeNumber } from "../options.ts";

type Limit = number | "none" | undefined;

const orNone =
  (read: (text: string) => number) =>
  (text: string): Limit =>
    text === "none" ? text : read(text);
const toJson = (limit: Limit) => (limit === "none" ? null : limit);

export function register(program: Command): void {
  addAdminOptions(program.command("limit <user>").description("show or set one user's limits; `none` lifts one"))
    .option("--storage <size>", "uploads, runs and workspace files together, such as 20GB", orNone(size))
    .option("--memory <size>", "for all their workspaces and fits on a node", orNone(size))
    .option("--cores <n>", "for all their workspaces and fits on a node", orNone(wholeNumber(1)))
    .action(async (user: string, { storage, memory, cores }: Record<string, Limit>, command: Command) => {
      const body = JSON.stringify({
        storage_bytes: toJson(storage),
        memory_bytes: toJson(memory),
        cores: toJson(cores),
      });
      printUsage([await askAsAdmin<Usage>(command, `/limits/${encodeURIComponent(user)}`, { method: "PATCH", body })]);
    });
}

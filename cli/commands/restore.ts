import { existsSync, realpathSync } from "node:fs";
import type { Command } from "commander";
import { ensureFolder } from "../local/node-settings.ts";
import { stateDirOption } from "../options.ts";
import { stopSignal } from "../signals.ts";

export function register(program: Command): void {
  program
    .command("restore <file>")
    .description("unpack a backup into a new or empty state folder")
    .addOption(stateDirOption())
    .action(async (file: string, { stateDir }: { stateDir: string }) => {
      if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
      const { restoreBackup } = await import("../backup/archive.ts");
      await restoreBackup(realpathSync(file), ensureFolder(stateDir), stopSignal());
      console.log(`Restored to ${stateDir}. Start it with: fermiac start --state-dir ${stateDir}`);
    });
}

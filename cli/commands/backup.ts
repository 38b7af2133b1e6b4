import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { formatBytes } from "../../src/protocol/limits.ts";
import { stateDirOption } from "../options.ts";
import { stopSignal } from "../signals.ts";

export function register(program: Command): void {
  program
    .command("backup <file>")
    .description("write all of a local instance to a tar file, while it runs")
    .addOption(stateDirOption())
    .action(async (file: string, { stateDir }: { stateDir: string }) => {
      const { writeBackup } = await import("../backup/archive.ts");
      await writeBackup(resolve(stateDir), resolve(file), stopSignal());
      console.log(
        `Wrote ${file} (${formatBytes(statSync(file).size)}). It holds keys and test rows, so keep it private.`,
      );
    });
}

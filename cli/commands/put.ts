import { accessSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions, workspaceOption } from "../options.ts";
import { progressBar } from "../output.ts";

export function register(program: Command): void {
  addClientOptions(
    program.command("put").description("send a file of up to 5 GB to a workspace; run it again to resume"),
  )
    .argument("<file>")
    .argument("[path]", "where in the workspace; end it in / for a folder (default: the file's name)")
    .addOption(workspaceOption())
    .action(async (file: string, given: string | undefined, options: ClientOptions & { workspace?: string }) => {
      accessSync(file);
      const path = given === undefined || /^\.$|\/$/.test(given) ? `${given ?? "."}/${basename(file)}` : given;
      const { putFile } = await import("../client/files.ts");
      const result = await withClient(options, async (client, signal) => {
        using bar = await progressBar();
        return await putFile(client, file, path, { workspace: options.workspace, onProgress: bar.update, signal });
      });
      console.log(JSON.stringify(result, null, 2));
    });
}

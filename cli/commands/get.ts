import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions, workspaceOption } from "../options.ts";
import { progressBar } from "../output.ts";

export function register(program: Command): void {
  addClientOptions(program.command("get").description("save a file from a workspace; run it again to resume"))
    .argument("<path>", "the file in the workspace")
    .argument("[file]", "the file or folder to save it in", ".")
    .addOption(workspaceOption())
    .action(async (path: string, given: string, options: ClientOptions & { workspace?: string }) => {
      const isFolder = given.endsWith("/") || statSync(given, { throwIfNoEntry: false })?.isDirectory();
      const file = isFolder ? join(given, basename(path)) : given;
      const { getFile } = await import("../client/files.ts");
      const bytes = await withClient(options, async (client, signal) => {
        using bar = await progressBar();
        return await getFile(client, path, file, { workspace: options.workspace, onProgress: bar.update, signal });
      });
      console.log(`Saved ${file} (${bytes.toLocaleString("en")} bytes)`);
    });
}

import { accessSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";
import { progressBar } from "../output.ts";

export function register(program: Command): void {
  addClientOptions(program.command("upload").description("upload a table of up to 5 GB; run it again to resume"))
    .argument("<name>", "the dataset becomes _uploaded/<name>")
    .argument("<file>", "CSV, TSV, .xlsx or Parquet")
    .option("--dataset-md <file>", "notes on the dataset, which may name its response")
    .action(async (name: string, file: string, options: ClientOptions & { datasetMd?: string }) => {
      accessSync(file);
      const datasetMd = options.datasetMd && readFileSync(options.datasetMd, "utf8");
      const { uploadDataset } = await import("../client/upload.ts");
      const result = await withClient(options, async (client, signal) => {
        using bar = await progressBar();
        return await uploadDataset(client, name, file, { datasetMd, onProgress: bar.update, signal });
      });
      console.log(JSON.stringify(result, null, 2));
    });
}

import { accessSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";
import { progressBar } from "../output.ts";

export function register(program: Command): void {
  addClientOptions(program.command("upload").description("upload a table of up to 5 GB; run it again to resume"))
    .argument("<name>", "the dataset becomes _uploaded/<name>")
    .argument("[file]", "CSV, TSV, .xlsx or Parquet; without it, the last file of that name is read again")
    .option("--dataset-md <file>", "notes on the dataset, which may name its response")
    .option("--read <json>", 'how to read the file, such as {"header": 0}')
    .action(
      async (
        name: string,
        file: string | undefined,
        options: ClientOptions & { datasetMd?: string; read?: string },
      ) => {
        if (file !== undefined) accessSync(file);
        else if (!options.read && !options.datasetMd) program.error("error: missing required argument 'file'");
        const datasetMd = options.datasetMd && readFileSync(options.datasetMd, "utf8");
        const read = options.read
          ? (await import("../../src/protocol/read-options.ts")).parseReadOptions(options.read)
          : undefined;
        const { uploadDataset } = await import("../client/upload.ts");
        const result = await withClient(options, async (client, signal) => {
          if (file === undefined)
            return client.call("upload_dataset", { name, read, dataset_md: datasetMd }, { signal });
          using bar = await progressBar();
          return await uploadDataset(client, name, file, { datasetMd, read, onProgress: bar.update, signal });
        });
        console.log(JSON.stringify(result, null, 2));
      },
    );
}

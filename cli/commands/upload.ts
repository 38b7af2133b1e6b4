import { accessSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { CallError } from "../client/client.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions, plainName } from "../options.ts";
import { progressBar } from "../output.ts";

interface Options extends ClientOptions {
  datasetMd?: string;
  read?: string;
}

const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** A refused table's hint names tools. This gives it commands instead. */
function withCommandHint(error: unknown, name: string): unknown {
  if (!(error instanceof CallError && error.result.advice)) return error;
  const { advice, suggested_read } = error.result;
  const again =
    suggested_read &&
    `The file is kept. If that is right, run: fermiac upload ${name} --read ${shellQuoted(JSON.stringify(suggested_read))}`;
  const hint = [advice, again, "To clean it in Python first, send it to the workspace with `fermiac put`."];
  return new CallError({ ...error.result, hint: hint.filter(Boolean).join("\n") });
}

async function parseReadFlag(json: string) {
  const { parseReadOptions } = await import("../../src/protocol/read-options.ts");
  return parseReadOptions(json, "--read");
}

export function register(program: Command): void {
  addClientOptions(program.command("upload").description("upload a table of up to 5 GB; run it again to resume"))
    .argument("<name>", "the dataset becomes _uploaded/<name>", plainName)
    .argument("[file]", "CSV, TSV, .xlsx or Parquet; without it, the last file of that name is read again")
    .option("--dataset-md <file>", "notes on the dataset, which may name its response")
    .option("--read <json>", 'how to read the file, such as {"header": 0}')
    .action(async (name: string, file: string | undefined, options: Options) => {
      if (file !== undefined) accessSync(file);
      else if (!options.read && !options.datasetMd) program.error("error: missing required argument 'file'");
      const datasetMd = options.datasetMd && readFileSync(options.datasetMd, "utf8");
      const read = options.read ? await parseReadFlag(options.read) : undefined;
      const { uploadDataset } = await import("../client/upload.ts");
      const result = await withClient(options, async (client, signal) => {
        if (file === undefined) return client.call("upload_dataset", { name, read, dataset_md: datasetMd }, { signal });
        using bar = await progressBar();
        return await uploadDataset(client, name, file, { datasetMd, read, onProgress: bar.update, signal });
      }).catch((error) => Promise.reject(withCommandHint(error, name)));
      console.log(JSON.stringify(result, null, 2));
    });
}

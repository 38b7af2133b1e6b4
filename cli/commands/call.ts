import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { CallError } from "../client/client.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";
import { progressBar } from "../output.ts";

function parseObject(json: string): Record<string, unknown> {
  try {
    return JSON.parse(json === "-" ? readFileSync(0, "utf8") : json);
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${(error as Error).message}`);
  }
}

function readArgument(assignment: string): [string, string] {
  const [, name, path] = assignment.match(/^(\w+)=(.+)$/) ?? [];
  if (!name || !path) throw new Error(`--file takes NAME=PATH, not ${assignment}.`);
  return [name, readFileSync(path, "utf8")];
}

export function register(program: Command): void {
  addClientOptions(program.command("call").description("call any tool and print its result as JSON"))
    .argument("<tool>")
    .argument("[json]", "the arguments as one JSON object, or - to read it from stdin", "{}")
    .option("--file <name=path>", "an argument whose value is a file's text; repeatable", (one, all: string[] = []) => [
      ...all,
      one,
    ])
    .action(async (tool: string, json: string, options: ClientOptions & { file?: string[] }) => {
      const given = parseObject(json);
      const args = options.file ? { ...given, ...Object.fromEntries(options.file.map(readArgument)) } : given;
      const result = await withClient(options, async (client, signal) => {
        using bar = await progressBar();
        return await client.call(tool, args, { onProgress: bar.update, signal }).catch((error) => {
          if (error instanceof CallError && error.result.status === "error") return error.result;
          throw error;
        });
      });
      console.log(JSON.stringify(result, null, 2));
      if (result.status === "error" || result.status_code === 1) process.exitCode = 1;
    });
}

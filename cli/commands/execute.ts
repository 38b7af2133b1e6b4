import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { LIMITS } from "../../src/protocol/limits.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions, wholeNumber, workspaceOption } from "../options.ts";
import { runAndPrint } from "../python/run-and-print.ts";

interface Options extends ClientOptions {
  file?: string;
  analyzeOnly?: boolean;
  autoImport: boolean;
  reset?: boolean;
  workspace?: string;
  timeout?: number;
}

function readCode(code: string | undefined, { file, reset }: Options): Promise<string> | string {
  if (code !== undefined && file) throw new Error("Give CODE or --file, not both.");
  if (code !== undefined) return code;
  if (file) return readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  if (!process.stdin.isTTY) return text(process.stdin);
  if (reset) return "";
  throw new Error("Give CODE, --file or code on standard input.");
}

export function register(program: Command): void {
  addClientOptions(program.command("execute").description("run Python; exits 1 if the code fails"))
    .argument("[code]", "the code (default: standard input)")
    .option("-f, --file <path>", "read the code from a file")
    .option("--analyze-only", "show the imports that would be added, and run nothing")
    .option("--no-auto-import", "import no alias")
    .option("--reset", "clear the variables first")
    .addOption(workspaceOption())
    .option("--timeout <seconds>", "(default: 300)", wholeNumber(1, LIMITS.runtimeSeconds))
    .action(async (given: string | undefined, options: Options) => {
      const [code, { workspace }] = [await readCode(given, options), options];
      await withClient(options, async (client, signal) => {
        if (options.analyzeOnly) {
          const result = await client.call("analyze_imports", { code, workspace }, { signal });
          console.log(JSON.stringify(result, null, 2));
          if (result.status === "error") process.exitCode = 1;
          return;
        }
        const args = {
          code,
          workspace,
          auto_import: options.autoImport,
          reset_env: options.reset,
          timeout_sec: options.timeout,
        };
        if (!(await runAndPrint(client, args, signal))) process.exitCode = 1;
      });
    });
}

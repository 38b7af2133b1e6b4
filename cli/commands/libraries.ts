import type { Command } from "commander";
import { aliasesResultSchema } from "../../src/protocol/python.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";

export function register(program: Command): void {
  addClientOptions(program.command("libraries").description("list the names that Python imports by itself")).action(
    async (options: ClientOptions) => {
      const result = await withClient(options, (client, signal) =>
        client.call("get_available_libraries", {}, { signal }),
      );
      for (const [alias, { version, import_statement }] of Object.entries(
        aliasesResultSchema.parse(result).libraries,
      )) {
        console.log(`${alias.padEnd(7)}${(version ?? "missing").padEnd(12)}${import_statement}`);
      }
    },
  );
}

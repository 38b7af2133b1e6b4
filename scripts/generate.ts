// Writes the files that are made from the tool table. With --check it only says whether they are current.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clientTypes } from "./client-types.ts";
import { toolReference } from "./tool-reference.ts";

const generated = { "docs/tools.md": toolReference(), "cli/client/tools.ts": await clientTypes() };

for (const [name, text] of Object.entries(generated)) {
  const path = join(import.meta.dirname, "..", name);
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${name} is out of date. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}

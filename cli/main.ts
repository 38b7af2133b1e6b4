import { readdirSync } from "node:fs";
import { Command } from "commander";
import { PRODUCT } from "../src/protocol/product.ts";
import { printFailure } from "./output.ts";

// The bootstrap's channel must not keep a finished command alive. If it closes, the bootstrap was killed.
process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
process.channel?.unref();

const program = new Command("fermiac")
  .description("Python, Python libraries and Stan as one MCP server, on your own hardware")
  .version(PRODUCT.version)
  .showHelpAfterError("(--help lists the options)");

// Loading only the command that was asked for keeps a short one quick.
const files = readdirSync(new URL("./commands", import.meta.url));
const asked = files.filter((file) => file === `${process.argv[2]}.ts`);
for (const file of asked.length > 0 ? asked : files) {
  const command: { register(program: Command): void } = await import(`./commands/${file}`);
  command.register(program);
}

try {
  await program.parseAsync();
} catch (error) {
  printFailure(error);
  process.exit(1);
}

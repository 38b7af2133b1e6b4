import type { Command } from "commander";
import { registerStart } from "../local/start-command.ts";

export function register(program: Command): void {
  registerStart(program.command("start").description("run the Worker and a compute node on this machine"));
  registerStart(program.command("serve").description("`start` over stdio; joins an instance that already runs"), {
    transport: "stdio",
  });
  registerStart(program.command("http").alias("fastmcp").description("`start` on port 8000"), { port: 8000 });
}

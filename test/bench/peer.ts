// Runs another MCP server on loopback, to measure beside Fermiac.
import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { claimPort } from "../../cli/local/ports.ts";

/** `command` gives the command line for a port. Resolves once the server has answered the official client. */
export async function startPeer(bin, command, cwd) {
  const port = await claimPort("127.0.0.1", 0, "");
  const [program, ...args] = command(String(port));
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, FASTMCP_CHECK_FOR_UPDATES: "off" };
  const child = spawn(program, args, { cwd, env, stdio: "ignore", detached: true });
  while (child.exitCode === null) {
    const client = new Client({ name: "bench", version: "1" });
    try {
      await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`)));
    } catch {
      await sleep(20);
      continue;
    }
    return {
      client,
      async call(name, args) {
        const reply = await client.callTool({ name, arguments: args });
        if (reply.isError) throw new Error(`The peer's ${name} failed: ${reply.content[0].text}`);
        return reply;
      },
      async [Symbol.asyncDispose]() {
        await client.close();
        process.kill(-child.pid, "SIGKILL");
      },
    };
  }
  throw new Error(`${program} ended with ${child.exitCode}.`);
}

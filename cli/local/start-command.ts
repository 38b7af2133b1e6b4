// `start`, and the commands that are `start` with other defaults.
import { type Command, Option } from "commander";
import {
  addNodeOptions,
  DEFAULT_PORT,
  DEFAULT_UPLOAD_PORT,
  portNumber,
  tokenFromEnvironment,
  wholeNumber,
} from "../options.ts";
import { aborted, stopSignal } from "../signals.ts";
import { type Instance, type InstanceOptions, startInstance } from "./instance.ts";

type Transport = "streamable-http" | "stdio";

function welcome({ url, ownerKey }: Instance, { token, stateDir }: InstanceOptions): string {
  // A key that the operator chose is not echoed into their logs.
  const headers = { Authorization: `Bearer ${token ? "YOUR_KEY" : ownerKey}` };
  const configuration = JSON.stringify(
    { mcpServers: { fermiac: { type: "http", url: `${url}/mcp`, headers } } },
    null,
    2,
  );
  return `Fermiac is ready.\n\n  MCP URL  ${url}/mcp\n  Home     ${url}/\n  State    ${stateDir}\n\nClient configuration:\n${configuration}\n\nCtrl-C stops it.`;
}

async function serveHttp(options: InstanceOptions, signal: AbortSignal): Promise<void> {
  const instance = await startInstance({ ...options, logLevel: "info" }, signal);
  console.log(welcome(instance, options));
  await Promise.race([instance.ended, aborted(signal)]).finally(instance.stop);
}

export function registerStart(command: Command, defaults: { port?: number; transport?: Transport } = {}): void {
  addNodeOptions(command)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", `the port, or 0 for any free one (default: ${defaults.port ?? DEFAULT_PORT})`, portNumber)
    .option(
      "--upload-port <port>",
      `a second port for uploads, or 0 for no uploads (default: ${DEFAULT_UPLOAD_PORT} unless --port is given)`,
      portNumber,
    )
    .addOption(
      new Option("--transport <kind>")
        .choices(["streamable-http", "stdio"])
        .default(defaults.transport ?? "streamable-http"),
    )
    .option("--call-wait <seconds>", "before a call answers with a job id (default: 45)", wholeNumber(1, 45))
    .option("--token <key>", "the key of the user `owner` (default: FERMIAC_TOKEN, STAN_MCP_TOKEN, or a kept one)")
    .action(async (libraries: string[], flags: InstanceOptions & { transport: Transport }) => {
      const options = { ...flags, libraries, token: flags.token ?? tokenFromEnvironment() };
      if (flags.transport === "stdio") await (await import("./stdio.ts")).serveStdio(options, stopSignal());
      else if (flags.port !== undefined) await serveHttp(options, stopSignal());
      else {
        const uploadPort = flags.uploadPort ?? (defaults.port ? undefined : DEFAULT_UPLOAD_PORT);
        await serveHttp({ ...options, port: defaults.port ?? DEFAULT_PORT, uploadPort }, stopSignal());
      }
      process.exit(0);
    });
}

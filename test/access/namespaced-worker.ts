// Run inside a network namespace: a Worker with no node, and a Unix socket through which the outside can reach it.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { startInstance } from "../../cli/local/instance.ts";

const [stateDir, socketPath] = process.argv.slice(2);
const instance = await startInstance({ stateDir, host: "0.0.0.0", withoutNode: true }, new AbortController().signal);
const port = Number(new URL(instance.url).port);
createServer((socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {})).listen(socketPath, () =>
  console.log(JSON.stringify({ port, adminKey: instance.adminKey })),
);
process.stdin.resume().on("end", () => instance.stop().then(() => process.exit()));

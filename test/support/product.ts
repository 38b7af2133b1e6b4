// Runs the real product, as a user would, for tests and benchmarks.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { computeEnvironment } from "../../cli/bootstrap/environment.js";
import { typeScriptArguments } from "../../cli/bootstrap/launch.js";
import { processTree } from "../../compute-node/src/sandbox/process-tree.ts";

export { LIMIT_ON_CUE } from "./daemon-controls.js";

export const environmentPrefix = computeEnvironment().prefix;
export const fermiacArguments = typeScriptArguments("cli/main.ts");

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), "fermiac-test-"));

/** How long a test waits for anything. It is not a speed to be met, so no test sets a shorter one. */
export const PATIENCE_MS = 200_000;

/** Polls until `check` returns something truthy, and returns that. What it waits for must last until it is seen. */
export async function eventually(check) {
  const started = Date.now();
  for (;;) {
    const value = await check();
    if (value) return value;
    const waitedMs = Date.now() - started;
    if (waitedMs > PATIENCE_MS) throw new Error(`Still not true after ${waitedMs} ms: ${check}`);
    await sleep(Math.min(20 + waitedMs / 20, 250));
  }
}

/** Runs a `fermiac` command to its end. */
export function fermiac(args, { input = "", ...options } = {}) {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [...fermiacArguments, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

/** Starts a long-running `fermiac` command and waits until its output matches `ready`. */
export async function launch(args, ready, options = {}) {
  // With the IPC channel, the command ends if the test process does.
  const child = spawn(process.execPath, [...fermiacArguments, ...args], {
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    ...options,
  });
  const exited = once(child, "exit");
  let output = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
        if (process.env.FERMIAC_LOG) process.stderr.write(text);
        if (ready.test(output)) resolve();
      });
    }
    child.on("close", () => reject(new Error(`fermiac ${args[0]} ended:\n${output}`)));
  });
  /** Every process that the command has started. */
  const processes = () => processTree([child.pid]).map((pid) => ({ pid, command: commandOf(pid) }));
  const daemonPid = () => processes().find(({ command }) => command.includes("compute-node/src/main.ts"))?.pid;
  return {
    child,
    processes,
    daemonPid,
    output: () => output,
    /** Ends each running time limit of `LIMIT_ON_CUE` seconds. */
    endTimeLimits: () => process.kill(daemonPid(), "SIGUSR2"),
    workerdPid: () => processes().find(({ command }) => command.includes("workerd serve"))?.pid,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

/** Runs the environment's Python and returns what it prints. A test that blocked instead would miss its sockets' closing. */
export async function runPython(args, options = {}) {
  return (await promisify(execFile)(join(environmentPrefix, "bin/python"), args, options)).stdout;
}

export function commandOf(pid, file = "cmdline") {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}

/** One user's ways in: the official MCP client, and plain HTTP. */
export function connectAs(url, key, clientOptions = {}) {
  const headers = { authorization: `Bearer ${key}` };
  const newClient = async () => {
    const client = new Client({ name: "test", version: "1" }, clientOptions);
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers } }));
    return client;
  };
  let shared = null;
  const mcp = () => (shared ??= newClient());
  /** The whole MCP result, with `isError` and `content`, once any job has ended. */
  const callRaw = async (name, args = {}, options = {}) => {
    const reply = await (await mcp()).callTool({ name, arguments: args }, { timeout: PATIENCE_MS, ...options });
    const { status, job_id } = reply.structuredContent;
    return status === "running" ? callRaw("wait_job", { job_id }, options) : reply;
  };
  return {
    key,
    mcp,
    newClient,
    callRaw,
    /** The structured result, error or not. */
    call: async (name, args, options) => (await callRaw(name, args, options)).structuredContent,
    fetch: (path, init = {}) => fetch(url + path, { ...init, headers: { ...headers, ...init.headers } }),
  };
}

/** The owner's connection to an instance, and ways to make others. */
export function usersOf({ url, ownerKey, adminKey }) {
  const createKey = async (user, kind = "user") => {
    const body = JSON.stringify({ user, kind });
    return (await (await connectAs(url, adminKey).fetch("/admin/keys", { method: "POST", body })).json()).key;
  };
  const addUser = async (user) => connectAs(url, await createKey(user));
  return { ...connectAs(url, ownerKey), url, adminKey, createKey, addUser };
}

/** `fermiac start` on a free port and a fresh state folder. The result is also the owner's connection. */
export async function startProduct({ args = [], stateDir = temporaryFolder(), port = 0, ...options } = {}) {
  const running = await launch(
    ["start", "--state-dir", stateDir, "--port", String(port), ...args],
    /Fermiac is ready/,
    options,
  );
  const instance = JSON.parse(readFileSync(join(stateDir, "instance.json"), "utf8"));
  return {
    ...running,
    ...usersOf(instance),
    stateDir,
    /** Runs a client command against this instance. */
    cli: (commandArgs, commandOptions) => fermiac([...commandArgs, "--state-dir", stateDir], commandOptions),
    /** Stops everything, and returns a new product on the same port and state folder. */
    async restart(meanwhile = () => {}) {
      await running.stop();
      await meanwhile();
      return startProduct({ ...options, args, stateDir, port: new URL(instance.url).port });
    },
    async stop() {
      await running.stop();
      rmSync(stateDir, { recursive: true, force: true });
    },
  };
}

import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pythonSourceFolder } from "../folders.ts";
import type { NodeSettings } from "../settings.ts";
import { type Access, bubblewrapCommand } from "./bubblewrap.ts";
import { childrenOf, processTree, signalProcess } from "./process-tree.ts";
import type { Guard } from "./watchdog.ts";

const KEPT_OUTPUT_CHARACTERS = 4_000_000;
/** Numerical libraries are tuned through these; nothing else of the node's environment is passed on. */
const INHERITED_VARIABLES = /^(OPENBLAS_|MKL_|OMP_|TZ$)/;

export interface Launch extends Access {
  /** The program and its arguments. The environment's bin folder is first on PATH. */
  command: [string, ...string[]];
  env?: Record<string, string>;
  /** Aborting it kills every process of the sandbox. */
  signal?: AbortSignal;
  guard?: Guard;
}

export interface Exit {
  /** 128 plus the signal's number when a signal ended the program inside bubblewrap. */
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Sandboxed {
  child: ChildProcess;
  /** Never rejects. */
  exited: Promise<Exit>;
  /** Ends the program and everything that it started. */
  kill(): void;
  /** Signals the program alone, as with SIGINT. */
  signalProgram(signal: NodeJS.Signals): void;
  /** Signals the program and everything that it started, as with SIGSTOP and SIGCONT. */
  signalAll(signal: NodeJS.Signals): void;
}

function collect(stream: Readable | null): () => string {
  let text = "";
  stream?.setEncoding("utf8").on("data", (chunk: string) => {
    if (text.length < KEPT_OUTPUT_CHARACTERS) text += chunk;
  });
  return () => text;
}

export type Sandbox = ReturnType<typeof createSandbox>;

export function createSandbox(settings: NodeSettings) {
  const live = new Set<Sandboxed>();
  const temporary = settings.sandbox ? "/tmp" : tmpdir();
  const baseEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name))),
    PATH: `${join(settings.environment, "bin")}:/usr/bin:/bin`,
    HOME: temporary,
    TMPDIR: temporary,
    LANG: "C.UTF-8",
    PYTHONPATH: pythonSourceFolder,
    PYTHONNOUSERSITE: "1",
    CMDSTAN: join(settings.environment, "bin/cmdstan"),
    ...(!settings.warmUp && { FERMIAC_WARM_UP: "0" }),
  };

  /** The whole command line and environment, for a launcher that starts the process elsewhere. */
  function describe(launch: Launch): { command: [string, ...string[]]; env: Record<string, string> } {
    return {
      command: settings.sandbox ? [...bubblewrapCommand(settings, launch), ...launch.command] : launch.command,
      env: { ...baseEnv, ...launch.env },
    };
  }

  function start(launch: Launch, stdio: StdioOptions = "pipe"): Sandboxed {
    const signal = AbortSignal.any([launch.signal, launch.guard?.signal].filter((each) => each !== undefined));
    signal.throwIfAborted();
    const {
      command: [program, ...args],
      env,
    } = describe(launch);
    const child = spawn(program, args, { env, stdio, cwd: launch.cwd ?? tmpdir(), detached: true });
    // A program that ends early closes its input; its exit is what gets reported.
    child.stdin?.on("error", () => {});
    const running = () => (child.pid !== undefined && live.has(sandboxed) ? [child.pid] : []);
    // Between bubblewrap and the program stands the init process of the sandbox.
    const programs = () => (settings.sandbox ? running().flatMap(childrenOf).flatMap(childrenOf) : running());
    const kill = () => {
      // Init is killed by its own id too: early on, it has left the group but is not yet tied to its parent.
      for (const pid of running().flatMap((root) => [...childrenOf(root), -root])) signalProcess(pid, "SIGKILL");
    };
    const guarded = { pid: child.pid ?? 0, kill };
    const exited = new Promise<Exit>((resolve) => {
      child.once("exit", (code, signal) => resolve({ code, signal }));
      child.once("error", () => resolve({ code: 127, signal: null }));
    }).finally(() => {
      if (!settings.sandbox) kill();
      live.delete(sandboxed);
      launch.guard?.processes.delete(guarded);
      signal.removeEventListener("abort", kill);
    });
    const sandboxed: Sandboxed = {
      child,
      exited,
      kill,
      signalProgram: (name) => {
        for (const pid of programs().slice(0, 1)) signalProcess(pid, name);
      },
      signalAll: (name) => {
        for (const pid of processTree(programs())) signalProcess(pid, name);
      },
    };
    live.add(sandboxed);
    if (child.pid !== undefined) launch.guard?.processes.add(guarded);
    signal.addEventListener("abort", kill);
    return sandboxed;
  }

  /** Runs a program to its end. Throws the reason if its signal or guard stopped it. */
  async function run(launch: Launch, input = ""): Promise<Exit & { stdout: string; stderr: string }> {
    const { child, exited } = start(launch);
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    child.stdin?.end(input);
    const [exit] = await Promise.all([exited, new Promise((resolve) => child.once("close", resolve))]);
    launch.guard?.signal.throwIfAborted();
    launch.signal?.throwIfAborted();
    return { ...exit, stdout: stdout(), stderr: stderr() };
  }

  async function killAll(): Promise<void> {
    for (const sandboxed of live) sandboxed.kill();
    await Promise.all([...live].map(({ exited }) => exited));
  }

  return { describe, start, run, killAll };
}

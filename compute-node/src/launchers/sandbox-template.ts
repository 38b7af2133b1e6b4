// A template for sandboxes that run one command. Each sees only a folder of its own and gets its work as input, so
// spares can be started before the work is known.
import { addAbortListener } from "node:events";
import { constants, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Launch, Sandboxed } from "../sandbox/sandbox.ts";
import type { Guard } from "../sandbox/watchdog.ts";
import type { ComputeNode } from "../service.ts";
import { createWarmPool } from "../warm-pool.ts";

/**
 * Spares are replaced one at a time, while the cores are idle, so that starting them does not slow the job that took
 * them.
 */
const REFILL_PAUSE_MS = 30;
const IDLE_MS = 120;

/** What the sandbox finds in `in/`, by name. */
export type Inputs = Record<string, { path: string } | { text: string }>;

export interface Limits {
  signal: AbortSignal;
  guard?: Guard;
}

/** Serves one piece of work. Disposing of it ends the process and removes the folder. */
export interface StartedSandbox extends AsyncDisposable {
  folder: string;
  process: Sandboxed;
}

export interface SandboxTemplate {
  /** Prepares a folder, and describes the sandbox that runs in it: it reads `in/` and writes `out/`. */
  describe(folder: string): Launch;
  start(inputs: Inputs, limits: Limits): Promise<StartedSandbox>;
  /** Starts the spares. */
  warm(): void;
}

export async function linkOrCopy(from: string, to: string): Promise<void> {
  try {
    linkSync(from, to);
  } catch {
    await copyFile(from, to, constants.COPYFILE_FICLONE);
  }
}

export async function placeInputs(folder: string, inputs: Inputs): Promise<void> {
  for (const [name, input] of Object.entries(inputs)) {
    if ("text" in input) writeFileSync(join(folder, "in", name), input.text);
    else await linkOrCopy(input.path, join(folder, "in", name));
  }
}

export function createSandboxTemplate(
  node: ComputeNode,
  launch: Pick<Launch, "command" | "readable" | "env">,
  spareCount = 0,
) {
  const spares = createWarmPool({
    size: spareCount,
    start: spawn,
    isAlive: ({ process: { child } }) => child.exitCode === null && child.signalCode === null,
    stop: (sandbox) => sandbox[Symbol.asyncDispose](),
    async beforeStart() {
      do await sleep(REFILL_PAUSE_MS, undefined, { ref: false });
      while (!node.cores.isQuiet(IDLE_MS));
    },
  });
  if (spareCount > 0) node.onStop(spares.close);

  function describe(folder: string): Launch {
    const [inputs, outputs] = [join(folder, "in"), join(folder, "out")];
    for (const path of [inputs, outputs]) mkdirSync(path, { recursive: true });
    return { ...launch, cwd: folder, readable: [...(launch.readable ?? []), inputs], writable: [outputs] };
  }

  async function spawn(): Promise<StartedSandbox> {
    const scratch = await node.folders.scratch();
    const process = node.sandbox.start(describe(scratch.path));
    const end = async () => {
      process.kill();
      await process.exited;
      await scratch[Symbol.asyncDispose]();
    };
    return { folder: scratch.path, process, [Symbol.asyncDispose]: end };
  }

  async function take(): Promise<StartedSandbox> {
    const spare = await spares.take();
    spares.fill();
    return spare ?? spawn();
  }

  async function start(inputs: Inputs, { signal, guard }: Limits): Promise<StartedSandbox> {
    signal.throwIfAborted();
    await using onFailure = new AsyncDisposableStack();
    const sandbox = onFailure.use(await take());
    await placeInputs(sandbox.folder, inputs);
    const { child, kill, exited } = sandbox.process;
    const guarded = { pid: child.pid ?? 0, kill };
    const listener = addAbortListener(signal, kill);
    if (child.pid !== undefined) guard?.processes.add(guarded);
    void exited.then(() => {
      listener[Symbol.dispose]();
      guard?.processes.delete(guarded);
    });
    onFailure.move();
    return sandbox;
  }

  return { describe, start, warm: spares.fill } satisfies SandboxTemplate;
}

// A kind of sandbox that sees one folder of its own and learns its work from its input, so it can start in advance.
import { addAbortListener } from "node:events";
import { constants, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Launch, Sandboxed } from "../sandbox/sandbox.ts";
import type { Guard } from "../sandbox/watchdog.ts";
import type { ComputeNode } from "../service.ts";

/** Spares are replaced one by one in a lull, to stay out of the way of the job that took them. */
const REFILL_PAUSE_MS = 30;
const LULL_MS = 120;

/** What the sandbox finds in `in/`, by name. */
export type Inputs = Record<string, { path: string } | { text: string }>;

export interface Limits {
  signal: AbortSignal;
  guard?: Guard;
}

/** Serves one piece of work. Disposing of it ends the process and removes the folder. */
export interface Worker extends AsyncDisposable {
  folder: string;
  process: Sandboxed;
}

export interface Recipe {
  /** Prepares a folder, and describes the sandbox that runs in it: it reads `in/` and writes `out/`. */
  describe(folder: string): Launch;
  start(inputs: Inputs, limits: Limits): Promise<Worker>;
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

export function createRecipe(node: ComputeNode, launch: Pick<Launch, "command" | "readable" | "env">, spareCount = 0) {
  const spares: Worker[] = [];
  let refilling = false;
  let stopped = false;
  if (spareCount > 0) {
    node.onStop(async () => {
      stopped = true;
      await Promise.all(spares.splice(0).map((spare) => spare[Symbol.asyncDispose]()));
    });
  }

  function describe(folder: string): Launch {
    const [inputs, outputs] = [join(folder, "in"), join(folder, "out")];
    for (const path of [inputs, outputs]) mkdirSync(path, { recursive: true });
    return { ...launch, cwd: folder, readable: [...(launch.readable ?? []), inputs], writable: [outputs] };
  }

  async function spawn(): Promise<Worker> {
    const scratch = await node.folders.scratch();
    const process = node.sandbox.start(describe(scratch.path));
    const end = async () => {
      process.kill();
      await process.exited;
      await scratch[Symbol.asyncDispose]();
    };
    return { folder: scratch.path, process, [Symbol.asyncDispose]: end };
  }

  async function refill(): Promise<void> {
    while (spares.length < spareCount) {
      await sleep(REFILL_PAUSE_MS, undefined, { ref: false });
      if (stopped) return;
      if (!node.cores.isQuiet(LULL_MS)) continue;
      const spare = await spawn();
      if (stopped) return await spare[Symbol.asyncDispose]();
      spares.push(spare);
    }
  }

  function warm(): void {
    if (refilling) return;
    refilling = true;
    refill()
      .catch((error: unknown) => node.log.warn({ err: error }, "A spare worker did not start"))
      .finally(() => {
        refilling = false;
      });
  }

  async function take(): Promise<Worker> {
    const spare = spares.shift();
    warm();
    if (!spare) return spawn();
    if (spare.process.child.exitCode === null && spare.process.child.signalCode === null) return spare;
    await spare[Symbol.asyncDispose]();
    return take();
  }

  async function start(inputs: Inputs, { signal, guard }: Limits): Promise<Worker> {
    signal.throwIfAborted();
    await using onFailure = new AsyncDisposableStack();
    const worker = onFailure.use(await take());
    await placeInputs(worker.folder, inputs);
    const { child, kill, exited } = worker.process;
    const guarded = { pid: child.pid ?? 0, kill };
    const listener = addAbortListener(signal, kill);
    if (child.pid !== undefined) guard?.processes.add(guarded);
    void exited.then(() => {
      listener[Symbol.dispose]();
      guard?.processes.delete(guarded);
    });
    onFailure.move();
    return worker;
  }

  return { describe, start, warm } satisfies Recipe;
}

// One sandboxed Python process that mounts no files: draws are piped to it, so it can start before its user is known.
import { constants } from "node:fs";
import { type FileHandle, open, rename, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { z } from "zod";
import { errorResultSchema } from "../../../../src/protocol/errors.ts";
import type { Outcome } from "../../../../src/protocol/messages.ts";
import type { ComputeNode } from "../../service.ts";

const CHUNK_BYTES = 1024 * 1024;
/** Matplotlib would otherwise index every font of the machine in each new worker. */
const WORKER_ENV = { OPENBLAS_NUM_THREADS: "1", MPL_IGNORE_SYSTEM_FONTS: "1" };

export interface WorkerCall {
  /** A function under the `fermiac` Python package. It gets the files, then `args` as keywords. */
  name: string;
  args: Record<string, unknown>;
  files: string[];
  /** Where to write each attachment that the function returns. */
  saveAs?: Record<string, string | undefined>;
  /** Answers what the function asks while it runs. It is then given `ask` too. */
  answer?(question: unknown): Promise<unknown>;
  signal?: AbortSignal;
}

const answerSchema = z.union([
  z.object({ error: errorResultSchema }),
  z.object({ defect: z.string() }),
  z.object({ value: z.unknown(), attachments: z.record(z.string(), z.string()) }),
]);

const write = (pipe: Writable, bytes: Uint8Array | string): Promise<void> =>
  new Promise((resolve, reject) => pipe.write(bytes, (error) => (error ? reject(error) : resolve())));

/** One buffer serves the whole file, so the daemon's memory does not grow with the draws. */
async function pump(file: FileHandle, size: number, pipe: Writable): Promise<void> {
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  for (let left = size; left > 0; ) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(left, buffer.length));
    if (bytesRead === 0) throw new Error("A file of draws shrank while it was being read.");
    await write(pipe, buffer.subarray(0, bytesRead));
    left -= bytesRead;
  }
}

async function save(path: string, base64: string): Promise<void> {
  await writeFile(`${path}.part`, base64, "base64");
  await rename(`${path}.part`, path);
}

export type StatisticsWorker = ReturnType<typeof startWorker>;

/** `module` is the Python module that serves the calls. */
export function startWorker(node: Pick<ComputeNode, "sandbox" | "watchdog">, module: string) {
  const guard = node.watchdog.guard();
  const { child, exited, kill } = node.sandbox.start({ command: ["python", "-m", module], env: WORKER_ENV, guard }, [
    "pipe",
    "pipe",
    "ignore",
  ]);
  const { stdin, stdout } = child;
  if (!stdin || !stdout) throw new Error("The statistics worker has no pipes.");
  const answers = createInterface({ input: stdout })[Symbol.asyncIterator]();
  let alive = true;
  const stop = () => {
    alive = false;
    kill();
  };
  void exited.then(() => {
    alive = false;
    guard[Symbol.dispose]();
  });

  const exchange = async ({ name, args, files, answer }: WorkerCall) => {
    await using stack = new AsyncDisposableStack();
    const opened: { file: FileHandle; size: number }[] = [];
    for (const path of files) {
      const file = stack.use(await open(path, constants.O_RDONLY | constants.O_NOFOLLOW));
      opened.push({ file, size: (await file.stat()).size });
    }
    await write(
      stdin,
      `${JSON.stringify({ name, args, mayAsk: answer !== undefined, sizes: opened.map(({ size }) => size) })}\n`,
    );
    for (const { file, size } of opened) await pump(file, size, stdin);
    for (let line = await answers.next(); !line.done; line = await answers.next()) {
      const message = JSON.parse(line.value);
      if (!answer || !("question" in message)) return answerSchema.parse(message);
      await write(stdin, `${JSON.stringify(await answer(message.question))}\n`);
    }
    throw new Error("The statistics worker ended without an answer.");
  };

  /** One call at a time. A call that is cut short ends the worker, since its pipes are then out of step. */
  async function call(request: WorkerCall): Promise<Outcome> {
    request.signal?.throwIfAborted();
    request.signal?.addEventListener("abort", stop);
    const answer = await exchange(request)
      .catch((error: unknown) => {
        stop();
        request.signal?.throwIfAborted();
        guard.signal.throwIfAborted();
        throw error;
      })
      .finally(() => request.signal?.removeEventListener("abort", stop));
    if ("defect" in answer) throw new Error(`The statistics worker failed: ${answer.defect}`);
    if ("error" in answer) return { ok: false, error: answer.error };
    for (const [name, base64] of Object.entries(answer.attachments)) {
      const path = request.saveAs?.[name];
      if (path) await save(path, base64);
    }
    return { ok: true, value: answer.value };
  }

  return { call, stop, alive: () => alive };
}

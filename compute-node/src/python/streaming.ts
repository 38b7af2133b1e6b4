// Sends a call's output as events while it runs.
import { StringDecoder } from "node:string_decoder";
import { formatBytes } from "../../../src/protocol/limits.ts";
import type { Job } from "../service.ts";
import type { Kernel } from "./kernel.ts";

const EVERY_MS = 20;
/** A slow reader cannot hold the code back, so what waits for it in the Worker has to be bounded. */
const STREAMED_BYTES = 4 * 1024 * 1024;
const FIELDS = { stdout: "output", stderr: "error" } as const;

type StreamName = keyof typeof FIELDS;

export function streamOutput(kernel: Kernel, job: Job) {
  const pending = new Map<StreamName, string>();
  let timer: NodeJS.Timeout | undefined;
  let hasImported = false;

  function flush(): void {
    timer = pending.size > 0 ? setTimeout(flush, EVERY_MS) : undefined;
    for (const [name, text] of pending) void job.emit({ name, data: { [FIELDS[name]]: text } });
    pending.clear();
  }

  function queue(name: StreamName, text: string): void {
    if (text) pending.set(name, (pending.get(name) ?? "") + text);
    if (!timer) flush();
  }

  for (const name of ["stdout", "stderr"] as const) {
    const decoder = new StringDecoder();
    let room = STREAMED_BYTES;
    kernel[name].onBytes = (bytes) => {
      if (room < 0) return;
      queue(name, decoder.write(bytes.subarray(0, room)));
      room -= bytes.length;
      if (room < 0) queue(name, `\n[… the stream stops at ${formatBytes(STREAMED_BYTES)}; ${name}_url has more …]\n`);
    };
  }

  return {
    imported(code: string): void {
      if (!hasImported) void job.emit({ name: "import_injection", data: { modified_code: code } });
      hasImported = true;
    },
    [Symbol.dispose](): void {
      kernel.stdout.onBytes = kernel.stderr.onBytes = undefined;
      clearTimeout(timer);
      flush();
      clearTimeout(timer);
    },
  };
}

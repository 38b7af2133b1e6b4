import { createWriteStream } from "node:fs";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** The socket's small chunks are gathered into few writes. */
const WRITE_BYTES = 1024 * 1024;
/**
 * How often garbage is collected. V8 would otherwise let over 60 MB of used chunks pile up, and a minor collection
 * takes under a millisecond.
 */
const COLLECT_EVERY_BYTES = 4 * 1024 * 1024;

let collectGarbage: NodeJS.GCFunction | undefined;

function collectYoungGarbage(): void {
  if (!collectGarbage) {
    setFlagsFromString("--expose-gc");
    collectGarbage = runInNewContext("gc");
  }
  collectGarbage?.({ type: "minor" });
}

/**
 * Appends a stream to a file, in constant memory. `count` is called with each chunk's size before it is written, and
 * may throw.
 */
export function appendStream(body: Readable, path: string, count: (bytes: number) => void): Promise<void> {
  async function* counted() {
    let uncollected = 0;
    for await (const chunk of body) {
      count(chunk.length);
      yield chunk;
      uncollected += chunk.length;
      if (uncollected < COLLECT_EVERY_BYTES) continue;
      uncollected = 0;
      collectYoungGarbage();
    }
  }
  return pipeline(counted(), createWriteStream(path, { flags: "a", highWaterMark: WRITE_BYTES }));
}

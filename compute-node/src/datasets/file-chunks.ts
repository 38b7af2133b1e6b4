// The files here are local and were just written or read, so a plain read costs less than a trip through the thread
// pool. Other work still gets its turn between reads.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";

const CHUNK_BYTES = 512 * 1024;

export function openForReading(path: string) {
  const descriptor = openSync(path, "r");
  return {
    size: fstatSync(descriptor).size,
    /** Gives the number of bytes read. */
    read: (into: NodeJS.ArrayBufferView, position: number): number =>
      readSync(descriptor, into, 0, into.byteLength, position),
    [Symbol.dispose]: () => closeSync(descriptor),
  };
}

/** The first five bytes, as text. They tell a file's format. */
export function startOf(path: string): string {
  const [descriptor, start] = [openSync(path, "r"), Buffer.alloc(5)];
  readSync(descriptor, start);
  closeSync(descriptor);
  return start.toString("latin1");
}

export const isGzipped = (path: string): boolean => startOf(path).startsWith("\x1f\x8b");

/** Each chunk is overwritten by the next. */
export async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  using file = openForReading(path);
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, file.size));
  for (let position = 0; ; ) {
    const length = await setImmediate(file.read(chunk, position));
    if (length === 0) return;
    position += length;
    yield chunk.subarray(0, length);
  }
}

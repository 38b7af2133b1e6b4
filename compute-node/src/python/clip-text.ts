// Shares the room in a result among its texts. One that is too long keeps its beginning and its end.
import { jsonBytes } from "../../../src/protocol/limits.ts";

const MARK = "\n[… cut …]\n";
const LEAST_BYTES = 200;

/** As much of one end of the text as fits in `bytes` of JSON. */
function edge(text: string, bytes: number, take: (length: number) => string): string {
  let length = Math.min(bytes, text.length);
  for (let size = jsonBytes(take(length)); size > bytes; size = jsonBytes(take(length))) {
    length = Math.floor((length * bytes) / size);
  }
  return take(length).toWellFormed();
}

function clip(text: string, bytes: number): string {
  const half = Math.floor((bytes - jsonBytes(MARK)) / 2);
  return (
    edge(text, half, (length) => text.slice(0, length)) +
    MARK +
    edge(text, half, (length) => text.slice(text.length - length))
  );
}

/**
 * Clips texts until all of them fit in `bytes` of JSON, and returns only the clipped ones. Each clipped text leaves
 * `bytesForACut` free for its link and note.
 */
export function clipToFit(texts: Record<string, string>, bytes: number, bytesForACut: number): Record<string, string> {
  const sized = Object.entries(texts).map(([name, text]) => ({ name, text, size: jsonBytes(text) }));
  const clipped: Record<string, string> = {};
  let room = bytes;
  for (const [position, { name, text, size }] of sized.sort((a, b) => a.size - b.size).entries()) {
    const share = Math.max(Math.floor(room / (sized.length - position)), LEAST_BYTES + bytesForACut);
    if (size > share) clipped[name] = clip(text, share - bytesForACut);
    room -= Math.min(size, share);
  }
  return clipped;
}

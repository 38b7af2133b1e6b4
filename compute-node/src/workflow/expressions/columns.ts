// Chosen columns of Stan CSV files. Only their own bytes are parsed, so a few cells of a wide run cost little.
import { open } from "node:fs/promises";

const [NEWLINE, COMMA, HASH] = [10, 44, 35];
const CHUNK_BYTES = 1 << 20;

/** The header and then each draw, in batches. A batch is valid only until the next is asked for. */
async function* linesOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer[]> {
  await using file = await open(path);
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let buffered = 0; ; ) {
    signal.throwIfAborted();
    if (buffered === buffer.length) buffer = Buffer.concat([buffer], 4 * buffered);
    const { bytesRead } = await file.read(buffer, buffered, buffer.length - buffered);
    if (bytesRead === 0) return;
    const filled = buffer.subarray(0, buffered + bytesRead);
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = filled.indexOf(NEWLINE, buffered); end >= 0; start = end + 1, end = filled.indexOf(NEWLINE, start))
      if (end > start && filled[start] !== HASH) lines.push(filled.subarray(start, end));
    yield lines;
    buffered = filled.copy(buffer, 0, start);
  }
}

export async function readHeader(path: string, signal: AbortSignal): Promise<string[]> {
  for await (const [header] of linesOf(path, signal)) if (header) return header.toString().split(",");
  return [];
}

/** Stan writes `inf` and `nan`. */
function numberOf(text: string): number {
  const value = Number(text);
  return Number.isNaN(value) ? Number(text.replace(/inf$/i, "Infinity")) : value;
}

/** Each column's draws, chain after chain. There are at most `mostDraws`. */
export async function readColumns(paths: string[], columns: Set<number>, mostDraws: number, signal: AbortSignal) {
  const wanted = [...columns].sort((a, b) => a - b).map((column) => ({ column, draws: new Float64Array(mostDraws) }));
  let count = 0;
  function readDraw(line: Buffer): void {
    let [at, start] = [0, 0];
    for (const { column, draws } of wanted) {
      while (at < column && start < line.length) if (line[start++] === COMMA) at++;
      let end = start;
      while (end < line.length && line[end] !== COMMA) end++;
      draws[count] = numberOf(line.toString("latin1", start, end));
      start = end;
    }
    count++;
  }
  for (const path of wanted.length > 0 ? paths : []) {
    let isHeader = true;
    for await (const lines of linesOf(path, signal)) {
      for (const line of lines) {
        if (!isHeader) readDraw(line);
        isHeader = false;
      }
    }
  }
  return new Map(wanted.map(({ column, draws }) => [column, draws.subarray(0, count)]));
}

// Splits delimited text into fields. It marks where they lie in the bytes, since making a string of each would take
// most of the time that a large file needs.
import { isAscii } from "node:buffer";
import { KIND, type Kind, type Scanned, scanNumber } from "./cells.ts";
import type { Batch } from "./source.ts";

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const BACKTICK = 96;

/** A class, since V8 inlines its methods into the loop over cells, which it does not do for a new closure per batch. */
class Fields implements Batch {
  readonly lines: number[];
  readonly firsts: number[];
  readonly #bytes: Buffer;
  readonly #spans: Int32Array;
  readonly #isAscii: boolean;
  #latin1: string | undefined;

  constructor(bytes: Buffer, spans: Int32Array, lines: number[], firsts: number[]) {
    this.lines = lines;
    this.firsts = firsts;
    this.#bytes = bytes;
    this.#spans = spans;
    this.#isAscii = isAscii(bytes);
  }

  readonly #slice = (start: number, end: number): string => {
    this.#latin1 ??= this.#bytes.toString("latin1");
    return this.#latin1.slice(start, end);
  };

  cell(index: number): string {
    const start = this.#spans[2 * index] as number;
    const end = this.#spans[2 * index + 1] as number;
    if (start < 0) return this.#bytes.toString("utf8", ~start, end).replaceAll('""', '"');
    return this.#isAscii ? this.#slice(start, end) : this.#bytes.toString("utf8", start, end);
  }

  scan(index: number, into: Scanned): Kind | undefined {
    let start = this.#spans[2 * index] as number;
    const end = this.#spans[2 * index + 1] as number;
    if (start < 0) return undefined;
    while (start < end && this.#bytes[start] === SPACE) start++;
    return start === end ? KIND.empty : scanNumber(this.#bytes, start, end, into, this.#slice);
  }
}

export interface Split {
  batch: Batch;
  /** How many bytes the rows took. */
  used: number;
  nextLine: number;
  /** The line of a quoted field that is not closed properly. The rows stop before it. */
  brokenLine?: number;
}

export interface Text {
  /** UTF-8 that ends in a line end. */
  bytes: Buffer;
  line: number;
  /** Otherwise a quoted field may close in the bytes to come. */
  isLast: boolean;
}

/** Where the next line starts, given a line end. Python on Windows writes CR CR LF. */
function pastLineEnd(bytes: Buffer, at: number): number {
  if (bytes[at] === LF) return at + 1;
  return at + (bytes[at + 1] === LF ? 2 : bytes[at + 1] === CR && bytes[at + 2] === LF ? 3 : 1);
}

/** Where lines end in LF, a CR alone is part of its field. */
function isLineEnd(bytes: Buffer, at: number, endsAtCr: boolean): boolean {
  if (bytes[at] !== CR) return bytes[at] === LF;
  return endsAtCr || at + 1 === bytes.length || pastLineEnd(bytes, at) > at + 1;
}

function endOfField(bytes: Buffer, start: number, delimiter: number, endsAtCr: boolean): number {
  let at = start;
  for (let code = bytes[at] as number; code !== delimiter; code = bytes[++at] as number) {
    if (code <= CR && isLineEnd(bytes, at, endsAtCr)) break;
  }
  return at;
}

export interface Dialect {
  /** A space stands for any run of spaces. */
  delimiter: string;
  /** A CR alone ends a line too, as on old Macs. */
  endsAtCr: boolean;
}

const pastSpaces = (bytes: Buffer, start: number): number => {
  let at = start;
  while (bytes[at] === SPACE) at++;
  return at;
};

/** On the `lenient` lines, a quote that is not closed properly holds nothing together. */
export function createSplitter(dialect: Dialect, lenient: ReadonlySet<number> = new Set()) {
  const [delimiter, endsAtCr] = [dialect.delimiter.charCodeAt(0), dialect.endsAtCr];
  /** The start and end of each field. The start of a field that holds doubled quotes is stored as its complement. */
  let bounds = new Int32Array(0);

  return function split({ bytes, line: firstLine, isLast }: Text): Split {
    if (bounds.length < 2 * bytes.length) bounds = new Int32Array(2 * bytes.length);
    const spans = bounds;
    const lines: number[] = [];
    const firsts = [0];
    let line = firstLine;
    let used = 0;
    let brokenLine: number | undefined;

    rows: for (let count = 0; used < bytes.length; ) {
      let at = delimiter === SPACE ? pastSpaces(bytes, used) : used;
      let wraps = 0;
      // A table pasted from a chat keeps its code fence.
      const isBlank = bytes[at] === BACKTICK && bytes[at + 1] === BACKTICK && bytes[at + 2] === BACKTICK;
      while (!isBlank) {
        const opening = bytes[at] === SPACE ? pastSpaces(bytes, at) : at;
        let start = at;
        let end = -1;
        if (bytes[opening] === QUOTE) {
          let closing = opening + 1;
          let isEscaped = false;
          let isOneField = true;
          const wrapsBefore = wraps;
          for (; closing < bytes.length; closing++) {
            const code = bytes[closing];
            if (code === QUOTE) {
              if (bytes[closing + 1] !== QUOTE) break;
              isEscaped = true;
              closing++;
            } else if (code === delimiter) isOneField = false;
            else if (code === LF || (endsAtCr && code === CR && bytes[closing + 1] !== LF)) wraps++;
          }
          if (closing >= bytes.length && !isLast) break rows;
          const next = delimiter === SPACE ? closing + 1 : pastSpaces(bytes, closing + 1);
          if (bytes[next] === delimiter || isLineEnd(bytes, next, endsAtCr)) {
            start = isEscaped ? ~(opening + 1) : opening + 1;
            end = closing;
            at = next;
          } else if (wraps > 0 || !isOneField) {
            // Text after a closing quote, as in "5" tall, is taken as it stands only if no field can have been swallowed.
            if (!lenient.has(line)) {
              brokenLine = line;
              break rows;
            }
            if (wraps > wrapsBefore) start = opening + 1;
            wraps = wrapsBefore;
          }
        }
        if (end < 0) end = at = endOfField(bytes, at, delimiter, endsAtCr);
        spans[2 * count] = start;
        spans[2 * count++ + 1] = end;
        if (bytes[at] !== delimiter) break;
        at = delimiter === SPACE ? pastSpaces(bytes, at) : at + 1;
      }
      if (isBlank) at = endOfField(bytes, used, LF, endsAtCr);
      lines.push(line);
      firsts.push(count);
      line += 1 + wraps;
      used = pastLineEnd(bytes, at);
    }

    return { batch: new Fields(bytes, spans, lines, firsts), used, nextLine: line, brokenLine };
  };
}

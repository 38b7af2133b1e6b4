// Reads output as a terminal would, so that a progress bar leaves its last state and colours leave nothing.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file reads.
import { StringDecoder } from "node:string_decoder";

/** The cursor can go back up this far. Lines above that, and a line longer than this, are final. */
const OPEN_LINES = 200;
const LONGEST_LINE = 64 * 1024;

const [ESCAPE, RETURN, BACKSPACE] = ["\x1b", "\r", "\b"];
/** A control sequence; a title or link; the choice of a character set; any other escape; a control character. */
const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()].|\x1b[0-~]?|[\r\n\x08]/g;
const UNFINISHED = /\x1b(?:\[[ -?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[()])?$/;

export const hasControls = (bytes: Buffer): boolean =>
  bytes.includes(RETURN) || bytes.includes(ESCAPE) || bytes.includes(BACKSPACE);

export class Terminal {
  readonly #decoder = new StringDecoder();
  #lines = [""];
  #row = 0;
  /** The next text replaces the line. A terminal would overwrite only its start, which garbles a short message. */
  #isAtStart = false;
  /** Carriage returns in this line. A single one at its end is a Windows line ending, and is kept. */
  #returns = 0;
  #unfinished = "";

  /** The lines that can still change. */
  get open(): string {
    return this.#lines.join("\n");
  }

  /** Returns the text that has become final. */
  write(bytes: Buffer): string {
    const whole = this.#unfinished + this.#decoder.write(bytes);
    this.#unfinished = UNFINISHED.exec(whole.slice(-2100))?.[0] ?? "";
    const text = whole.slice(0, whole.length - this.#unfinished.length);
    let from = 0;
    for (const { 0: control, 1: parameter = "", 2: command, index } of text.matchAll(CONTROL)) {
      this.#print(text.slice(from, index));
      this.#applyControl(command ?? control, parameter);
      from = index + control.length;
    }
    this.#print(text.slice(from));
    return this.#takeFinal();
  }

  #print(text: string): void {
    if (!text) return;
    this.#lines[this.#row] = this.#isAtStart ? text : this.#lines[this.#row] + text;
    this.#isAtStart = false;
  }

  #moveBy(rows: number): void {
    this.#row = Math.max(0, Math.min(this.#row + rows, this.#lines.length - 1));
    [this.#isAtStart, this.#returns] = [true, 2];
  }

  #applyControl(command: string, parameter: string): void {
    const count = Number(parameter) || 1;
    if (command === "\n") {
      if (this.#isAtStart && this.#returns === 1) this.#lines[this.#row] += RETURN;
      this.#lines[++this.#row] ??= "";
      [this.#isAtStart, this.#returns] = [true, 0];
    } else if (command === RETURN) {
      [this.#isAtStart, this.#returns] = [true, this.#returns + 1];
    } else if (command === BACKSPACE) {
      this.#lines[this.#row] = this.#lines[this.#row]?.slice(0, -1) ?? "";
    } else if (command === "A" || command === "F") {
      this.#moveBy(-count);
    } else if (command === "B" || command === "E") {
      this.#moveBy(count);
    } else if (command === "G" && count === 1) {
      this.#moveBy(0);
    } else if (command === "K" && (this.#isAtStart || Number(parameter) > 0)) {
      this.#lines[this.#row] = "";
    } else if (command === "J" && !Number(parameter)) {
      this.#lines.length = this.#row + 1;
    }
  }

  #takeFinal(): string {
    const lastLong = this.#lines.findLastIndex((line) => line.length > LONGEST_LINE);
    const isBelowCursor = lastLong >= this.#row;
    const count = isBelowCursor ? this.#lines.length : Math.max(this.#row - OPEN_LINES, lastLong + 1);
    if (count === 0) return "";
    const final = this.#lines.splice(0, count).join("\n");
    if (isBelowCursor) [this.#lines, this.#row] = [[""], 0];
    else this.#row -= count;
    return isBelowCursor ? final : `${final}\n`;
  }
}

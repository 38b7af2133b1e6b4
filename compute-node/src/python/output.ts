// What user code prints. However much it is, the daemon holds only its beginning and its end.
import { execFile } from "node:child_process";
import { closeSync, constants, openSync, readSync, rmSync, writeSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { formatBytes, LIMITS } from "../../../src/protocol/limits.ts";
import { randomHex } from "../../../src/protocol/names.ts";
import { hasControls, Terminal } from "./terminal.ts";

const EDGE_BYTES = LIMITS.resultBytes;
const SPILLED_BYTES = 8 * 1024 * 1024;
/** The largest capacity of a pipe. Reading this much gets everything that has been written so far. */
const PIPE_BYTES = 1024 * 1024;

/** Every pipe reads into this, and is done with it before the next read. */
const readBuffer = Buffer.allocUnsafe(64 * 1024);

/** The output of one stream during one call. Past twice the size of a result it goes to a file in `folder` too. */
export class Capture {
  size = 0;
  #edges: Buffer | undefined;
  #spill: { path: string; descriptor: number; size: number } | undefined;
  /** Set from the first control character on. */
  #terminal: Terminal | undefined;
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  add(bytes: Buffer): void {
    if (!this.#terminal && hasControls(bytes)) {
      this.#terminal = new Terminal();
      // What came before may be the first state of a progress bar.
      if (this.#edges && !this.#spill) {
        const earlier = Buffer.from(this.#edges.subarray(0, this.size));
        this.size = 0;
        this.add(earlier);
      }
    }
    this.#keep(this.#terminal ? Buffer.from(this.#terminal.write(bytes)) : bytes);
  }

  /** Makes the lines that could still be redrawn final. */
  end(): void {
    if (this.#terminal) this.#keep(Buffer.from(this.#terminal.open));
    this.#terminal = undefined;
  }

  /** The end of the output so far. */
  latest(characters: number): string {
    return (this.text + (this.#terminal?.open ?? "")).slice(-characters).toWellFormed();
  }

  #keep(bytes: Buffer): void {
    this.#edges ??= Buffer.allocUnsafe(2 * EDGE_BYTES);
    const edges = this.#edges;
    const fitted = this.size < edges.length ? bytes.copy(edges, this.size) : 0;
    this.size += bytes.length;
    if (fitted === bytes.length) return;
    if (!this.#spill) this.#write(edges);
    this.#write(bytes.subarray(fitted));
    const last = bytes.subarray(Math.max(fitted, bytes.length - EDGE_BYTES));
    edges.copyWithin(EDGE_BYTES, EDGE_BYTES + last.length);
    last.copy(edges, edges.length - last.length);
  }

  #write(bytes: Buffer, room = SPILLED_BYTES - (this.#spill?.size ?? 0)): void {
    if (room <= 0) return;
    try {
      const path = this.#spill?.path ?? join(this.#folder, randomHex(16));
      this.#spill ??= { path, descriptor: openSync(path, "w"), size: 0 };
      this.#spill.size += writeSync(this.#spill.descriptor, bytes.subarray(0, room));
    } catch {
      // On a full disk the edges are still worth returning.
    }
  }

  /** All of it, or if it went to a file, its beginning joined to its end. */
  get text(): string {
    return this.#edges?.toString("utf8", 0, this.size) ?? "";
  }

  /** The file, if there is one, with the end of the output added where the middle was dropped. */
  finishFile(): string | undefined {
    const missing = this.size - (this.#spill?.size ?? this.size);
    if (this.#edges && missing > 0) {
      const gap = missing > EDGE_BYTES ? `\n[… ${formatBytes(missing - EDGE_BYTES)} not kept …]\n` : "";
      this.#write(Buffer.concat([Buffer.from(gap), this.#edges.subarray(-Math.min(missing, EDGE_BYTES))]), Infinity);
    }
    return this.#spill?.path;
  }

  [Symbol.dispose](): void {
    if (!this.#spill) return;
    closeSync(this.#spill.descriptor);
    rmSync(this.#spill.path, { force: true });
    this.#spill = undefined;
  }
}

/** A true pipe: with the sockets that Node.js gives a child, `echo > /dev/stderr` fails. */
export class OutputPipe {
  /** For the child. Close it once the child has it. */
  readonly writeEnd: number;
  onBytes: ((bytes: Buffer) => void) | undefined;
  #capture: Capture;
  readonly #folder: string;
  readonly #readEnd: number;
  readonly #socket: Socket;

  static async openPair(folder: string): Promise<[OutputPipe, OutputPipe]> {
    await promisify(execFile)("mkfifo", ["stdout", "stderr"], { cwd: folder });
    return [new OutputPipe(folder, "stdout"), new OutputPipe(folder, "stderr")];
  }

  constructor(folder: string, name: string) {
    const path = join(folder, name);
    this.#folder = folder;
    this.#capture = new Capture(folder);
    this.#readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writeEnd = openSync(path, constants.O_WRONLY);
    rmSync(path);
    const options: SocketConstructorOpts & { onread: OnReadOpts } = {
      fd: this.#readEnd,
      writable: false,
      onread: { buffer: readBuffer, callback: (length) => this.add(readBuffer.subarray(0, length)) },
    };
    this.#socket = new Socket(options).on("error", () => {});
  }

  add(bytes: Buffer): true {
    this.#capture.add(bytes);
    this.onBytes?.(bytes);
    return true;
  }

  /** Reads what has been written but not yet announced by the event loop. */
  drain(): void {
    try {
      for (let total = 0; total < PIPE_BYTES && !this.#socket.destroyed; ) {
        const length = readSync(this.#readEnd, readBuffer);
        if (length === 0) return;
        total += length;
        this.add(readBuffer.subarray(0, length));
      }
    } catch {
      // It is empty.
    }
  }

  latest(characters: number): string {
    return this.#capture.latest(characters);
  }

  /** The output since it was last taken, which the caller must dispose of. */
  take(): Capture {
    const taken = this.#capture;
    taken.end();
    this.#capture = new Capture(this.#folder);
    return taken;
  }

  close(): void {
    this.#socket.destroy();
    this.#capture[Symbol.dispose]();
  }
}

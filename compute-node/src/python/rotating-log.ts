// A file of JSON lines that stays bounded: when it is full it becomes the old file, in place of the one before.
import { closeSync, existsSync, fstatSync, mkdirSync, openSync, renameSync, writeFileSync, writeSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { parseMessage } from "../../../src/protocol/messages.ts";

const VERSION = 1;
const headerSchema = z.object({ version: z.number() });

export class RotatingLog<Entry> {
  readonly #path: string;
  readonly #schema: z.ZodType<Entry>;
  readonly #fullBytes: number;
  #file: { descriptor: number; size: number } | undefined;

  constructor(path: string, schema: z.ZodType<Entry>, fullBytes: number) {
    [this.#path, this.#schema, this.#fullBytes] = [path, schema, fullBytes];
  }

  /** Whether its oldest entries are gone. */
  get hasDropped(): boolean {
    return existsSync(`${this.#path}.dropped`);
  }

  #open(): { descriptor: number; size: number } {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    const descriptor = openSync(this.#path, "a", 0o600);
    this.#file = { descriptor, size: fstatSync(descriptor).size };
    writeSync(descriptor, `\n${JSON.stringify({ version: VERSION })}`);
    return this.#file;
  }

  append(entry: Entry): void {
    const file = this.#file ?? this.#open();
    // The line break comes first, so that a line which a crash or a full disk cut short spoils no other.
    file.size += writeSync(file.descriptor, `\n${JSON.stringify(entry)}`);
    if (file.size < this.#fullBytes) return;
    this.close();
    if (existsSync(`${this.#path}.old`)) writeFileSync(`${this.#path}.dropped`, "");
    renameSync(this.#path, `${this.#path}.old`);
  }

  /** Oldest first. */
  async *entries(): AsyncGenerator<Entry> {
    await using old = await open(`${this.#path}.old`).catch(() => undefined);
    await using current = await open(this.#path).catch(() => undefined);
    for (const file of [old, current]) {
      for await (const line of file?.readLines({ autoClose: false }) ?? []) {
        const entry = parseMessage(this.#schema, line);
        if (!(entry instanceof Error)) yield entry;
        else checkVersion(line);
      }
    }
  }

  close(): void {
    if (this.#file) closeSync(this.#file.descriptor);
    this.#file = undefined;
  }
}

function checkVersion(line: string): void {
  const header = parseMessage(headerSchema, line);
  if (header instanceof Error || header.version <= VERSION) return;
  throw new FermiacError("version_conflict", "A later Fermiac wrote this workspace's record.", "Upgrade the node.");
}

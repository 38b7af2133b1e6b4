// Files and their parsed tables, kept by content, so that each is fetched and parsed once.
import { createHash, hash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, statSync, utimesSync } from "node:fs";
import { type FileHandle, mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { type DatasetRef, formatOfTable } from "../../../src/protocol/datasets.ts";
import type { ComputeNode } from "../service.ts";
import type { CachedUploads } from "./cached-uploads.ts";
import { chunksOf, isGzipped, startOf } from "./file-chunks.ts";
import type { ReadRequest } from "./reader/read-table.ts";
import { performInChild } from "./reader/run-work.ts";
import type { Rules } from "./reader/source.ts";
import { perform, type Work } from "./reader/work.ts";
import { openTable, TABLE_VERSION, type Table } from "./table.ts";

/** Up to these sizes the work takes milliseconds, far less than starting a process. */
const SMALL = { textBytes: 256 * 1024, cells: 100_000 };
/** The cache folder of shared datasets. No user can have this name. */
const SHARED = ".shared";

type Owner = DatasetRef["owner"];
export type Content = Pick<DatasetRef, "owner" | "sha256">;

async function digestOf(path: string): Promise<string> {
  const digest = createHash("sha256");
  for await (const bytes of chunksOf(path)) digest.update(bytes);
  return digest.digest("hex");
}

/** Changes whenever the file does. Undefined if there is no file. */
export function stampOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : undefined;
}

/** Marks a cache entry as in use, which keeps it from eviction. */
function touch(path: string): boolean {
  if (!existsSync(path)) return false;
  utimesSync(path, new Date(), new Date());
  return true;
}

export function createTableCache(node: ComputeNode, uploads: CachedUploads) {
  const inTurn = pLimit(2);
  const digests = new Map<string, { stamp?: string; sha256: string }>();
  const entry = (owner: Owner, name: string) => join(node.folders.cache(owner ?? SHARED, "tables"), name);
  const fileOf = ({ owner, sha256 }: Content) => entry(owner, sha256);

  /** `write` makes a file, which is then kept under its digest. */
  async function keep(owner: Owner, write: (path: string) => Promise<void>): Promise<Content> {
    await using scratch = await node.folders.scratch();
    const path = join(scratch.path, "file");
    await write(path);
    const content = { owner, sha256: await digestOf(path) };
    await rename(path, fileOf(content));
    return content;
  }

  /**
   * Copies a file into the cache, so that what is parsed and stored is what was hashed, whatever happens to the
   * original.
   */
  const copy = (owner: Owner, from: string | FileHandle) =>
    keep(owner, (path) => {
      const options = { start: 0, autoClose: typeof from === "string" };
      return pipeline(
        typeof from === "string" ? createReadStream(from, options) : from.createReadStream(options),
        createWriteStream(path),
      );
    });

  /** Like `copy`, for a file of the datasets folder. Its digest is remembered until the file changes. */
  async function snapshot(owner: Owner, path: string): Promise<Content> {
    const [stamp, known] = [stampOf(path), digests.get(path)];
    const sha256 = known && known.stamp === stamp ? known.sha256 : await digestOf(path);
    const content = touch(fileOf({ owner, sha256 })) ? { owner, sha256 } : await copy(owner, path);
    digests.set(path, { stamp, sha256: content.sha256 });
    return content;
  }

  const download = (owner: Owner, key: string, signal?: AbortSignal) =>
    keep(owner, (path) => node.hub.getFile(key, path, signal));

  async function fetched(ref: DatasetRef, signal?: AbortSignal): Promise<string> {
    if (!touch(fileOf(ref)) && (await download(ref.owner, ref.key, signal)).sha256 !== ref.sha256) {
      throw new Error(`The object ${ref.key} does not have its recorded digest.`);
    }
    return fileOf(ref);
  }

  /** The entry appears whole or not at all. */
  async function build(
    target: string,
    isSmall: boolean,
    workFor: (output: string) => Promise<Work>,
    signal?: AbortSignal,
  ) {
    async function attempt(): Promise<void> {
      if (touch(target)) return;
      await using scratch = await node.folders.scratch();
      const output = join(scratch.path, "output");
      const work = await workFor(output);
      await (isSmall ? perform(work) : performInChild(node, work, signal));
      await rename(output, target).catch((error) => (existsSync(target) ? undefined : Promise.reject(error)));
    }
    await (isSmall ? attempt() : inTurn(attempt));
  }

  /** With a `ref`, the file is fetched if this node lacks it. */
  async function table(
    content: Content | DatasetRef,
    { rules, like }: Pick<ReadRequest, "rules" | "like">,
    signal?: AbortSignal,
  ): Promise<Table> {
    if ("key" in content) uploads.note(content);
    const variant = `-${hash("sha256", JSON.stringify([rules, like])).slice(0, 16)}`;
    const target = entry(content.owner, `${content.sha256}${variant}.v${TABLE_VERSION}`);
    if (!touch(target)) {
      const path = "key" in content ? await fetched(content, signal) : fileOf(content);
      const format = formatOfTable(startOf(path));
      const workFor = (folder: string) =>
        mkdir(folder).then((): Work => ({ action: "read", path, format, folder, rules, like }));
      await build(
        target,
        format === "csv" && !isGzipped(path) && statSync(path).size <= SMALL.textBytes,
        workFor,
        signal,
      );
    }
    return openTable(target);
  }

  /**
   * The path of the table as a file of this format. If it arrived in that format, the original is used, with every type
   * as it was saved.
   */
  async function fileAs(
    action: "parquet" | "csv",
    ref: DatasetRef,
    rules: Rules,
    signal?: AbortSignal,
  ): Promise<string> {
    const { format, folder, rows, names } = await table(ref, { rules }, signal);
    const isAltered =
      [rules.drop_rows, rules.missing, rules.text].some((list) => list?.length) ||
      [rules.last_row, rules.first_column, rules.last_column].some(Boolean);
    if (format === action && !isAltered) return fetched(ref, signal);
    const target = `${folder}.${action}`;
    await build(target, rows * names.length <= SMALL.cells, async (path) => ({ action, folder, path }), signal);
    return target;
  }

  return { fileOf, copy, snapshot, download, table, fileAs };
}

export type TableCache = ReturnType<typeof createTableCache>;

// Files in and out of a Python workspace. Either way, a transfer that broke off goes on where it stopped.
import { hash } from "node:crypto";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import { rename, stat } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream/promises";
import pRetry from "p-retry";
import type { Result } from "../../src/protocol/replies.ts";
import { FILE_PART_BYTES, normalisePath } from "../../src/protocol/workspace-files.ts";
import { CallError, type CallOptions, type FermiacClient, isTransient } from "./client.ts";

const CHUNK_BYTES = 1024 * 1024;

export interface FileOptions extends CallOptions {
  /** By default, `default`. */
  workspace?: string;
}

function routeOf(path: string, { workspace = "default" }: FileOptions): string {
  const names = normalisePath(path).split("/");
  return `/v1/workspaces/${encodeURIComponent(workspace)}/files/${names.map(encodeURIComponent).join("/")}`;
}

const withRetries = <Value>(work: () => Promise<Value>, { signal }: FileOptions): Promise<Value> =>
  pRetry(work, { signal, retries: 4, shouldRetry: ({ error }) => isTransient(error) });

async function* withProgress(chunks: AsyncIterable<Buffer>, from: number, size: number, { onProgress }: FileOptions) {
  let done = from;
  for await (const chunk of chunks) {
    done += chunk.length;
    onProgress?.({ stage: "transferring", fraction: done / size });
    yield chunk;
  }
}

/** The file's size, and an upload id that changes whenever the file is written to. */
async function versionOf(file: string): Promise<{ size: number; upload: string }> {
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error(`${file} is not a regular file.`);
  return { size: stats.size, upload: `${stats.ino}-${stats.mtimeMs}-${stats.ctimeMs}` };
}

/** Sends the local `file` to `path` in the workspace. */
export async function putFile(
  client: FermiacClient,
  file: string,
  path: string,
  options: FileOptions = {},
): Promise<Result> {
  const route = routeOf(path, options);
  const { size, upload } = await versionOf(file);

  async function* partOf(start: number, length: number) {
    let last: Buffer | undefined;
    for await (const chunk of createReadStream(file, { start, end: start + length - 1, highWaterMark: CHUNK_BYTES })) {
      if (last) yield last;
      last = chunk;
    }
    // The last chunk is held back until now, so that a mix of two versions never becomes a whole file.
    if ((await versionOf(file)).upload !== upload) throw new Error(`${file} changed while it was being sent.`);
    if (last) yield last;
  }

  async function sendPart(offset: number, length: number): Promise<Result> {
    const query = new URLSearchParams({ upload, offset: String(offset), size: String(size) });
    const body = length > 0 ? withProgress(partOf(offset, length), offset, size, options) : undefined;
    const headers = { "content-length": String(length) };
    try {
      return await client.resultOf(
        await client.request(`${route}?${query}`, { method: "PUT", headers, body, signal: options.signal }),
      );
    } catch (error) {
      if (error instanceof CallError && error.code === "offset_conflict") return error.result;
      throw error;
    }
  }

  let notes: Result = {};
  let answer: Result = { received: 0 };
  // An empty part asks how much has arrived, and gets any refusal before the file is on its way.
  let hasAsked = false;
  while (answer.status !== "ok") {
    const offset = Number(answer.received);
    answer = await withRetries(() => {
      const length = hasAsked ? Math.min(FILE_PART_BYTES, size - offset) : 0;
      hasAsked = false;
      return sendPart(offset, length);
    }, options);
    hasAsked = true;
    if (answer.workspace_created) notes = { workspace_created: true, workspace_note: answer.workspace_note };
  }
  return { ...answer, ...notes };
}

/** Saves `path` of the workspace as the local `file`, which appears only once it is whole. Returns its size. */
export function getFile(client: FermiacClient, path: string, file: string, options: FileOptions = {}): Promise<number> {
  const route = routeOf(path, options);
  const get = (headers: Record<string, string>): Promise<IncomingMessage> =>
    client.request(route, { headers, signal: options.signal });

  return withRetries(async () => {
    const probe = await client.request(route, { method: "HEAD", signal: options.signal });
    // The answer to HEAD has no body, so the cause of a refusal takes a GET.
    if (probe.resume().statusCode !== 200) await client.resultOf(await get({}));
    const [etag, size] = [String(probe.headers.etag), Number(probe.headers["content-length"])];
    const partial = `${file}.${hash("sha256", etag).slice(0, 8)}.part`;
    // The last byte is always fetched, which shows that the file is still the same.
    const start = Math.max(0, Math.min(statSync(partial, { throwIfNoEntry: false })?.size ?? 0, size - 1));
    const response = await get(start > 0 ? { range: `bytes=${start}-`, "if-range": etag } : {});
    if (Number(response.statusCode) > 206) await client.resultOf(response);
    if (response.headers.etag !== etag) {
      response.destroy();
      throw new CallError({ code: "file_conflict", message: `${path} is being written.`, hint: "Ask again later." });
    }
    const target = createWriteStream(partial, { flags: start > 0 ? "r+" : "w", start, highWaterMark: 4 * CHUNK_BYTES });
    await pipeline(withProgress(response, start, size, options), target);
    await rename(partial, file);
    return size;
  }, options);
}

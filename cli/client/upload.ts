import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import pLimit from "p-limit";
import pRetry from "p-retry";
import type { TransferState } from "../../src/protocol/datasets.ts";
import type { ReadOptions } from "../../src/protocol/read-options.ts";
import type { Result } from "../../src/protocol/replies.ts";
import { type CallOptions, type FermiacClient, isTransient } from "./client.ts";

const PARTS_AT_ONCE = 3;

export interface UploadOptions extends CallOptions {
  /** The text of dataset.md. */
  datasetMd?: string;
  /** How to read the file, such as the `suggested_read` of a refusal. */
  read?: ReadOptions;
}

async function digestOf(path: string, size: number, { onProgress, signal }: CallOptions): Promise<string> {
  const digest = createHash("sha256");
  const stream = createReadStream(path, { highWaterMark: 1024 * 1024, signal });
  for await (const bytes of stream) {
    digest.update(bytes);
    onProgress?.({ stage: "checking", message: "Checking the file", fraction: stream.bytesRead / size });
  }
  return digest.digest("hex");
}

/**
 * Uploads a table in parts as `_uploaded/<name>`. Called again with the same file, it sends only the parts that have
 * not arrived. With no node online, the result's status is `pending`.
 */
export async function uploadDataset(
  client: FermiacClient,
  name: string,
  path: string,
  options: UploadOptions = {},
): Promise<Result> {
  const { datasetMd, read, onProgress, signal } = options;
  const post = <Answer>(route: string, body: object) =>
    client.json<Answer>(route, { method: "POST", body: JSON.stringify(body), signal });
  await using file = await open(path);
  const stats = await file.stat();
  if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
  const { size } = stats;
  // Without a digest this only asks, so that a refusal does not wait for a large file to be read.
  await post("/uploads", { name, size });
  const { upload_id, part_bytes, received } = await post<TransferState>("/uploads", {
    name,
    size,
    sha256: await digestOf(path, size, options),
  });

  const parts = Array.from({ length: Math.ceil(size / part_bytes) }, (_, at) => at + 1);
  let sent = received.length;
  const report = () =>
    onProgress?.({
      stage: "uploading",
      message: `Uploading: ${sent} of ${parts.length} parts`,
      fraction: sent / parts.length,
    });
  const inTurn = pLimit(PARTS_AT_ONCE);

  async function sendPart(part: number): Promise<void> {
    const position = (part - 1) * part_bytes;
    const { buffer: body } = await file.read({ buffer: Buffer.alloc(Math.min(part_bytes, size - position)), position });
    await pRetry(() => client.json(`/uploads/${upload_id}/${part}`, { method: "PUT", body, signal }), {
      signal,
      retries: 6,
      shouldRetry: ({ error }) => isTransient(error),
    });
    sent++;
    report();
  }

  report();
  await inTurn
    .map(
      parts.filter((part) => !received.includes(part)),
      sendPart,
    )
    .finally(inTurn.clearQueue);
  onProgress?.({ stage: "reading", message: "Reading the table", fraction: 1 });
  const result = await post<Result>(`/uploads/${upload_id}`, { dataset_md: datasetMd, read });
  return result.status === "running" ? client.call("wait_job", { job_id: result.job_id }, options) : result;
}

// Reads a multipart upload as it arrives. `formData()` would hold the whole body, which a Worker has no room for.
import { Buffer } from "node:buffer";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Busboy, type BusboyInstance } from "@fastify/busboy";
import { NOTES_BYTES } from "../protocol/datasets.ts";
import { FermiacError } from "../protocol/errors.ts";
import { byteLength, formatBytes, LIMITS } from "../protocol/limits.ts";
import { storeStream, uploadTooLarge } from "../storage/store-stream.ts";

const READ_BYTES = 256 * 1024;
/** A form with more is already refused, and the rest are skipped. */
const MOST_PARTS = 10;
const MOST_BODY_BYTES = LIMITS.requestUploadBytes + 2 * NOTES_BYTES;

export interface UploadForm {
  notes: string;
  fileName: string;
}

const badForm = (
  message: string,
  hint = "Send multipart/form-data with a part train and, if you wish, dataset_md: curl -F train=@train.csv.",
) => new FermiacError("invalid_upload", message, hint);

/** In large pieces: left to itself, the runtime hands over 4 KB at a time. */
async function* chunksOf({ body }: Request): AsyncGenerator<Buffer> {
  const reader = body?.getReader({ mode: "byob" });
  try {
    for (let size = 0; reader; ) {
      const { value, done } = await reader.readAtLeast(READ_BYTES, new Uint8Array(READ_BYTES));
      if (value?.length) yield Buffer.from(value.buffer, value.byteOffset, value.length);
      size += value?.length ?? 0;
      if (size > MOST_BODY_BYTES) throw uploadTooLarge();
      if (done) return;
    }
  } finally {
    reader?.releaseLock();
  }
}

export function checkDeclaredSize(request: Request): void {
  if (Number(request.headers.get("content-length")) > MOST_BODY_BYTES) throw uploadTooLarge();
}

/** Many clients read no answer until they have sent everything, and would see only a broken connection. */
export async function discardBody(request: Request): Promise<void> {
  try {
    for await (const _ of chunksOf(request));
  } catch {
    // The refusal that follows matters more than why the rest did not arrive.
  }
}

function parserFor(request: Request): BusboyInstance {
  try {
    const type = request.headers.get("content-type") ?? "";
    if (/^multipart\//i.test(type))
      return new Busboy({ headers: { "content-type": type }, isPartAFile: () => true, limits: { parts: MOST_PARTS } });
  } catch {
    // It has no boundary.
  }
  throw badForm("The request is not a multipart form.");
}

async function readNotes(stream: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of stream) if (bytes.length <= NOTES_BYTES) bytes = Buffer.concat([bytes, chunk]);
  return new TextDecoder().decode(bytes);
}

function refusalOf(name: string, earlier: string[]): FermiacError | undefined {
  if (name === "test" || name === "shadow") {
    return badForm(
      `A ${name} part is never accepted: held-out rows stay on the compute node.`,
      "Send only train, and have the operator place the test file in the datasets folder.",
    );
  }
  if (name !== "train" && name !== "dataset_md")
    return badForm(`The form has an unknown part ${JSON.stringify(String(name).slice(0, 60))}.`);
  return earlier.includes(name) ? badForm(`The form has two ${name} parts.`) : undefined;
}

/** Streams the `train` part to `key`. On any fault nothing is left there. */
export async function receiveForm(request: Request, bucket: R2Bucket, key: string): Promise<UploadForm> {
  const parser = parserFor(request);
  const form = { notes: "", fileName: "" };
  const parts: { name: string; stream: Readable; read: Promise<unknown> }[] = [];
  const parsed = Promise.withResolvers<void>();
  const breakOff = (error: unknown) =>
    parsed.reject(
      error instanceof FermiacError
        ? error
        : badForm("The upload broke off or is malformed, so nothing was stored.", "Send it again."),
    );
  let refusal: FermiacError | undefined;

  async function take(name: string, stream: Readable, fileName = ""): Promise<void> {
    refusal ??= refusalOf(
      name,
      parts.map((part) => part.name),
    );
    if (refusal) return void stream.resume();
    if (name === "dataset_md") return void Object.assign(form, { notes: await readNotes(stream) });
    form.fileName = fileName;
    await storeStream(bucket, key, stream);
  }

  parser.on("finish", parsed.resolve).on("error", breakOff);
  parser.on("file", (name, stream, fileName) => {
    const read = take(name, stream.on("error", breakOff), fileName);
    read.catch(parsed.reject);
    parts.push({ name, stream, read });
  });
  pipeline(chunksOf(request), parser).catch(breakOff);
  try {
    await parsed.promise;
    await Promise.all(parts.map(({ read }) => read));
    if (refusal) throw refusal;
    if (!parts.some(({ name }) => name === "train")) throw badForm("The form has no train part.");
    if (byteLength(form.notes) > NOTES_BYTES)
      throw new FermiacError(
        "too_large",
        `dataset_md is over the limit of ${formatBytes(NOTES_BYTES)}.`,
        "Shorten it.",
      );
    return form;
  } catch (error) {
    for (const { stream } of parts) stream.destroy();
    await Promise.allSettled(parts.map(({ read }) => read));
    await bucket.delete(key);
    throw error;
  }
}

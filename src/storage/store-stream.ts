import { FermiacError } from "../protocol/errors.ts";
import { formatBytes, LIMITS } from "../protocol/limits.ts";

/** R2 wants equal parts of at least this size. */
const PART_BYTES = 5 * 1024 * 1024;
const FIRST_BUFFER_BYTES = 256 * 1024;

export const uploadTooLarge = (): FermiacError =>
  new FermiacError(
    "too_large",
    `The upload is over the limit of ${formatBytes(LIMITS.requestUploadBytes)}.`,
    `\`fermiac upload NAME FILE\` takes up to ${formatBytes(LIMITS.resumableUploadBytes)}.`,
  );

/** Stores a stream of unknown length while holding two parts of it: one that fills, and one on its way. A failure leaves nothing. */
export async function storeStream(bucket: R2Bucket, key: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let multipart: R2MultipartUpload | undefined;
  const parts: Promise<R2UploadedPart>[] = [];
  let filling = new Uint8Array(FIRST_BUFFER_BYTES);
  let spare: typeof filling | undefined;
  let filled = 0;

  async function sendPart(): Promise<void> {
    multipart ??= await bucket.createMultipartUpload(key);
    await parts.at(-1);
    const part = multipart.uploadPart(parts.length + 1, filling.subarray(0, filled));
    // It is awaited later, and must not count as unhandled meanwhile.
    part.catch(() => {});
    parts.push(part);
    [filling, spare, filled] = [spare ?? new Uint8Array(PART_BYTES), filling, 0];
  }

  function growToPart(): void {
    const larger = new Uint8Array(PART_BYTES);
    larger.set(filling);
    filling = larger;
  }

  try {
    for await (const chunk of chunks) {
      if (parts.length * PART_BYTES + filled + chunk.length > LIMITS.requestUploadBytes) throw uploadTooLarge();
      for (let taken = 0; taken < chunk.length; ) {
        if (filled === PART_BYTES) await sendPart();
        else if (filled === filling.length) growToPart();
        const piece = chunk.subarray(taken, taken + filling.length - filled);
        filling.set(piece, filled);
        filled += piece.length;
        taken += piece.length;
      }
    }
    if (!multipart) return void (await bucket.put(key, filling.subarray(0, filled)));
    await sendPart();
    await multipart.complete(await Promise.all(parts));
  } catch (error) {
    await Promise.allSettled(parts);
    await multipart?.abort();
    throw error;
  }
}

// Uploads in parts. A file is known by its digest, so sending it again goes on where it stopped.
import { z } from "zod";
import type { HubServices } from "../../hub/services.ts";
import {
  partsOf,
  removeTransfer,
  savePart,
  saveTransfer,
  type Transfer,
  transfersOf,
} from "../../hub/tables/uploads.ts";
import { requireStorage } from "../../hub/user-limits.ts";
import { digestSchema, newUploadKey, type TransferState } from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { formatBytes, LIMITS } from "../../protocol/limits.ts";
import { nameSchema, randomHex } from "../../protocol/names.ts";
import { readOptionsSchema } from "../../protocol/read-options.ts";
import { type Call, defineOperation, type Operation, ok } from "../tool.ts";
import { checkUpload, notesSchema, submitUpload } from "./uploading.ts";

const PART_BYTES = 16 * 1024 * 1024;
/** R2 drops unfinished parts after seven days. */
const LIFETIME_MS = 6 * 24 * 3600 * 1000;
const MOST_UNFINISHED = 10;

const partCount = ({ size }: Transfer): number => Math.ceil(size / PART_BYTES);
const multipartOf = ({ bucket }: HubServices, { key, multipart }: Transfer) =>
  bucket.resumeMultipartUpload(key, multipart);

function findTransfer({ hub, user }: Call, id: string): Transfer {
  const transfer = transfersOf(hub.sql, user).find((each) => each.id === id);
  if (transfer) return transfer;
  throw new FermiacError(
    "unknown_upload",
    "You have no such upload under way.",
    "It has finished or expired. Start it again.",
  );
}

async function dropStale({ hub, user }: Call): Promise<void> {
  const isStale = ({ started_at }: Transfer, rank: number) =>
    rank >= MOST_UNFINISHED || Date.now() - started_at > LIFETIME_MS;
  for (const transfer of transfersOf(hub.sql, user).filter(isStale)) {
    removeTransfer(hub.sql, transfer.id);
    // R2 may have dropped it already.
    await multipartOf(hub, transfer)
      .abort()
      .catch(() => {});
  }
}

const beginTransfer = defineOperation({
  name: "begin_transfer",
  input: z.strictObject({ name: nameSchema, size: z.int().nonnegative(), sha256: digestSchema.optional() }),
  async run({ name, size, sha256 }, call) {
    const { hub, user } = call;
    checkUpload(call, name);
    if (size === 0)
      throw new FermiacError("invalid_table", "The file is empty.", "Send a header row and at least one row of data.");
    if (size > LIMITS.resumableUploadBytes) {
      throw new FermiacError(
        "too_large",
        `The file is over the limit of ${formatBytes(LIMITS.resumableUploadBytes)}.`,
        "Send fewer rows or columns, or Parquet.",
      );
    }
    await requireStorage(hub, user, size);
    if (sha256 === undefined) return ok({});
    await dropStale(call);
    let transfer = transfersOf(hub.sql, user).find(
      (each) => each.name === name && each.sha256 === sha256 && each.size === size,
    );
    if (!transfer) {
      const { key, uploadId } = await hub.bucket.createMultipartUpload(newUploadKey(user));
      transfer = {
        id: randomHex(24),
        owner: user,
        name,
        sha256,
        size,
        key,
        multipart: uploadId,
        started_at: Date.now(),
      };
      saveTransfer(hub.sql, transfer);
    }
    const received = partsOf(hub.sql, transfer.id).map(({ partNumber }) => partNumber);
    return ok({ upload_id: transfer.id, part_bytes: PART_BYTES, received } satisfies TransferState);
  },
});

const locatePart = defineOperation({
  name: "locate_part",
  input: z.object({ id: z.string(), part: z.int().positive(), bytes: z.number() }),
  run({ id, part, bytes }, call) {
    const transfer = findTransfer(call, id);
    const due = Math.min(PART_BYTES, transfer.size - (part - 1) * PART_BYTES);
    if (due > 0 && bytes === due) return ok({ key: transfer.key, multipart: transfer.multipart });
    const message =
      due > 0
        ? `Part ${part} must have a Content-Length of ${due}.`
        : `The file has only ${partCount(transfer)} parts.`;
    throw new FermiacError("invalid_upload", message, "Cut the file into parts of part_bytes, numbered from 1.");
  },
});

const recordPart = defineOperation({
  name: "record_part",
  input: z.object({ id: z.string(), partNumber: z.int(), etag: z.string() }),
  run({ id, ...part }, call) {
    savePart(call.hub.sql, findTransfer(call, id).id, part);
    return ok({ part: part.partNumber });
  },
});

const finishTransfer = defineOperation({
  name: "finish_transfer",
  input: z.object({
    id: z.string(),
    body: z.strictObject({ dataset_md: notesSchema.optional(), read: readOptionsSchema.optional() }),
  }),
  async run({ id, body }, call) {
    const { hub } = call;
    const transfer = findTransfer(call, id);
    const { name, key, sha256 } = transfer;
    const parts = partsOf(hub.sql, id);
    if (parts.length < partCount(transfer)) {
      throw new FermiacError(
        "invalid_upload",
        `Only ${parts.length} of ${partCount(transfer)} parts have arrived.`,
        "Send the rest first.",
      );
    }
    // A retry may follow a completion whose answer was lost.
    if (!(await hub.bucket.head(key))) await multipartOf(hub, transfer).complete(parts);
    // Found again, so that of two calls at once only one submits the file.
    removeTransfer(hub.sql, findTransfer(call, id).id);
    return submitUpload(call, { name, notes: body.dataset_md, read: body.read }, key, { sha256 });
  },
});

export const transferOperations: Operation[] = [beginTransfer, locatePart, recordPart, finishTransfer];

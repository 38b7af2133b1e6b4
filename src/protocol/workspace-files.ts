// Files in and out of a workspace. Their bytes pass through a relay of the Hub, and are never stored on the way.
import { z } from "zod";
import { FermiacError } from "./errors.ts";
import { byteLength, cutText, formatBytes, LIMITS } from "./limits.ts";
import { nameSchema } from "./names.ts";
import { defineTask } from "./tasks.ts";

/** Under the 100 MB that Cloudflare takes in one request. */
export const FILE_PART_BYTES = 64 * 1024 * 1024;

/** Where a kernel leaves figures for the node. It is emptied before every call. */
const OUTBOX = ".fermiac";

export const invalidPath = (path: string, why: string): FermiacError =>
  new FermiacError(
    "invalid_path",
    `The path ${JSON.stringify(cutText(path, 200))} ${why}.`,
    "Give a path within the workspace's folder, such as data/raw.csv.",
  );

export const fileTooLarge = (): FermiacError =>
  new FermiacError(
    "too_large",
    `The file is over the limit of ${formatBytes(LIMITS.resumableUploadBytes)}.`,
    "Compress it or split it, or ask the operator to --mount its folder.",
  );

/** A path relative to the workspace, in its one spelling. The workspace's own folder is "". */
export function normalisePath(given: string): string {
  const relative = given.replace(/^\/fermiac-workspace(\/|$)/, "");
  const names = relative.split("/").filter((name) => name !== "" && name !== ".");
  if (/^\/./.test(relative) || names.includes("..")) throw invalidPath(given, "leaves the workspace");
  if (/\p{Cc}/u.test(given) || !given.isWellFormed()) throw invalidPath(given, "has a character that no name may have");
  if (byteLength(relative) > 1024 || names.some((name) => byteLength(name) > 255))
    throw invalidPath(given, "is too long: the limits are 255 bytes for a name and 1,024 in all");
  if (names[0] === OUTBOX) throw invalidPath(given, `is in ${OUTBOX}, which Fermiac keeps for itself`);
  return names.join("/");
}

const byteCount = z.int().nonnegative();
const place = { workspace: nameSchema, path: z.string() };

const fileEntrySchema = z.object({ path: z.string(), bytes: byteCount, modified_at: z.string() });
export type FileEntry = z.infer<typeof fileEntrySchema>;

export const listFilesTask = defineTask({
  kind: "list_files",
  /** Only files whose path has the text `contains`, in any case, are listed and counted. */
  args: z.object({ ...place, offset: byteCount, contains: z.string() }),
  result: z.object({
    files: z.array(fileEntrySchema),
    total_files: byteCount,
    total_bytes: byteCount,
    /** False if the folder has more entries than are looked at. */
    isWhole: z.boolean(),
  }),
  durable: false,
});

export const statFileTask = defineTask({
  kind: "stat_file",
  args: z.object(place),
  result: z.object({ bytes: byteCount, etag: z.string() }),
  durable: false,
});

export const fileRangeSchema = z.object({ ...place, offset: byteCount, length: byteCount, etag: z.string() });

/** A job that moves bytes sends this event, with its `relay`, once it has found nothing to refuse. */
export const RELAY_READY = "relay_ready";

export const readFileTask = defineTask({
  kind: "read_file",
  args: fileRangeSchema.extend({ relay: z.string() }),
  result: z.object({}),
  durable: false,
});

export const filePartSchema = z.object({
  ...place,
  /** The bytes in this request, if the sender knows. */
  length: byteCount.optional(),
  /** Set for a file that comes in parts: the sender's name for this transfer, the part's place, and the file's size. */
  resume: z.object({ upload: z.string().min(1).max(400), offset: byteCount, size: byteCount }).optional(),
});
export type FilePart = z.infer<typeof filePartSchema>;

export const writeFileTask = defineTask({
  kind: "write_file",
  args: filePartSchema.extend({ relay: z.string() }),
  result: z.object({ received: byteCount, isWhole: z.boolean() }),
  durable: false,
});

export const deleteFileTask = defineTask({
  kind: "delete_file",
  args: z.object(place),
  result: z.object({ status: z.literal("ok"), deleted: z.string() }),
  durable: false,
});

export const transferBroken = (): FermiacError =>
  new FermiacError("transfer_broken", "The transfer broke off, and no file was changed.", "Send it again.");

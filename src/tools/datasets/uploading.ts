// What every way of uploading shares: a file in R2 becomes a dataset only once a node has read it.
import { z } from "zod";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import {
  findUpload,
  forgetRetired,
  holdingsAt,
  type Place,
  retiredKeys,
  retireFile,
  saveUpload,
} from "../../hub/tables/datasets.ts";
import { runsUseDatasetKey } from "../../hub/tables/runs.ts";
import { isLinkSpent, restoreLink, spendLink } from "../../hub/tables/uploads.ts";
import { logDefect } from "../../log.ts";
import {
  csvKeyOf,
  type Expected,
  NOTES_BYTES,
  type ReadUpload,
  readUploadTask,
  UPLOADED,
  type UploadResult,
} from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { byteLength, formatBytes } from "../../protocol/limits.ts";
import { errorReply, type Reply } from "../../protocol/replies.ts";
import type { Call } from "../tool.ts";

export const UPLOAD_LINK_SECONDS = 3600;

export const notesSchema = z
  .string()
  .refine((text) => byteLength(text) <= NOTES_BYTES, `over the limit of ${formatBytes(NOTES_BYTES)}`);

const memoSchema = z.object({ dataset: z.string(), key: z.string(), link: z.string().optional() });

export function requireUploadOrigin({ hub, origin }: Call): string {
  const uploadOrigin = hub.uploadOrigin(origin);
  if (uploadOrigin) return uploadOrigin;
  throw new FermiacError(
    "uploads_off",
    "Uploads are disabled on this server.",
    "The operator started it with --upload-port 0, and can place files in the datasets folder.",
  );
}

const stagedConflict = (name: string) =>
  new FermiacError(
    "staged_conflict",
    `${name} is staged with held-out rows, so it cannot be replaced.`,
    "Upload under another name, or ask the operator to remove its test file.",
  );

const isStaged = ({ sql }: HubServices, place: Place): boolean => holdingsAt(sql, place).some(({ test }) => test);

function requireUnspent({ sql }: HubServices, link: string | undefined): void {
  if (link === undefined || !isLinkSpent(sql, link)) return;
  throw new FermiacError(
    "link_used",
    "This upload link has been used.",
    "Ask for a new one with get_upload_instructions.",
  );
}

/** Refuses before any bytes are stored. */
export function checkUpload(call: Call, name: string | undefined, link?: string): void {
  requireUploadOrigin(call);
  requireUnspent(call.hub, link);
  const place = { owner: call.user, name: UPLOADED + name };
  if (name !== undefined && findUpload(call.hub.sql, place)?.ref && isStaged(call.hub, place))
    throw stagedConflict(place.name);
}

/** Deletes the replaced and deleted files that no run needs. A job still running may yet make such a run. */
export async function releaseFiles({ sql, bucket, jobs }: HubServices, user: string): Promise<void> {
  if (jobs.list(user, 0).some(({ durable, kind }) => durable && kind !== readUploadTask.kind)) return;
  for (const key of retiredKeys(sql, user).filter((retired) => !runsUseDatasetKey(sql, user, retired))) {
    await bucket.delete([key, csvKeyOf(key)]);
    forgetRetired(sql, user, key);
  }
}

/** Waits for the transaction that is open to commit. */
export const releaseFilesSoon = (hub: HubServices, user: string): void =>
  void Promise.resolve()
    .then(() => releaseFiles(hub, user))
    .catch(logDefect);

/** The upload's result, or why it may not replace what is there. Either way its file is accounted for. */
export function commitUpload(hub: HubServices, read: ReadUpload, sentAt: number): UploadResult | FermiacError {
  const { ref, profile } = read;
  const old = findUpload(hub.sql, ref);
  const staged = read.staged || isStaged(hub, ref);
  if (old?.ref?.key !== ref.key) {
    releaseFilesSoon(hub, ref.owner ?? "");
    // Even after a delete: other columns or another dataset.md could turn the held-out labels into features.
    const isLocked = staged && old && (old.ref || old.version !== ref.version);
    const isLate = old && old.sentAt > sentAt;
    if (isLocked || isLate) retireFile(hub.sql, ref);
    if (isLocked) return stagedConflict(ref.name);
    if (isLate)
      return new FermiacError(
        "upload_conflict",
        `${ref.name} was replaced or deleted after this file was sent.`,
        "Upload it again if you want this one.",
      );
    saveUpload(hub.sql, read, sentAt);
  }
  return {
    status: "ok",
    tier: staged ? "staged" : "uploaded",
    dataset: ref.name,
    n_train: profile.rows,
    train_columns: profile.columns.map(({ name }) => name),
    sha256: ref.sha256,
    response_cols: profile.responses,
    ...(profile.remarks.length > 0 && { remarks: profile.remarks }),
    ...warningsOf(profile),
  };
}

function warningsOf({ columns }: ReadUpload["profile"]): { warnings?: string[] } {
  const warnings = columns.flatMap(({ name, warning }) => (warning ? [`${name}: ${warning}`] : []));
  return warnings.length > 0 ? { warnings: warnings.slice(0, 20) } : {};
}

export interface StoredFile {
  name: string;
  key: string;
  notes: string;
  expected: Expected;
  /** The id of the link that it came through. */
  link?: string;
}

/** Takes charge of the object at `key`, whatever the outcome. */
export async function submitUpload(call: Call, { link, ...args }: StoredFile): Promise<Reply> {
  const { hub, user, origin } = call;
  const memo: z.infer<typeof memoSchema> = { dataset: UPLOADED + args.name, key: args.key, link };
  let jobId: string;
  try {
    checkUpload(call, args.name, link);
    jobId = hub.jobs.submit({ user, origin, tool: "upload_dataset" }, readUploadTask, args, {
      memo,
      waitForNode: true,
      onAccept() {
        if (link) spendLink(hub.sql, link, Date.now() - 1000 * UPLOAD_LINK_SECONDS);
      },
    });
  } catch (error) {
    await hub.bucket.delete(args.key);
    throw error;
  }
  if (hub.nodes.online().length > 0) return call.follow(jobId);
  const message =
    "The file is stored. It replaces nothing until a compute node is online and has read it; wait_job gives the result.";
  return { result: { status: "pending", dataset: memo.dataset, job_id: jobId, message } };
}

export const readUploadEnd = onJobEnd(readUploadTask, (outcome, { user, memo, createdAt }, hub) => {
  const { key, link } = memoSchema.parse(memo);
  const result = outcome.ok ? commitUpload(hub, outcome.value, createdAt) : FermiacError.from(outcome.error);
  if (!(result instanceof FermiacError)) return { result };
  retireFile(hub.sql, { owner: user, key });
  releaseFilesSoon(hub, user);
  // A refused file leaves the link good for the corrected one.
  if (link) restoreLink(hub.sql, link);
  return errorReply(result.toResult());
});

// What every way of uploading shares: a file in R2 becomes a dataset only once a node has read it.
import { z } from "zod";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import {
  findUpload,
  forgetRetired,
  loadProfile,
  nodeFoldersOf,
  type Place,
  retiredKeys,
  retireFile,
  saveUpload,
} from "../../hub/tables/datasets.ts";
import { unfinishedJobs } from "../../hub/tables/jobs.ts";
import { anyRunUsesDatasetKey } from "../../hub/tables/runs.ts";
import { hasEverShared } from "../../hub/tables/shares.ts";
import {
  forgetRefusedFile,
  isLinkSpent,
  refusedFilesOf,
  restoreLink,
  saveRefusedFile,
  spendLink,
} from "../../hub/tables/uploads.ts";
import { hasStorageLimit, measureStorage, requireStorage } from "../../hub/user-limits.ts";
import { logDefect } from "../../log.ts";
import {
  csvKeyOf,
  type Expected,
  NOTES_BYTES,
  type ReadUpload,
  readUploadTask,
  UPLOAD_NAME_PREFIX,
  type UploadResult,
} from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { byteLength, formatBytes } from "../../protocol/limits.ts";
import type { ReadOptions } from "../../protocol/read-options.ts";
import { errorReply, type Reply } from "../../protocol/replies.ts";
import type { Call } from "../tool.ts";
import { describeUpload, explainRefusal } from "./upload-results.ts";

export const UPLOAD_LINK_SECONDS = 3600;
/** How long, and how many of, a user's refused files wait to be read in another way. */
const REFUSED = { ms: 24 * 3600 * 1000, files: 10 };

export const notesSchema = z
  .string()
  .refine((text) => byteLength(text) <= NOTES_BYTES, `over the limit of ${formatBytes(NOTES_BYTES)}`);

/** What came with a file, and still holds when it is read again. */
type Sent = { notes: string; areNotesKept?: boolean; expected: Expected };

/** `attempt` is the upload page's own name for one press of its button. */
type Memo = { dataset: string; key: string; sent?: Sent; link?: string; attempt?: string };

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

const isStaged = ({ sql }: HubServices, place: Place): boolean => nodeFoldersOf(sql, place).some(({ test }) => test);

function requireUnspent({ sql }: HubServices, link: string | undefined): void {
  if (link === undefined || !isLinkSpent(sql, link)) return;
  throw new FermiacError(
    "link_used",
    "This upload link has been used.",
    "Ask for a new one with get_upload_instructions.",
  );
}

/** Throws if uploads are off, the link is used, or the name is staged. Call it before any bytes are stored. */
export function checkUpload(call: Call, name: string | undefined, link?: string): void {
  requireUploadOrigin(call);
  requireUnspent(call.hub, link);
  const place = { owner: call.user, name: UPLOAD_NAME_PREFIX + name };
  if (name !== undefined && findUpload(call.hub.sql, place)?.ref && isStaged(call.hub, place))
    throw stagedConflict(place.name);
}

/** The file may have been counted, and would leave the user's workspaces no room until they were next measured. */
async function deleteFile(hub: HubServices, user: string, key: string): Promise<void> {
  await hub.bucket.delete([key, csvKeyOf(key)]);
  if (hasStorageLimit(hub, user)) await measureStorage(hub, user);
}

/** Deletes the replaced, deleted and refused files that nothing needs. A job still running may yet make a run that does. */
export async function releaseFiles(hub: HubServices, user: string): Promise<void> {
  const { sql, jobs } = hub;
  for (const [rank, { name, refused_at }] of refusedFilesOf(sql, user).entries())
    if (rank >= REFUSED.files || Date.now() - refused_at > REFUSED.ms) forgetRefusedFile(sql, user, name);
  const fits = unfinishedJobs(sql).filter(({ durable, kind }) => durable && kind !== readUploadTask.kind);
  if (fits.some((job) => job.user === user || hasEverShared(sql, user, job.user))) return;
  const isNeeded = (key: string) =>
    anyRunUsesDatasetKey(sql, key) ||
    refusedFilesOf(sql, user).some((file) => file.key === key) ||
    jobs.list(user, 0).some(({ memo }) => memo.key === key);
  for (const key of retiredKeys(sql, user)) {
    if (isNeeded(key) || !retiredKeys(sql, user).includes(key)) continue;
    await deleteFile(hub, user, key);
    forgetRetired(sql, user, key);
  }
}

/** Runs `releaseFiles` once the open transaction has committed. */
export const releaseFilesSoon = (hub: HubServices, user: string): void =>
  void Promise.resolve()
    .then(() => releaseFiles(hub, user))
    .catch(logDefect);

/** A file that was read again may be the current upload's own. */
function retireUnlessCurrent({ sql }: HubServices, place: Place, key: string): void {
  if (findUpload(sql, place)?.ref?.key !== key) retireFile(sql, { ...place, key });
}

/**
 * Stores an upload that has been read, and returns its result. If it may not replace what is there, this returns the
 * error and retires its file.
 */
export function commitUpload(hub: HubServices, read: ReadUpload, sentAt: number): UploadResult | FermiacError {
  const { ref } = read;
  const owner = ref.owner ?? "";
  const old = findUpload(hub.sql, ref);
  const staged = read.staged || isStaged(hub, ref);
  const isRepeat = old?.ref?.key === ref.key && old.version === ref.version && old.ref.read;
  if (isRepeat) return describeUpload(read, staged);
  releaseFilesSoon(hub, owner);
  // Even after a delete: other columns or another dataset.md could turn the held-out labels into features.
  const isLocked = staged && old && (old.ref || old.version !== ref.version);
  const isLate = old && old.sentAt > sentAt;
  const unsealsLabels = !old && read.unsealsLabels;
  if (isLocked || isLate || unsealsLabels) retireUnlessCurrent(hub, ref, ref.key);
  if (isLocked) return stagedConflict(ref.name);
  if (unsealsLabels)
    return new FermiacError(
      "staged_conflict",
      `Held-out rows are waiting for ${ref.name}, so its response must be their last column, with no feature_cols.`,
      "Upload under another name, or ask the operator to put a dataset.md beside the test file.",
    );
  if (isLate)
    return new FermiacError(
      "upload_conflict",
      `${ref.name} was replaced or deleted after this file was sent.`,
      "Upload it again if you want this one.",
    );
  const replaced =
    old?.ref && old.ref.key !== ref.key ? { ref: old.ref, profile: loadProfile(hub.sql, ref) } : undefined;
  if (old?.ref?.key === ref.key) hub.bucket.delete(csvKeyOf(ref.key)).catch(logDefect);
  saveUpload(hub.sql, read, sentAt);
  forgetRetired(hub.sql, owner, ref.key);
  forgetRefusedFile(hub.sql, owner, ref.name);
  return describeUpload(read, staged, replaced);
}

export interface UploadRequest extends Pick<Memo, "link" | "attempt"> {
  name: string;
  /** Without them, the notes that the name has stay. */
  notes?: string;
  read?: ReadOptions;
}

function submitRead(call: Call, { name, read, link, attempt }: UploadRequest, key: string, sent: Sent): string {
  const { hub, user, origin } = call;
  const memo: Memo = { dataset: UPLOAD_NAME_PREFIX + name, key, sent, link, attempt };
  return hub.jobs.submit(
    { user, origin, tool: "upload_dataset" },
    readUploadTask,
    { name, key, read, ...sent },
    {
      memo,
      waitForNode: true,
      onAccept() {
        if (link && !isLinkSpent(hub.sql, link)) spendLink(hub.sql, link, Date.now() - 1000 * UPLOAD_LINK_SECONDS);
      },
    },
  );
}

function followRead(call: Call, name: string, jobId: string): Reply | Promise<Reply> {
  if (call.hub.nodes.online().length > 0) return call.follow(jobId);
  const message =
    "The file is stored. It replaces nothing until a compute node is online and has read it; wait_job gives the result.";
  return { result: { status: "pending", dataset: UPLOAD_NAME_PREFIX + name, job_id: jobId, message } };
}

/** Has a node read the file at `key` as an upload. Whatever the outcome, the caller need not delete the object. */
export async function submitUpload(
  call: Call,
  request: UploadRequest,
  key: string,
  expected: Expected,
): Promise<Reply> {
  const { hub, user } = call;
  const { name, notes, link } = request;
  const kept =
    notes === undefined ? findUpload(hub.sql, { owner: user, name: UPLOAD_NAME_PREFIX + name })?.ref?.notes : "";
  let jobId: string;
  try {
    await requireStorage(hub, user);
    checkUpload(call, name, link);
    jobId = submitRead(call, request, key, { notes: notes ?? kept ?? "", areNotesKept: Boolean(kept), expected });
  } catch (error) {
    await deleteFile(hub, user, key);
    throw error;
  }
  return followRead(call, name, jobId);
}

/** The file that was last sent under a name, whether it waits, was refused or was stored. */
export function lastFileOf(
  { hub, user }: Call,
  name: string,
): { key: string; sent: Sent; read?: ReadOptions } | undefined {
  const dataset = UPLOAD_NAME_PREFIX + name;
  const waiting = hub.jobs
    .list(user, 0)
    .filter(({ kind, memo }) => kind === readUploadTask.kind && memo.dataset === dataset);
  const { key, sent } = (waiting.sort((a, b) => b.createdAt - a.createdAt)[0]?.memo ?? {}) as Partial<Memo>;
  if (key && sent) return { key, sent };
  const refused = refusedFilesOf(hub.sql, user).find((file) => file.name === dataset);
  if (refused) return { key: refused.key, sent: JSON.parse(refused.sent) };
  const ref = findUpload(hub.sql, { owner: user, name: dataset })?.ref;
  return ref && { key: ref.key, read: ref.read, sent: { notes: ref.notes, expected: {} } };
}

/** Reads the last file of this name again, with other options or notes. */
export function rereadUpload(call: Call, request: UploadRequest, expected: Expected = {}): Reply | Promise<Reply> {
  const { name, notes, read } = request;
  checkUpload(call, name);
  const last = lastFileOf(call, name);
  if (!last) {
    const hint = "Send the file. One that was refused is kept for a day.";
    throw new FermiacError("unknown_upload", `There is no file of ${UPLOAD_NAME_PREFIX + name} to read again.`, hint);
  }
  const sent = { ...last.sent, ...(notes !== undefined && { notes, areNotesKept: false }) };
  const checks = { ...sent.expected, rows: expected.rows ?? sent.expected.rows };
  const jobId = submitRead(call, { ...request, read: read ?? last.read }, last.key, { ...sent, expected: checks });
  return followRead(call, name, jobId);
}

export const readUploadEnd = onJobEnd(readUploadTask, (outcome, { user, memo, createdAt }, hub) => {
  const { dataset: name, key, sent, link } = memo as Memo;
  const result = outcome.ok ? commitUpload(hub, outcome.value, createdAt) : FermiacError.from(outcome.error);
  if (!(result instanceof FermiacError)) return { result };
  const current = findUpload(hub.sql, { owner: user, name });
  const isCurrent = current?.ref?.key === key;
  const isLatest = /^invalid_(table|dataset_md)$/.test(result.code) && (current?.sentAt ?? 0) <= createdAt;
  const isKept = isLatest && !result.details.incomplete;
  if (isLatest) forgetRefusedFile(hub.sql, user, name);
  if (isKept && sent && !isCurrent)
    saveRefusedFile(hub.sql, { owner: user, name, key, refused_at: Date.now(), sent: JSON.stringify(sent) });
  retireUnlessCurrent(hub, { owner: user, name }, key);
  releaseFilesSoon(hub, user);
  // A refused file leaves the link good for the corrected one.
  if (link && !isCurrent) restoreLink(hub.sql, link);
  return errorReply(explainRefusal(result));
});

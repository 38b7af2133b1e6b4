// Receives a file for a workspace. It is written outside the workspace, and moved in only once it is whole.
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { lstat, rename } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { formatBytes, LIMITS } from "../../../src/protocol/limits.ts";
import {
  type FilePart,
  fileTooLarge,
  invalidPath,
  RELAY_READY,
  transferBroken,
} from "../../../src/protocol/workspace-files.ts";
import { diskBytes } from "../sandbox/disk-bytes.ts";
import { storageLimitError } from "../sandbox/user-limits.ts";
import type { ComputeNode, Job } from "../service.ts";
import { appendStream } from "./append-stream.ts";
import { atPath } from "./workspace-files.ts";
import type { WorkspaceFolders } from "./workspace-folders.ts";

/** How long an unfinished transfer can be resumed. */
const KEEP_PARTS_MS = 24 * 3600_000;

interface Transfer {
  incoming: string;
  /** Bytes that are reserved for it and not yet written. */
  reserved: number;
  abort: AbortController;
  ended: Promise<unknown>;
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function dropStaleParts(incoming: string): void {
  for (const path of readdirSync(incoming).map((name) => join(incoming, name))) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > KEEP_PARTS_MS) rmSync(path, { force: true });
  }
}

/** The size of the file that would be replaced. Throws if no file can be put at `path`. */
async function replacedBytes(workspace: string, path: string): Promise<number> {
  const stats = await atPath(workspace, path, (entry) => lstat(entry)).catch((error) =>
    error.code === "file_not_found" ? undefined : Promise.reject(error),
  );
  if (stats?.isDirectory()) throw invalidPath(path, "is a folder");
  return stats?.size ?? 0;
}

function checkOffset({ resume, length = 0 }: FilePart, received: number): void {
  if (resume && resume.offset !== received) {
    const message = `${received} bytes of this file have arrived, so the next part cannot start at ${resume.offset}.`;
    throw new FermiacError("offset_conflict", message, "Go on from `received`.", { received });
  }
  if (resume && received + length > resume.size) {
    throw new FermiacError("invalid_upload", "The part goes past the file's size.", "Give the whole file's size.");
  }
}

export function createFileReceiver({
  hub,
  settings,
  userLimits,
}: Pick<ComputeNode, "hub" | "settings" | "userLimits">) {
  /** By the path of the partial file. */
  const transfers = new Map<string, Transfer>();

  const noRoom = (room: number) =>
    new FermiacError(
      "workspace_too_large",
      `The file does not fit: the workspace has ${formatBytes(Math.max(room, 0))} left of its ${formatBytes(settings.limits.diskBytes)}.`,
      "Delete files, use another workspace, or ask the operator to raise --max-disk.",
    );

  /** The room for the file, under the nearer of the workspace's limit and its user's, and the refusal past it. */
  async function roomIn({ files, incoming }: WorkspaceFolders, path: string, user: string) {
    const [replaced, used, userRoom] = await Promise.all([
      replacedBytes(files, path),
      diskBytes([files, incoming]),
      userLimits.diskRoom(user),
    ]);
    const workspaceRoom = settings.limits.diskBytes - used;
    const room = Math.min(workspaceRoom, userRoom) + replaced - reservedIn(incoming);
    return { room, refusal: () => (userRoom < workspaceRoom ? storageLimitError() : noRoom(room)) };
  }

  const reservedIn = (incoming: string): number =>
    transfers.values().reduce((sum, other) => sum + (other.incoming === incoming ? other.reserved : 0), 0);

  async function receive(
    part: FilePart & { relay: string },
    folders: WorkspaceFolders,
    partial: string,
    transfer: Transfer,
    job: Job,
  ) {
    const { path, resume, length, relay } = part;
    const before = sizeOf(partial);
    checkOffset(part, before);
    const { room, refusal } = await roomIn(folders, path, job.user);
    const size = resume?.size ?? length;
    transfer.reserved = (size ?? 0) - before;
    if (transfer.reserved > Math.max(room, 0)) throw refusal();

    // A sender that gave no length is stopped when it passes a limit.
    let received = before;
    function count(bytes: number): void {
      received += bytes;
      if (size !== undefined) transfer.reserved -= bytes;
      else if (received > LIMITS.resumableUploadBytes) throw fileTooLarge();
      else if (received > room) throw refusal();
    }
    const signal = AbortSignal.any([job.signal, transfer.abort.signal]);
    void job.emit({ name: RELAY_READY, data: { relay } });
    await hub.readRelay(relay, (body) => appendStream(body, partial, count), signal);
    if (length !== undefined && received !== before + length) throw transferBroken();
    if (resume && received < resume.size) return { received, isWhole: false };

    mkdirSync(folders.files, { recursive: true, mode: 0o700 });
    await atPath(folders.files, path, (entry) => rename(partial, entry), { create: true });
    return { received, isWhole: true };
  }

  return async (part: FilePart & { relay: string }, folders: WorkspaceFolders, job: Job) => {
    const { path, resume, relay } = part;
    const { incoming } = folders;
    mkdirSync(incoming, { recursive: true, mode: 0o700 });
    dropStaleParts(incoming);
    const partial = join(incoming, resume ? hash("sha256", JSON.stringify([path, resume.upload, resume.size])) : relay);
    // A sender may be back before the node has noticed that its last connection is dead.
    for (let earlier = transfers.get(partial); earlier; earlier = transfers.get(partial)) {
      earlier.abort.abort(transferBroken());
      await earlier.ended;
    }
    const ended = Promise.withResolvers<void>();
    const transfer = { incoming, reserved: 0, abort: new AbortController(), ended: ended.promise };
    transfers.set(partial, transfer);
    try {
      return await receive(part, folders, partial, transfer, job);
    } finally {
      if (!resume) rmSync(partial, { force: true });
      transfers.delete(partial);
      ended.resolve();
    }
  };
}

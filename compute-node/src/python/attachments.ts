// Stores what a call drew or wrote, and links to it.
import { basename } from "node:path";
import { formatBytes } from "../../../src/protocol/limits.ts";
import { newFileKey } from "../../../src/protocol/names.ts";
import type { Reply } from "../../../src/protocol/replies.ts";
import type { ComputeNode, Job } from "../service.ts";
import type { Done } from "./messages.ts";
import { openWorkspaceFile } from "./workspace-files.ts";

const LINKED_BYTES = 256 * 1024 * 1024;
/** In base64, and beside the result, this stays under the 1 MB that some clients take as a whole reply. */
const INLINE_IMAGE_BYTES = 680_000;

export interface WorkspacePlace {
  name: string;
  folder: string;
}

export interface Attachments {
  figures: string[];
  files: string[];
  displays: string[];
  /** The link to a function's bytes, file or large value. */
  url?: string;
  images: NonNullable<Reply["images"]>;
  /** Notes on what has no link. */
  cut: string[];
}

/** Reads the images for the reply, and skips any that would not fit: the kernel scales them, but is not trusted. */
async function readPreviews(workspace: string, paths: string[]): Promise<Attachments["images"]> {
  const images: Attachments["images"] = [];
  let room = INLINE_IMAGE_BYTES;
  for (const path of paths) {
    await using file = await openWorkspaceFile(workspace, path).catch(() => undefined);
    const size = (await file?.stat())?.size ?? 0;
    if (!file || size > room) continue;
    room -= size;
    const { buffer } = await file.read(Buffer.alloc(size), 0, size, 0);
    images.push({ mimeType: path.endsWith(".jpg") ? "image/jpeg" : "image/png", data: buffer.toString("base64") });
  }
  return images;
}

export async function attach(
  { hub }: ComputeNode,
  job: Job,
  workspace: WorkspacePlace,
  done: Done,
): Promise<Attachments> {
  const images = await readPreviews(workspace.folder, done.previews);
  const attachments: Attachments = { figures: [], files: [], displays: [], images, cut: [] };
  const { linked } = done.fields;
  const paths = new Set([
    ...done.figures,
    ...done.displays,
    ...(typeof linked === "string" ? [linked] : []),
    ...done.files,
  ]);
  // A call that was cancelled still reports what it made.
  const signal = job.signal.aborted ? undefined : job.signal;
  const links = new Map<string, Promise<string | undefined>>();
  let room = LINKED_BYTES;

  const unlinked = (path: string, why: string) => void attachments.cut.push(`${path.slice(-100)} has no link: ${why}.`);
  for (const path of paths) {
    const file = await openWorkspaceFile(workspace.folder, path).catch(() => unlinked(path, "it could not be opened"));
    if (!file) continue;
    const { size } = await file.stat();
    if (size > room) {
      unlinked(path, `one call links to at most ${formatBytes(LINKED_BYTES)}, and list_files to any file`);
      await file.close();
      continue;
    }
    room -= size;
    const key = newFileKey(job.user, basename(path).toWellFormed(), { workspace: workspace.name });
    const stored = hub.putOpenFile(key, file, signal).then(
      (link) => job.origin + link,
      () => unlinked(path, "it changed, or the call was cancelled, while it was being stored"),
    );
    links.set(
      path,
      stored.finally(() => file.close()),
    );
  }

  const linksTo = async (some: unknown[]) =>
    (await Promise.all(some.map((path) => links.get(String(path))))).filter((link) => link !== undefined);
  if (links.size > 0) {
    [attachments.figures, attachments.files, attachments.displays, [attachments.url]] = await Promise.all([
      linksTo(done.figures),
      linksTo(done.files),
      linksTo(done.displays),
      linksTo(linked ? [linked] : []),
    ]);
  }
  if (done.figuresLeftOut > 0) attachments.cut.push(`${done.figuresLeftOut} more figures were not drawn.`);
  if (done.filesLeftOut > 0)
    attachments.cut.push(`${done.filesLeftOut} more files were written; list_files links to all.`);
  return attachments;
}

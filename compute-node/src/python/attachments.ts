// Stores what a call drew or wrote, and links to it.
import { basename } from "node:path";
import { formatBytes } from "../../../src/protocol/limits.ts";
import { newFileKey } from "../../../src/protocol/names.ts";
import type { Reply } from "../../../src/protocol/replies.ts";
import type { ComputeNode, Job } from "../service.ts";
import type { Done } from "./messages.ts";
import { openWorkspaceFile } from "./workspace-files.ts";

const LINKED_BYTES = 256 * 1024 * 1024;
/** Clients refuse a larger reply. The figures past it still have their links. */
const INLINE_IMAGE_BYTES = 2 * 1024 * 1024;

export interface Attachments {
  figures: string[];
  files: string[];
  /** The link to a function's bytes, file or large value. */
  url?: string;
  images: NonNullable<Reply["images"]>;
  /** Notes on what has no link. */
  cut: string[];
}

export async function attach({ hub }: ComputeNode, job: Job, workspace: string, done: Done): Promise<Attachments> {
  const attachments: Attachments = { figures: [], files: [], images: [], cut: [] };
  const { linked } = done.fields;
  const paths = new Set([...done.figures, ...(typeof linked === "string" ? [linked] : []), ...done.files]);
  // A call that was cancelled still reports what it made.
  const signal = job.signal.aborted ? undefined : job.signal;
  const links = new Map<string, Promise<string | undefined>>();
  let [room, inlineRoom] = [LINKED_BYTES, INLINE_IMAGE_BYTES];

  const unlinked = (path: string, why: string) => void attachments.cut.push(`${path.slice(-100)} has no link: ${why}.`);
  for (const path of paths) {
    const file = await openWorkspaceFile(workspace, path).catch(() => unlinked(path, "it could not be opened"));
    if (!file) continue;
    const { size } = await file.stat();
    if (size > room) {
      unlinked(path, `one call links to at most ${formatBytes(LINKED_BYTES)}`);
      await file.close();
      continue;
    }
    room -= size;
    if (done.figures.includes(path) && size <= inlineRoom) {
      inlineRoom -= size;
      const { buffer } = await file.read(Buffer.alloc(size), 0, size, 0);
      attachments.images.push({
        mimeType: path.endsWith(".jpg") ? "image/jpeg" : "image/png",
        data: buffer.toString("base64"),
      });
    }
    const stored = hub.putOpenFile(newFileKey(job.user, basename(path).toWellFormed()), file, signal).then(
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
    [attachments.figures, attachments.files, [attachments.url]] = await Promise.all([
      linksTo(done.figures),
      linksTo(done.files),
      linksTo(linked ? [linked] : []),
    ]);
  }
  if (done.figuresLeftOut > 0) attachments.cut.push(`${done.figuresLeftOut} more figures were not drawn.`);
  if (done.filesLeftOut > 0) attachments.cut.push(`${done.filesLeftOut} more files have no link; zip them to get one.`);
  return attachments;
}

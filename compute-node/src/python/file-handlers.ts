// The tasks that list, move and delete a workspace's files. None waits for code that is running there.
import type { Stats } from "node:fs";
import { lstat, unlink } from "node:fs/promises";
import { FermiacError } from "../../../src/protocol/errors.ts";
import {
  deleteFileTask,
  invalidPath,
  listFilesTask,
  RELAY_READY,
  readFileTask,
  statFileTask,
  writeFileTask,
} from "../../../src/protocol/workspace-files.ts";
import { type ComputeNode, handle, type Job, type TaskHandler } from "../service.ts";
import { createFileReceiver } from "./incoming-files.ts";
import { listFiles } from "./list-files.ts";
import { atPath, openWorkspaceFile } from "./workspace-files.ts";
import { workspaceFolders } from "./workspace-folders.ts";

const etagOf = ({ ino, size, mtimeMs }: Stats): string => `"${ino}-${size}-${mtimeMs}"`;

/** Removes a folder, or with no `path` empties the workspace. It works in a sandbox, where a link that is swapped in meanwhile leads nowhere. */
export async function removeFolder({ sandbox }: ComputeNode, workspace: string, path: string): Promise<void> {
  const script = 'chmod -R u+rwX "$1"; find "$1" -depth ! -path . -delete';
  const { code } = await sandbox.run({
    command: ["sh", "-c", script, "sh", path ? `./${path}` : "."],
    cwd: workspace,
    workspace,
  });
  if (code !== 0) throw invalidPath(path, "could not be deleted whole, perhaps because code is writing to it");
}

/** `onArrival` is called whenever a workspace has received a whole file. */
export function fileHandlers(node: ComputeNode, onArrival: (user: string, workspace: string) => void): TaskHandler[] {
  const receiveFile = createFileReceiver(node);
  const foldersOf = (job: Job, workspace: string) => workspaceFolders(node.folders, job.user, workspace);

  return [
    handle(listFilesTask, ({ workspace, ...request }, job) => listFiles(foldersOf(job, workspace).files, request)),

    handle(statFileTask, async ({ workspace, path }, job) => {
      await using file = await openWorkspaceFile(foldersOf(job, workspace).files, path);
      const stats = await file.stat();
      return { bytes: stats.size, etag: etagOf(stats) };
    }),

    handle(readFileTask, async ({ workspace, path, offset, length, etag, relay }, job) => {
      await using file = await openWorkspaceFile(foldersOf(job, workspace).files, path);
      if (etagOf(await file.stat()) !== etag)
        throw new FermiacError("file_conflict", "The file is being written.", "Ask again once the code has ended.");
      void job.emit({ name: RELAY_READY, data: { relay } });
      await node.hub.writeRelay(relay, file, offset, length, job.signal);
      return {};
    }),

    handle(writeFileTask, async (part, job) => {
      const outcome = await receiveFile(part, foldersOf(job, part.workspace), job);
      if (outcome.isWhole) onArrival(job.user, part.workspace);
      return outcome;
    }),

    handle(deleteFileTask, async ({ workspace, path }, job) => {
      const { files } = foldersOf(job, workspace);
      await atPath(files, path, async (entry) =>
        (await lstat(entry)).isDirectory() ? removeFolder(node, files, path) : unlink(entry),
      );
      return { status: "ok" as const, deleted: path };
    }),
  ];
}

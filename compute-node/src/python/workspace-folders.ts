import { join } from "node:path";
import type { Folders } from "../folders.ts";

export type WorkspaceFolders = ReturnType<typeof workspaceFolders>;

/** All that a node keeps of one workspace. None of these folders exists until something is put in it. */
export const workspaceFolders = (folders: Folders, user: string, name: string) => ({
  /** The code's working folder. The others are out of its reach. */
  files: join(folders.kept(user, "workspaces"), name),
  /** The cells that it has run. */
  record: join(folders.kept(user, "records"), name),
  /** Files that have arrived in part. */
  incoming: join(folders.kept(user, "incoming"), name),
});

// Opens files in a workspace. User code can put a link anywhere in it at any moment, and none is ever followed.
import { constants, type FileHandle, mkdir, open } from "node:fs/promises";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { cutText } from "../../../src/protocol/limits.ts";
import { invalidPath } from "../../../src/protocol/workspace-files.ts";

const NO_LINK = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export interface OpenFolder extends AsyncDisposable {
  /** Leads to this very folder for as long as it is open, whatever is moved or linked meanwhile. */
  path: string;
}

/** Throws the user's version of an error that a path in the workspace caused. */
function explainPathError(path: string, error: NodeJS.ErrnoException): never {
  if (error.code === "ENOENT") {
    const message = `The workspace has no ${JSON.stringify(cutText(path, 200))}.`;
    throw new FermiacError("file_not_found", message, "list_files shows its files.");
  }
  if (error.code === "ELOOP") throw invalidPath(path, "is a symbolic link, which is never followed");
  if (error.code === "ENOTDIR") throw invalidPath(path, "passes through a file or a symbolic link");
  if (error.code === "EISDIR") throw invalidPath(path, "is a folder");
  if (error.code === "EACCES") throw invalidPath(path, "is closed by its permissions");
  throw error;
}

/** The folders on the way to a path's last name, and that name. */
function splitPath(path: string): [folders: string[], name: string] {
  const names = path.split("/");
  if (names.some((name) => ["", ".", ".."].includes(name))) throw invalidPath(path, "names no file in the workspace");
  return [names.slice(0, -1), names.at(-1) ?? ""];
}

async function openOne(path: string, flags: number): Promise<OpenFolder> {
  const handle = await open(path, flags | constants.O_DIRECTORY);
  return {
    // This path starts from the open folder itself, as openat does. Other systems have no sandbox to protect.
    path: process.platform === "linux" ? `/proc/self/fd/${handle.fd}` : path,
    [Symbol.asyncDispose]: () => handle.close(),
  };
}

export async function openFolder(workspace: string, names: string[], { create = false } = {}): Promise<OpenFolder> {
  let current = await openOne(workspace, constants.O_RDONLY);
  for (const name of names) {
    await using parent = current;
    if (create)
      await mkdir(`${parent.path}/${name}`).catch((error) => error.code === "EEXIST" || Promise.reject(error));
    current = await openOne(`${parent.path}/${name}`, NO_LINK);
  }
  return current;
}

/** Runs `work` on a path whose folders are all real. Its last name may still be a link, which `work` must not follow. */
export async function atPath<Value>(
  workspace: string,
  path: string,
  work: (entry: string) => Promise<Value>,
  options?: { create: boolean },
): Promise<Value> {
  const [folders, name] = splitPath(path);
  try {
    await using folder = await openFolder(workspace, folders, options);
    return await work(`${folder.path}/${name}`);
  } catch (error) {
    explainPathError(path, error as NodeJS.ErrnoException);
  }
}

/** Throws unless `path` leads through real folders to a regular file. */
export async function openWorkspaceFile(workspace: string, path: string): Promise<FileHandle> {
  const file = await atPath(workspace, path, (entry) => open(entry, NO_LINK));
  const stats = await file.stat();
  if (stats.isFile()) return file;
  await file.close();
  throw invalidPath(path, stats.isDirectory() ? "is a folder" : "is not a regular file");
}

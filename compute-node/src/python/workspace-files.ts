// Opens files in a workspace. User code can put a link anywhere in it at any moment, and none is ever followed.
import { constants, type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";

const NO_LINK = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Throws unless `path` leads through real folders to a regular file. */
export async function openWorkspaceFile(workspace: string, path: string): Promise<FileHandle> {
  const names = path.split("/");
  if (names.some((name) => ["", ".", ".."].includes(name))) throw new Error("The path leaves the workspace.");
  let current = await open(workspace);
  for (const [depth, name] of names.entries()) {
    await using folder = current;
    // This path starts from the open folder itself, as openat does. Other systems have no sandbox to protect.
    const parent =
      process.platform === "linux" ? `/proc/self/fd/${folder.fd}` : join(workspace, ...names.slice(0, depth));
    current = await open(`${parent}/${name}`, NO_LINK);
  }
  if ((await current.stat()).isFile()) return current;
  await current.close();
  throw new Error("The path is not a regular file.");
}

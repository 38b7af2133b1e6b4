import { execFile } from "node:child_process";

/** The disk space that the folders take. It runs `du`, which follows no links and keeps a huge tree off this thread. */
export function diskBytes(folders: string[]): Promise<number> {
  return new Promise((resolve) =>
    execFile("du", ["-skc", ...folders], (_vanishedFiles, output) =>
      resolve(Number(output.match(/(\d+)\s+\S+\s*$/)?.[1] ?? 0) * 1024),
    ),
  );
}

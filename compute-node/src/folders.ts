import { mkdirSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { runsFolder } from "../../src/protocol/names.ts";
import type { NodeSettings } from "./settings.ts";

/** Holds the `fermiac` Python package. Every sandbox can read it and has it on PYTHONPATH. */
export const pythonSourceFolder = resolve(import.meta.dirname, "../python");

function ensure(...parts: string[]): string {
  const path = join(...parts);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export type Folders = ReturnType<typeof createFolders>;

/** Where a node keeps things. Each function creates its folder. */
export function createFolders({ stateDir, resultsDir }: Pick<NodeSettings, "stateDir" | "resultsDir">) {
  const root = join(stateDir, "node");
  return {
    /** The node's own records. */
    state: (...parts: string[]) => ensure(root, ...parts),
    /** What exists nowhere else, such as workspace files and per-row scores. It is never evicted. */
    kept: (user: string, ...parts: string[]) => ensure(root, "users", user, ...parts),
    /** What can be fetched or built again. Each entry of the folder is evicted whole, by its modification time. */
    cache: (user: string, kind: string) => ensure(root, "cache", user, kind),
    /** The parent of the user's run folders. */
    runs: (user: string) => ensure(runsFolder(resultsDir, user)),
    /** A folder for one piece of work, removed when disposed of and at every start. */
    async scratch(): Promise<{ path: string } & AsyncDisposable> {
      const path = await mkdtemp(join(ensure(root, "scratch"), "work-"));
      return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
    },
  };
}

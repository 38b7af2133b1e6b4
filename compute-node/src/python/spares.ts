// Keeps a warm kernel for each active user. Its mounts are that user's own, so it is never another's.
import { opendirSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import type { Libraries } from "../libraries/added.ts";
import type { ComputeNode } from "../service.ts";
import { Kernel, kernelDied } from "./kernel.ts";

const LONGEST_WAIT_SECONDS = 3600;

interface Spare {
  started: Promise<{ kernel: Kernel; folder: string }>;
  expiry: NodeJS.Timeout;
}

function isEmpty(folder: string): boolean {
  using entries = opendirSync(folder, { bufferSize: 1 });
  return entries.readSync() === null;
}

export function createSpares(node: ComputeNode, libraries: Libraries) {
  const spares = new Map<string, Spare>();
  const start = (user: string, workspace: string) => Kernel.start(node, { user, workspace, ...libraries.mounts() });

  async function dispose(spare: Awaited<Spare["started"]> | undefined): Promise<void> {
    if (!spare) return;
    spare.kernel.kill(kernelDied("The spare was not needed."));
    await spare.kernel.discard();
    await rm(spare.folder, { recursive: true, force: true });
  }

  function remove(user: string): Spare["started"] | undefined {
    const spare = spares.get(user);
    spares.delete(user);
    clearTimeout(spare?.expiry);
    return spare?.started;
  }

  return {
    /** Starts the user's spare unless there is one, and keeps it a while longer. */
    keepWarm(user: string): void {
      if (spares.get(user)?.expiry.refresh()) return;
      const started = node.folders
        .scratch()
        .then(async ({ path }) => ({ kernel: await start(user, path), folder: path }));
      started.catch(() => remove(user)).catch(() => {});
      const seconds = Math.min(LONGEST_WAIT_SECONDS, node.settings.limits.idleSeconds);
      spares.set(user, { started, expiry: setTimeout(() => void remove(user)?.then(dispose), seconds * 1000).unref() });
    },

    /** A sandbox's mounts are fixed, so a spare can serve only a workspace with no files, whose place its own folder takes. */
    async kernelFor(user: string, folder: string): Promise<Kernel> {
      const spare = isEmpty(folder) ? await remove(user)?.catch(() => undefined) : undefined;
      if (spare && libraries.areVisibleTo(spare.kernel)) {
        // Until then, bubblewrap may still be looking for the folder under its first name.
        await spare.kernel.whenReady();
        if (
          spare.kernel.isAlive &&
          (await rename(spare.folder, folder).then(
            () => true,
            () => false,
          ))
        )
          return spare.kernel;
      }
      void dispose(spare);
      return start(user, folder);
    },
  };
}

export type Spares = ReturnType<typeof createSpares>;

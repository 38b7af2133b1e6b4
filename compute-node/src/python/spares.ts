// Keeps a warm kernel for each active user. Its mounts are that user's own, so it is never another's.
import { opendirSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import type { Libraries } from "../libraries/libraries.ts";
import type { ComputeNode } from "../service.ts";
import { createWarmPool, type WarmPool } from "../warm-pool.ts";
import { Kernel, kernelDied } from "./kernel.ts";

const LONGEST_WAIT_SECONDS = 3600;

interface Spare {
  kernel: Kernel;
  folder: string;
}

function isEmpty(folder: string): boolean {
  using entries = opendirSync(folder, { bufferSize: 1 });
  return entries.readSync() === null;
}

export function createSpares(node: ComputeNode, libraries: Libraries) {
  const spares = new Map<string, { pool: WarmPool<Spare>; expiry: NodeJS.Timeout }>();
  const start = (user: string, workspace: string) => Kernel.start(node, { user, workspace, ...libraries.mounts() });

  async function stop({ kernel, folder }: Spare): Promise<void> {
    kernel.kill(kernelDied("The spare was not needed."));
    await kernel.discard();
    await rm(folder, { recursive: true, force: true });
  }

  function openPool(user: string) {
    const pool = createWarmPool<Spare>({
      size: 1,
      async start() {
        const { path } = await node.folders.scratch();
        return { kernel: await start(user, path), folder: path };
      },
      isAlive: ({ kernel }) => kernel.isAlive && libraries.areVisibleTo(kernel),
      stop,
    });
    const close = () => spares.delete(user) && void pool.close();
    const seconds = Math.min(LONGEST_WAIT_SECONDS, node.settings.limits.idleSeconds);
    const opened = { pool, expiry: setTimeout(close, seconds * 1000).unref() };
    spares.set(user, opened);
    return opened;
  }

  return {
    /** Starts the user's spare unless there is one, and keeps it a while longer. */
    keepWarm(user: string): void {
      const { pool, expiry } = spares.get(user) ?? openPool(user);
      expiry.refresh();
      pool.fill();
    },

    /**
     * Returns a kernel for the workspace in `folder`. A sandbox's mounts are fixed, so the spare is used only if the
     * workspace is empty: the spare's own folder is then renamed to `folder`.
     */
    async kernelFor(user: string, folder: string): Promise<Kernel> {
      const spare = isEmpty(folder) ? await spares.get(user)?.pool.take() : undefined;
      if (spare) {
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
        void stop(spare);
      }
      return start(user, folder);
    },
  };
}

export type Spares = ReturnType<typeof createSpares>;

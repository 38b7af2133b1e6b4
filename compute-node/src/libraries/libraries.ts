// The libraries and scripts that this node serves.
import { unwatchFile, watchFile } from "node:fs";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { type ErrorResult, FermiacError, toErrorResult } from "../../../src/protocol/errors.ts";
import { offerToolsQuestion } from "../../../src/protocol/objects.ts";
import { overlaysFolder } from "../packages/overlays.ts";
import type { ComputeNode } from "../service.ts";
import type { NodeSettings } from "../settings.ts";
import { findScript, type Library, loadLibrary, locate } from "./load.ts";

/** Polling sees every kind of save, on every kind of file system. */
const POLL_MS = 250;

interface Viewer {
  scriptFolders: string[];
}

export type Libraries = ReturnType<typeof createLibraries>;

export function createLibraries({ settings, hub, log }: ComputeNode) {
  const served = new Map<string, { library: Library; unwatch(): void } | undefined>();
  const [loading, offering] = [pLimit(1), pLimit(1)];
  let version = 0;
  const all = () => [...served.values()].flatMap((entry) => entry?.library ?? []);
  const scripts = () => all().flatMap((library) => library.scripts);
  const offer = () => offering(() => hub.ask(offerToolsQuestion, { tools: all().flatMap(({ tools }) => tools) }));

  async function load(target: string, maxTools: number, { mayInstall }: { mayInstall: boolean }): Promise<void> {
    const library = await loadLibrary(settings, target, { maxTools, mayInstall, others: all() });
    // A script that no longer loads keeps its tools, and a call of one shows the traceback.
    const reload = () =>
      loading(() => load(target, maxTools, { mayInstall: false }))
        .then(offer)
        .catch((error) => log.warn({ library: target, code: error.code }, "an edited script did not load"));
    const files = new Set(library.files);
    for (const file of files) watchFile(file, { interval: POLL_MS, persistent: false }, reload);
    served.get(target)?.unwatch();
    served.set(target, {
      library,
      unwatch() {
        for (const file of files) unwatchFile(file, reload);
      },
    });
    version += 1;
  }

  return {
    offer,
    version: () => version,

    /** Loads the libraries, and returns a message for each one that failed. Throws only if all of them did. */
    async add(names: string[], { workingDir, maxTools }: Pick<NodeSettings, "workingDir" | "maxTools">) {
      const failures: ErrorResult[] = [];
      async function tryToLoad(name: string): Promise<void> {
        try {
          await load(locate(name, workingDir), maxTools, { mayInstall: true });
        } catch (error) {
          failures.push(toErrorResult(error, (err) => log.error({ err }, "defect")));
        }
      }
      // Libraries come first, since a script may import them.
      const { scripts = [], packages = [] } = Object.groupBy(names, (name) =>
        findScript(name, workingDir) ? "scripts" : "packages",
      );
      await loading(async () => {
        // The tools are listed in the order that the operator gave, whichever library loads first.
        for (const name of packages) if (!served.has(name)) served.set(name, undefined);
        await pLimit(availableParallelism()).map(packages, tryToLoad);
        for (const name of scripts) await tryToLoad(name);
      });
      const [first] = failures;
      if (first && failures.length === names.length) {
        throw FermiacError.from({ ...first, message: failures.map(({ message }) => message).join("\n") });
      }
      const reasons = failures.map(({ message }) => `${message}\nThe other libraries are served.`);
      for (const reason of reasons) console.error(reason);
      return reasons;
    },

    mounts: () => ({
      overlays: overlaysFolder(settings),
      scriptFolders: [...new Set(scripts().map(({ folder }) => folder))],
    }),

    areVisibleTo: ({ scriptFolders }: Viewer): boolean =>
      scripts().every(({ folder }) => scriptFolders.includes(folder)),

    /** What a kernel needs to import them. One that began before a script was added gets the script's text. */
    sourcesFor: ({ scriptFolders }: Viewer) => ({
      overlays: all().flatMap(({ overlays }) => overlays),
      scripts: scripts().map(({ module, path, folder, source }) => ({
        module,
        path,
        source: scriptFolders.includes(folder) ? undefined : source,
      })),
    }),
  };
}

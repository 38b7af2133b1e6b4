// The libraries and scripts that this node serves.
import { unwatchFile, watchFile } from "node:fs";
import { isAbsolute } from "node:path";
import pLimit from "p-limit";
import { offerToolsQuestion } from "../../../src/protocol/objects.ts";
import type { ComputeNode } from "../service.ts";
import type { NodeSettings } from "../settings.ts";
import { type Library, loadLibrary, locate } from "./load.ts";
import { overlaysFolder } from "./overlays.ts";

/** Polling sees every kind of save, on every kind of file system. */
const POLL_MS = 250;

interface Viewer {
  scriptFolders: string[];
}

export function createLibraries({ settings, hub, log }: ComputeNode) {
  const served = new Map<string, { library: Library; unwatch(): void }>();
  const [loading, offering] = [pLimit(1), pLimit(1)];
  let version = 0;
  const all = () => Array.from(served.values(), ({ library }) => library);
  const scripts = () => all().flatMap((library) => library.scripts);
  const offer = () => offering(() => hub.ask(offerToolsQuestion, { tools: all().flatMap(({ tools }) => tools) }));

  async function load(target: string, maxTools: number, mayInstall: boolean): Promise<void> {
    const library = await loadLibrary(settings, target, { maxTools, mayInstall, others: all() });
    // A script that no longer loads keeps its tools, and a call of one shows the traceback.
    const reload = () =>
      loading(() => load(target, maxTools, false))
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

    /** Libraries come first, since a script may import them. */
    async add(names: string[], { workingDir, maxTools }: Pick<NodeSettings, "workingDir" | "maxTools">): Promise<void> {
      const targets = names.map((name) => locate(name, workingDir));
      targets.sort((a, b) => Number(isAbsolute(a)) - Number(isAbsolute(b)));
      for (const target of targets) await loading(() => load(target, maxTools, true));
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

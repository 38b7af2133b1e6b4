// Run folders. One appears under its run's id only when it is whole, and R2 already holds all that is in it.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import pLimit from "p-limit";
import { randomHex, runPrefix } from "../../../../src/protocol/names.ts";
import {
  abandonRunQuestion,
  assetKey,
  findRunQuestion,
  RUN_ASSETS,
  type Run,
  type RunInputs,
  runInputsSchema,
  type SharedAsset,
  sampleAssets,
  shareAssetQuestion,
} from "../../../../src/protocol/runs.ts";
import type { ComputeNode, Job } from "../../service.ts";
import { replaceWithHardLink, sharingDigest } from "./shared-assets.ts";

const TRANSFERS_AT_ONCE = 8;
const DRAFT_PREFIX = ".draft-";
/** The age at which a draft is removed. No run takes this long, so such a draft was left by a killed node. */
const ABANDONED_MS = 3 * 24 * 3600 * 1000;

export interface LocalRun {
  run: Run;
  folder: string;
  sampleFiles: string[];
  readCode(): Promise<string>;
  readInputs(): Promise<RunInputs>;
}

/** A run in the making. Disposing of it removes whatever was not committed. */
export interface RunDraft extends AsyncDisposable {
  runId: string;
  /** Write the run's assets here. It has an empty `samples` folder. */
  folder: string;
  /** Starts storing finished assets, by their paths within the folder, while other work goes on. */
  store(assets: string[]): void;
  /** Stores every other file of the folder and moves it into place. */
  commit(): Promise<Pick<Run, "run_id" | "samples_path" | "assets" | "shared_assets" | "created_at">>;
}

export function createRunStore({ folders, hub, log }: ComputeNode) {
  const fetching = new Map<string, Promise<void>>();
  const swept = new Set<string>();
  const folderOf = (user: string, runId: string) => join(folders.runs(user), runId);
  const heldOutRowsPath = (user: string, runId: string) => join(folders.kept(user, "scores"), `${runId}.f64`);

  async function sweepDrafts(user: string): Promise<void> {
    swept.add(user);
    for (const name of (await readdir(folders.runs(user))).filter((each) => each.startsWith(DRAFT_PREFIX))) {
      const path = join(folders.runs(user), name);
      if ((await stat(path)).mtimeMs < Date.now() - ABANDONED_MS) await rm(path, { recursive: true, force: true });
    }
  }

  async function fetchFolder(user: string, run: Run): Promise<void> {
    const { run_id, assets } = run;
    const partial = folderOf(user, DRAFT_PREFIX + randomHex(16));
    try {
      await pLimit(TRANSFERS_AT_ONCE).map(assets, async (asset) => {
        await mkdir(dirname(join(partial, asset)), { recursive: true });
        await hub.getFile(assetKey(user, run, asset), join(partial, asset));
      });
      await rm(folderOf(user, run_id), { recursive: true, force: true });
      await rename(partial, folderOf(user, run_id));
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }

  /** Makes the run's folder present on this node. Given an id, it throws what `get_run` would. */
  async function open(user: string, which: Run | string, signal?: AbortSignal): Promise<LocalRun> {
    const run = typeof which === "string" ? await hub.ask(findRunQuestion, { user, runId: which }, signal) : which;
    const folder = folderOf(user, run.run_id);
    if (!run.assets.every((asset) => existsSync(join(folder, asset)))) {
      if (!fetching.has(folder))
        fetching.set(
          folder,
          fetchFolder(user, run).finally(() => fetching.delete(folder)),
        );
      await fetching.get(folder);
    }
    const read = (asset: string) => readFile(join(folder, asset), "utf8");
    return {
      run,
      folder,
      sampleFiles: sampleAssets(run).map((asset) => join(folder, asset)),
      readCode: () => read(RUN_ASSETS.model),
      readInputs: async () => runInputsSchema.parse(JSON.parse(await read(RUN_ASSETS.inputs))),
    };
  }

  async function draft({ id, user, signal: jobSignal }: Pick<Job, "id" | "user" | "signal">): Promise<RunDraft> {
    if (!swept.has(user)) sweepDrafts(user).catch((error) => log.warn(error, "Could not remove abandoned runs."));
    const runId = randomHex(12);
    // Named for the job, so that a job which is run again finds what its launcher was writing.
    const folder = folderOf(user, DRAFT_PREFIX + id);
    await mkdir(join(folder, RUN_ASSETS.samples), { recursive: true });
    const disposed = new AbortController();
    const signal = AbortSignal.any([jobSignal, disposed.signal]);
    const transfer = pLimit(TRANSFERS_AT_ONCE);
    const uploads = new Map<string, Promise<unknown>>();
    const shared = new Map<string, SharedAsset>();

    async function put(asset: string): Promise<void> {
      const path = join(folder, asset);
      const digest = await sharingDigest(asset, path);
      if (digest) shared.set(asset, await hub.ask(shareAssetQuestion, { user, runId, asset, digest }, signal));
      const { key, heldBy } = shared.get(asset) ?? { key: runPrefix(user, runId) + asset };
      if (!heldBy) await hub.putFile(key, path, signal);
    }

    function store(assets: string[]): void {
      for (const asset of assets.filter((each) => !uploads.has(each))) {
        const upload = transfer(put, asset);
        // `commit` reports the failure.
        upload.catch(() => {});
        uploads.set(asset, upload);
      }
    }

    async function commit() {
      const entries = await readdir(folder, { recursive: true, withFileTypes: true });
      const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
      const assets = files
        .map((path) => relative(folder, path))
        .sort(new Intl.Collator("en", { numeric: true }).compare);
      store(assets);
      await Promise.all(uploads.values());
      await rename(folder, folderOf(user, runId));
      uploads.clear();
      for (const [asset, { heldBy }] of shared)
        if (heldBy) await replaceWithHardLink(join(folderOf(user, runId), asset), join(folderOf(user, heldBy), asset));
      const shared_assets = Object.fromEntries([...shared].map(([asset, { key }]) => [asset, key]));
      return {
        run_id: runId,
        samples_path: folderOf(user, runId),
        assets,
        shared_assets,
        created_at: new Date().toISOString(),
      };
    }

    async function dispose(): Promise<void> {
      disposed.abort();
      if (uploads.size > 0) {
        // Not awaited: a cancel must not wait for a Worker that is out of reach.
        Promise.allSettled(uploads.values())
          .then(() => hub.ask(abandonRunQuestion, { user, runId }))
          .catch((error) => log.warn(error, "Could not remove an abandoned run from R2."));
      }
      await rm(folder, { recursive: true, force: true });
    }

    return { runId, folder, store, commit, [Symbol.asyncDispose]: dispose };
  }

  /** A folder for finished parts of a job. Disposing of it removes it, unless the job is to run again after a stop. */
  async function checkpoints({ id, user, signal }: Pick<Job, "id" | "user" | "signal">) {
    const path = folderOf(user, `${DRAFT_PREFIX}${id}-checkpoints`);
    await mkdir(path, { recursive: true });
    async function dispose(): Promise<void> {
      if (signal.reason?.code !== "node_stopped") await rm(path, { recursive: true, force: true });
    }
    return { path, [Symbol.asyncDispose]: dispose };
  }

  /** Removes this node's copy of a deleted run. */
  async function forget(user: string, runId: string): Promise<void> {
    await rm(folderOf(user, runId), { recursive: true, force: true });
    await rm(heldOutRowsPath(user, runId), { force: true });
  }

  return {
    open,
    draft,
    checkpoints,
    forget,
    /** One little-endian double for each test row: its log predictive density. It never leaves the node. */
    heldOutRowsPath,
  };
}

export type RunStore = ReturnType<typeof createRunStore>;

// Keeps the Hub's catalogue in step with the datasets folder.

import { relative, sep } from "node:path";
import { watch } from "chokidar";
import pLimit from "p-limit";
import { reportFolder, reportFolders } from "../../../src/protocol/datasets.ts";
import type { ComputeNode } from "../service.ts";
import type { DatasetServices } from "./datasets.ts";
import { createFolderDescriber } from "./describe-folder.ts";
import { DEEPEST, FILES, listPlaces, type Place, pathOf } from "./folder.ts";
import { stampOf } from "./table-cache.ts";

const SETTLE_MS = 50;
/** Network file systems send no events. */
const POLL_MS = 5000;
const WATCHED_NAMES = Object.values(FILES).map((path) => path.replace(/.*\//, ""));

const keyOf = ({ owner, name }: Place): string => `${owner ?? ""}:${name}`;

export function createWatcher(node: ComputeNode, services: DatasetServices) {
  const root = node.settings.datasetsDir;
  const describe = createFolderDescriber(node, services);
  const inTurn = pLimit(1);
  /** For each folder, the state of its files when the Hub was last told. */
  const reported = new Map<string, string>();
  let reportedFolders: string | undefined;
  let timer: NodeJS.Timeout | undefined;

  async function report(place: Place, stamp: string): Promise<void> {
    const folder = await describe(place);
    await node.hub.ask(reportFolder, folder);
    const problem = folder.problem ?? folder.test?.problem;
    if (problem) node.log.warn({ dataset: place.name, user: place.owner, problem }, "a dataset cannot be used");
    const awaitsUpload = folder.test && !folder.test.against && !folder.problem;
    if (!awaitsUpload) reported.set(keyOf(place), stamp);
  }

  async function scan(): Promise<void> {
    const found = listPlaces(root).flatMap((place) => {
      const stamps = (["train", "notes", "test"] as const).map((file) => stampOf(pathOf(root, place, file)));
      return (place.owner === null ? stamps[0] : stamps.some(Boolean)) ? [{ place, stamp: stamps.join(";") }] : [];
    });
    const places = found.map(({ place }) => place);
    const keys = new Set(places.map(keyOf));
    for (const key of reported.keys()) if (!keys.has(key)) reported.delete(key);
    if (JSON.stringify(places) !== reportedFolders) await node.hub.ask(reportFolders, places);
    reportedFolders = JSON.stringify(places);
    for (const { place, stamp } of found.filter(({ place, stamp }) => reported.get(keyOf(place)) !== stamp)) {
      await report(place, stamp).catch((err) =>
        node.log.warn({ err, dataset: place.name }, "a dataset could not be read"),
      );
    }
  }

  const safeScan = () => scan().catch((err) => node.log.warn({ err }, "the datasets folder could not be read"));

  function scanSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(() => inTurn.pendingCount === 0 && inTurn(safeScan), SETTLE_MS).unref();
  }

  const watcher = watch(root, {
    depth: DEEPEST + 1,
    ignoreInitial: true,
    ignored: (path, stats) =>
      relative(root, path)
        .split(sep)
        .some((part) => part.startsWith(".")) ||
      Boolean(stats?.isFile() && !WATCHED_NAMES.some((name) => path.endsWith(name))),
  });
  watcher.on("all", scanSoon).on("error", (err) => node.log.warn({ err }, "the datasets folder cannot be watched"));
  const poll = setInterval(scanSoon, POLL_MS).unref();
  node.onStop(() => {
    clearInterval(poll);
    clearTimeout(timer);
    return watcher.close();
  });

  return {
    scanSoon,
    /** Reports every folder again, since a Hub that was out of reach may have missed earlier reports. */
    reportAll: (): Promise<void> =>
      inTurn(() => {
        reported.clear();
        reportedFolders = undefined;
        return safeScan();
      }),
  };
}

import { setTimeout as sleep } from "node:timers/promises";
import { readUploadTask, storeCsvTask, sweepUploadsTask, UPLOAD_NAME_PREFIX } from "../../../src/protocol/datasets.ts";
import { type ComputeNode, handle, type Service } from "../service.ts";
import { type DatasetServices, refOf } from "./datasets.ts";
import { createWatcher } from "./watcher.ts";

/** How long connecting waits for the datasets folder to be read. Larger datasets appear later, as they are read. */
const ANNOUNCE_WAIT_MS = 10_000;
const RESCAN_MS = [0, 500];

export async function startDatasetService(node: ComputeNode, services: DatasetServices): Promise<Service> {
  const { uploads, cache, datasets } = services;
  const watcher = createWatcher(node, services);
  const readUpload = handle(readUploadTask, async (args, { user, signal, progress }) => {
    const { name, key, notes, areNotesKept, expected } = args;
    progress({ stage: "reading", message: "Reading the table" });
    // The line numbers in kept notes were those of another file.
    const hasStaleLines = areNotesKept && /(drop|keep)_rows|last_row/.test(notes);
    const options = { ...(hasStaleLines && { drop_rows: [], keep_rows: [], last_row: 0 }), ...args.read };
    const ref = refOf(UPLOAD_NAME_PREFIX + name, await cache.download(user, key, signal), key, notes, options);
    const read = await (areNotesKept ? datasets.checkUploadWithKeptNotes : datasets.checkUpload)(ref, expected, signal);
    // Test rows that were placed first are checked once the Hub has the upload.
    for (const delay of read.staged ? RESCAN_MS : []) setTimeout(watcher.scanSoon, delay).unref();
    return read;
  });
  const sweep = handle(sweepUploadsTask, (_, { user, signal }) => uploads.sweep(user, signal).then(() => ({})));
  const storeCsv = handle(storeCsvTask, (ref, { signal }) => datasets.storeCsv(ref, signal).then(() => ({})));
  return {
    handlers: [readUpload, sweep, storeCsv],
    announce() {
      uploads.sweepAll().catch((err) => node.log.warn({ err }, "deleted uploads could not be cleared from the cache"));
      return Promise.race([watcher.reportAll(), sleep(ANNOUNCE_WAIT_MS, undefined, { ref: false })]);
    },
  };
}

// Works out what one folder of the datasets folder holds.
import { readFileSync, statSync } from "node:fs";
import {
  type DatasetFolder,
  type DatasetRef,
  hasObject,
  importUpload,
  isImported,
  NOTES_BYTES,
  newUploadKey,
  type StoredDataset,
} from "../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { formatBytes } from "../../../src/protocol/limits.ts";
import type { ComputeNode } from "../service.ts";
import { suggestDataBlock } from "./data-block.ts";
import { type DatasetServices, refOf } from "./datasets.ts";
import { type Place, pathOf } from "./folder.ts";
import { badNotes } from "./notes.ts";
import { profileOf } from "./profile.ts";
import { stampOf } from "./table-cache.ts";

function asProblem(error: unknown): { problem: string } {
  if (error instanceof FermiacError) {
    const { suggested_read: read } = error.details;
    const line = read ? ` For a training file, dataset.md can say read: ${JSON.stringify(read)}` : "";
    return { problem: `${error.message} ${error.hint}${line}` };
  }
  if ((error as NodeJS.ErrnoException).code === "EACCES") return { problem: "The node has no permission to read it." };
  throw error;
}

export function createFolderDescriber(node: ComputeNode, { uploads, cache, datasets }: DatasetServices) {
  const fileIn = (place: Place, file: Parameters<typeof pathOf>[2]) => {
    const path = pathOf(node.settings.datasetsDir, place, file);
    return stampOf(path) && path;
  };

  function notesIn(place: Place): string | undefined {
    const path = fileIn(place, "notes");
    if (path && statSync(path).size > NOTES_BYTES)
      throw badNotes(`dataset.md is over the limit of ${formatBytes(NOTES_BYTES)}.`, "Shorten it.");
    return path && new TextDecoder().decode(readFileSync(path));
  }

  /**
   * Reads a folder's dataset. A fault in dataset.md becomes a remark, since the table is usable and nobody is there to
   * get an error.
   */
  async function read(ref: DatasetRef): Promise<StoredDataset> {
    const dataset = await datasets.open(ref);
    const [profile, fault] = [await profileOf(dataset), await datasets.notesFault(dataset)];
    return {
      ref,
      profile: fault ? { ...profile, remarks: [...profile.remarks, `${fault.message} ${fault.hint}`] } : profile,
    };
  }

  async function share(place: Place, train: string): Promise<StoredDataset> {
    const content = await cache.snapshot(null, train);
    const stored = await read(refOf(place.name, content, `datasets/${content.sha256}`, notesIn(place) ?? ""));
    const { key } = stored.ref;
    if (!(await node.hub.ask(hasObject, { key }))) await node.hub.putFile(key, cache.fileOf(content));
    return stored;
  }

  async function importTrain(place: Place, owner: string, train: string): Promise<void> {
    const ref = refOf(place.name, await cache.snapshot(owner, train), newUploadKey(owner), notesIn(place) ?? "");
    if (await node.hub.ask(isImported, ref)) return;
    using _ = uploads.hold(ref);
    const stored = await read(ref);
    await node.hub.putFile(ref.key, cache.fileOf(ref));
    await node.hub.ask(importUpload, { ...stored, amends: false });
  }

  /** The upload that this folder belongs to, once the folder's own files have been applied. */
  async function currentUpload(place: Place, user: string): Promise<DatasetRef | undefined> {
    const [train, notes] = [fileIn(place, "train"), notesIn(place)];
    if (train) await importTrain(place, user, train);
    const ref = await datasets.findUpload(user, place.name);
    if (!ref) return undefined;
    if (train || notes === undefined || notes === ref.notes) return ref;
    const amended = await read({ ...refOf(ref.name, ref, ref.key, notes, ref.read), read: ref.read });
    await node.hub.ask(importUpload, { ...amended, amends: true });
    return amended.ref;
  }

  async function checkTest(ref: DatasetRef, digest: string) {
    const dataset = await datasets.open(ref);
    const test = await datasets.openTest(dataset, digest);
    return { rows: test.rows, dataBlock: await suggestDataBlock(dataset, test) };
  }

  async function training(place: Place): Promise<{ ref?: DatasetRef; dataset?: StoredDataset; problem?: string }> {
    if (place.owner !== null) return { ref: await currentUpload(place, place.owner) };
    const dataset = await share(place, pathOf(node.settings.datasetsDir, place, "train"));
    return { ref: dataset.ref, dataset };
  }

  return async function describe(place: Place): Promise<DatasetFolder> {
    const { ref, ...found } = await training(place).catch((error) => ({ ref: undefined, ...asProblem(error) }));
    const path = fileIn(place, "test");
    if (!path) return { ...place, ...found };
    const { sha256: digest } = await cache.snapshot(place.owner, path);
    const checked = ref && (await checkTest(ref, digest).catch(asProblem));
    return { ...place, ...found, test: { digest, against: ref?.version, ...checked } };
  };
}

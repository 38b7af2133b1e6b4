// What nodes ask and tell the Hub about datasets.
import {
  findUpload,
  keepOnlyNodeFolders,
  recordImport,
  retireFile,
  saveNodeFolder,
  saveUpload,
  wasImported,
} from "../../hub/tables/datasets.ts";
import { requireStorage } from "../../hub/user-limits.ts";
import {
  commitUploadQuestion,
  hasObject,
  importUpload,
  isImported,
  reportFolder,
  reportFolders,
  resolveDatasetQuestion,
  storedUploads,
  uploadPrefix,
} from "../../protocol/datasets.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { listObjects } from "../../storage/objects.ts";
import { type Answerer, answer } from "../tool.ts";
import { resolveDataset } from "./resolve.ts";
import { commitUpload, releaseFilesSoon } from "./uploading.ts";

export const datasetAnswers: Answerer[] = [
  answer(resolveDatasetQuestion, ({ user, name }, hub) => resolveDataset(hub, user, name)),
  answer(hasObject, async ({ key }, { bucket }) => (await bucket.head(key)) !== null),
  answer(storedUploads, async ({ user }, { bucket }) =>
    (await listObjects(bucket, uploadPrefix(user))).map(({ key }) => key),
  ),
  answer(isImported, (ref, { sql }) => wasImported(sql, ref)),
  answer(reportFolder, (folder, { sql }, node) => {
    saveNodeFolder(sql, node, folder);
    return null;
  }),
  answer(reportFolders, (places, { sql }, node) => {
    keepOnlyNodeFolders(sql, node, places);
    return null;
  }),
  answer(importUpload, ({ amends, ...stored }, hub, node) => {
    const { ref } = stored;
    const current = findUpload(hub.sql, ref);
    if (amends ? current?.ref?.key !== ref.key : wasImported(hub.sql, ref)) return null;
    // It keeps the old time, so that an upload which waited for this node still counts as the later one.
    saveUpload(hub.sql, stored, current?.sentAt ?? 0);
    if (!amends) recordImport(hub.sql, node, ref);
    releaseFilesSoon(hub, ref.owner ?? "");
    return null;
  }),
  answer(commitUploadQuestion, async (read, hub) => {
    const owner = read.ref.owner ?? "";
    await requireStorage(hub, owner).catch((error) => {
      // The question may be a repeat of one that has been answered.
      if (findUpload(hub.sql, read.ref)?.ref?.key === read.ref.key) return;
      retireFile(hub.sql, read.ref);
      releaseFilesSoon(hub, owner);
      throw error;
    });
    const result = commitUpload(hub, read, Date.now());
    if (result instanceof FermiacError) throw result;
    return result;
  }),
];

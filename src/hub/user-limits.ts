// Measuring what a user stores, refusing more past their limit, and telling the nodes what is left for them to enforce.
import { uploadPrefix } from "../protocol/datasets.ts";
import { FermiacError } from "../protocol/errors.ts";
import { formatBytes } from "../protocol/limits.ts";
import { runPrefix, runsPrefix, sharedAssetsPrefix } from "../protocol/names.ts";
import type { NodeAllowance } from "../protocol/usage.ts";
import { listObjects } from "../storage/objects.ts";
import type { HubServices } from "./services.ts";
import { limitedUsers, loadAccount, markMeasured, nodeUsageOf, saveMeasures } from "./tables/accounts.ts";
import { retiredKeys } from "./tables/datasets.ts";
import { reportBytes } from "./tables/reports.ts";
import { runsUseDatasetKey, runTotals, saveRunSize, unmeasuredRuns } from "./tables/runs.ts";

/** With more runs than this to measure, one listing of all of them is quicker than one for each. */
const MOST_LISTED_APART = 20;

type Services = Pick<HubServices, "sql" | "bucket" | "nodes">;

/** A run never changes, so it is measured once. */
async function measureRuns({ sql, bucket }: Services, user: string): Promise<void> {
  const runIds = unmeasuredRuns(sql, user);
  const prefixes = runIds.length > MOST_LISTED_APART ? [runsPrefix(user)] : runIds.map((id) => runPrefix(user, id));
  const objects = (await Promise.all(prefixes.map((prefix) => listObjects(bucket, prefix)))).flat();
  const byRun = Map.groupBy(objects, ({ key }) => key.slice(runsPrefix(user).length).split("/", 1)[0]);
  for (const id of runIds) saveRunSize(sql, user, id, totalSize(byRun.get(id) ?? []));
}

const totalSize = (objects: R2Object[]): number => objects.reduce((sum, { size }) => sum + size, 0);

/** A deleted upload counts only while the user's own runs keep it: they can do nothing about other users' runs. */
async function measureUploads({ sql, bucket }: Services, user: string): Promise<number> {
  const objects = await listObjects(bucket, uploadPrefix(user));
  const givenUp = new Set(retiredKeys(sql, user).filter((key) => !runsUseDatasetKey(sql, user, key)));
  return totalSize(objects.filter(({ key }) => !givenUp.has(uploadKeyOf(key))));
}

/** The training file that an object is, or is a CSV copy of. */
export const uploadKeyOf = (key: string): string => key.replace(/\.csv$/, "");

/** What the user stores, as last measured, leaving out their files on `exceptNode`. */
export function storageOf(sql: SqlStorage, user: string, exceptNode?: string) {
  const { uploadBytes, sharedAssetBytes } = loadAccount(sql, user);
  const parts = {
    upload_bytes: uploadBytes,
    run_bytes: runTotals(sql, user).bytes + sharedAssetBytes,
    report_bytes: reportBytes(sql, user),
    workspace_bytes: nodeUsageOf(sql, user, exceptNode).bytes,
  };
  return { storage_bytes: Object.values(parts).reduce((sum, bytes) => sum + bytes), ...parts };
}

export async function measureStorage(hub: Services, user: string): Promise<void> {
  markMeasured(hub.sql, user);
  const [uploadBytes, sharedAssets] = await Promise.all([
    measureUploads(hub, user),
    listObjects(hub.bucket, sharedAssetsPrefix(user)),
    measureRuns(hub, user),
  ]);
  saveMeasures(hub.sql, user, uploadBytes, totalSize(sharedAssets));
  if (hasStorageLimit(hub, user)) sendAllowances(hub);
}

export const hasStorageLimit = ({ sql }: Pick<Services, "sql">, user: string): boolean =>
  loadAccount(sql, user).limits.storage_bytes !== null;

/** Refuses if the user is past their limit, or would be with `bytes` more. */
export async function requireStorage(hub: Services, user: string, bytes = 0): Promise<void> {
  const limit = loadAccount(hub.sql, user).limits.storage_bytes;
  if (limit === null) return;
  await measureStorage(hub, user);
  const held = storageOf(hub.sql, user).storage_bytes;
  if (held + bytes <= limit) return;
  const more = held > limit ? "" : `, and this needs at least ${formatBytes(bytes)} more`;
  throw new FermiacError(
    "storage_limit",
    `Your storage limit is ${formatBytes(limit)}. You hold ${formatBytes(held)}${more}.`,
    "Delete runs, reports, uploads or workspace files, with delete_data or on your home page, or ask the operator for more.",
  );
}

export function sendAllowances({ sql, nodes }: Pick<Services, "sql" | "nodes">, among?: string[]): void {
  for (const { id } of nodes.online({ among })) {
    const allowances = limitedUsers(sql).map((user): [string, NodeAllowance] => {
      const { storage_bytes, memory_bytes, cores } = loadAccount(sql, user).limits;
      const diskBytes = storage_bytes === null ? undefined : storage_bytes - storageOf(sql, user, id).storage_bytes;
      return [user, { diskBytes, memoryBytes: memory_bytes ?? undefined, cores: cores ?? undefined }];
    });
    nodes.send(id, { type: "allowances", allowances });
  }
}

// Which runs use each large asset that is stored once for all of them, such as a dataset's bound data.
import { sharedAssetKey } from "../../protocol/names.ts";
import type { SharedAsset } from "../../protocol/runs.ts";
import type { Table } from "./migrate.ts";

export const sharedAssetsTable: Table = {
  name: "shared_assets",
  migrations: [
    `CREATE TABLE shared_assets (
       user TEXT NOT NULL, run_id TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (user, run_id, key)
     );
     CREATE INDEX shared_assets_by_key ON shared_assets (key);
     CREATE INDEX shared_assets_by_digest ON shared_assets (user, digest);`,
  ],
};

/**
 * Registers the run as a user of the asset with this digest, and returns its R2 key. An existing object is reused only
 * if its run is recorded, since any other may be unfinished or about to be deleted.
 */
export function claimSharedAsset(
  sql: SqlStorage,
  { user, runId, asset, digest }: Record<"user" | "runId" | "asset" | "digest", string>,
): SharedAsset {
  const query = `SELECT key, run_id AS heldBy FROM shared_assets JOIN runs USING (user)
                 WHERE user = ? AND digest = ? AND runs.id = run_id LIMIT 1`;
  const [stored] = sql.exec<{ key: string; heldBy: string }>(query, user, digest).toArray();
  const claimed = stored ?? { key: sharedAssetKey(user, runId, asset) };
  sql.exec("INSERT OR IGNORE INTO shared_assets VALUES (?, ?, ?, ?)", user, runId, claimed.key, digest);
  return claimed;
}

/** Drops the claims of an abandoned or deleted run, and deletes each object that no other run uses. */
export async function releaseSharedAssets(sql: SqlStorage, bucket: R2Bucket, user: string, runId: string) {
  const ofRun = "FROM shared_assets AS own WHERE user = ? AND run_id = ?";
  const isShared = "EXISTS (SELECT 1 FROM shared_assets WHERE key = own.key AND run_id != own.run_id)";
  sql.exec(`DELETE ${ofRun} AND ${isShared}`, user, runId);
  // The last rows outlive their objects, so that a delete which fails can be repeated.
  const last = sql.exec<{ key: string }>(`SELECT key ${ofRun}`, user, runId).toArray();
  if (last.length === 0) return;
  await bucket.delete(last.map(({ key }) => key));
  sql.exec(`DELETE ${ofRun}`, user, runId);
}

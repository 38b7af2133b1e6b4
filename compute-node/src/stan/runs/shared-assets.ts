// A large asset that an earlier run also has, as every fit of one dataset has its data, is stored once.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { link, rename, stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { RUN_ASSETS } from "../../../../src/protocol/runs.ts";

const SHAREABLE: string[] = [RUN_ASSETS.data, RUN_ASSETS.inputs];
/** Below this, a copy costs less than asking the Hub. */
const LEAST_SHARED_BYTES = 64 * 1024;

/** The digest by which an asset is shared, or undefined if it is not worth sharing. */
export async function sharingDigest(asset: string, path: string): Promise<string | undefined> {
  if (!SHAREABLE.includes(asset) || (await stat(path)).size < LEAST_SHARED_BYTES) return undefined;
  const digest = createHash("sha256").update(asset);
  await pipeline(createReadStream(path), digest);
  return digest.digest("hex");
}

/** Makes `path` a hard link to `original`. It stays a copy if this node lacks that file, or its disk has no links. */
export async function replaceWithHardLink(path: string, original: string): Promise<void> {
  await link(original, `${path}.link`).then(
    () => rename(`${path}.link`, path),
    () => {},
  );
}

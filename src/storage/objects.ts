import { EXPIRING_PREFIX, type FileSource, linkedFilesFolder } from "../protocol/names.ts";
import { LINK_LIFETIME_SECONDS } from "./links.ts";

/** R2 lists and deletes at most this many keys in one call. */
const PAGE = 1000;
const DAY_SECONDS = 24 * 3600;

export async function listObjects(bucket: R2Bucket, prefix: string): Promise<R2Object[]> {
  const objects: R2Object[] = [];
  let cursor: string | undefined;
  do {
    const page = await bucket.list({ prefix, cursor, limit: PAGE });
    objects.push(...page.objects);
    cursor = page.truncated ? page.cursor : undefined;
  } while (cursor);
  return objects;
}

/** The names between `prefix` and the next slash. */
export async function listFolders(bucket: R2Bucket, prefix: string): Promise<string[]> {
  const names: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await bucket.list({ prefix, cursor, limit: PAGE, delimiter: "/" });
    names.push(...page.delimitedPrefixes.map((folder) => folder.slice(prefix.length, -1)));
    cursor = page.truncated ? page.cursor : undefined;
  } while (cursor);
  return names;
}

export async function deleteObjects(bucket: R2Bucket, prefix: string): Promise<void> {
  const keys = (await listObjects(bucket, prefix)).map(({ key }) => key);
  for (let start = 0; start < keys.length; start += PAGE) await bucket.delete(keys.slice(start, start + PAGE));
}

/** Deletes the plots, files and long results that were made from `source`, before their links expire. */
export async function deleteLinkedFiles(bucket: R2Bucket, user: string, source: FileSource): Promise<void> {
  const days = await listFolders(bucket, EXPIRING_PREFIX);
  await Promise.all(
    days.map((day) => deleteObjects(bucket, `${EXPIRING_PREFIX}${day}/${linkedFilesFolder(user, source)}`)),
  );
}

/** Deletes one page of the files whose links have expired, and says whether there may be more. */
export async function deleteExpiredFiles(bucket: R2Bucket): Promise<boolean> {
  const { objects } = await bucket.list({ prefix: EXPIRING_PREFIX, limit: PAGE });
  const lastExpiredDay = new Date(Date.now() - (LINK_LIFETIME_SECONDS + DAY_SECONDS) * 1000).toISOString().slice(0, 10);
  const expired = objects.map(({ key }) => key).filter((key) => key < EXPIRING_PREFIX + lastExpiredDay);
  if (expired.length > 0) await bucket.delete(expired);
  return expired.length === PAGE;
}

/** R2 lists and deletes at most this many keys in one call. */
const PAGE = 1000;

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

export async function deleteObjects(bucket: R2Bucket, prefix: string): Promise<void> {
  const keys = (await listObjects(bucket, prefix)).map(({ key }) => key);
  for (let start = 0; start < keys.length; start += PAGE) await bucket.delete(keys.slice(start, start + PAGE));
}

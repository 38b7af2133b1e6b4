// Signed links to what R2 holds.
import { makeZip } from "client-zip";
import { type Context, Hono } from "hono";
import mime from "mime/lite";
import { FermiacError } from "../protocol/errors.ts";
import { archiveName } from "../storage/links.ts";
import { listObjects } from "../storage/objects.ts";
import type { App } from "./context.ts";
import { openSignedLink } from "./signed-links.ts";

/** Types that a browser shows but cannot run. Anything else is a download. */
const INERT_TYPES = /^(image\/(png|jpeg|gif|webp)|text\/plain|application\/json)$/;
const PASSIVE_TYPES = /^(text\/csv|application\/zip)$/;

const gone = () =>
  new FermiacError("not_found", "This file no longer exists.", "Its run or dataset may have been deleted.");

function fileHeaders(name: string): Headers {
  const type = mime.getType(name) ?? "";
  const isInert = INERT_TYPES.test(type);
  const encodedName = encodeURIComponent(name.toWellFormed()).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return new Headers({
    "content-type":
      isInert || PASSIVE_TYPES.test(type) ? type.replace(/^text.*/, "$&; charset=utf-8") : "application/octet-stream",
    "content-disposition": `${isInert ? "inline" : "attachment"}; filename*=UTF-8''${encodedName}`,
    "content-security-policy": "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; sandbox",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "private, no-transform",
  });
}

export const nameOf = (key: string): string => key.slice(key.lastIndexOf("/") + 1);

/** One range, as `offset` and `length`; null if it lies past the end; undefined if the whole object is wanted. */
function wantedRange(header: string | undefined, size: number): { offset: number; length: number } | null | undefined {
  const [, first, last] = header?.match(/^bytes=(\d*)-(\d*)$/) ?? [];
  if (!first && !last) return undefined;
  const offset = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(Number(last) + 1, size) : size;
  return offset < end ? { offset, length: end - offset } : null;
}

interface FileVersion {
  size: number;
  etag: string;
}

/**
 * Answers with a file, or the range of it that the request asks for, never as content that a browser would run.
 * `read` returns those bytes.
 */
export async function serveRange(
  c: Context<App>,
  name: string,
  { size, etag }: FileVersion,
  read: (range: { offset: number; length: number }) => Promise<ReadableStream | null>,
): Promise<Response> {
  // A download that resumes after its file was replaced starts again, instead of joining halves of two files.
  const isSameFile = [undefined, etag].includes(c.req.header("if-range"));
  const range = isSameFile ? wantedRange(c.req.header("range"), size) : undefined;
  if (range === null) return new Response(null, { status: 416, headers: { "content-range": `bytes */${size}` } });
  const headers = fileHeaders(name);
  headers.set("accept-ranges", "bytes");
  headers.set("etag", etag);
  headers.set("content-length", String(range?.length ?? size));
  if (range) headers.set("content-range", `bytes ${range.offset}-${range.offset + range.length - 1}/${size}`);
  return new Response(await read(range ?? { offset: 0, length: size }), { status: range ? 206 : 200, headers });
}

export async function serveObject(c: Context<App>, key: string, name = nameOf(key)): Promise<Response> {
  const { BUCKET } = c.env;
  const whole = c.req.header("range") ? undefined : await BUCKET.get(key);
  const stored = whole === undefined ? await BUCKET.head(key) : whole;
  if (!stored) throw gone();
  return serveRange(c, name, { size: stored.size, etag: stored.httpEtag }, async (range) => {
    const object = whole ?? (await BUCKET.get(key, range.length < stored.size ? { range } : {}));
    if (!object) throw gone();
    return object.body;
  });
}

async function* archiveEntries(bucket: R2Bucket, files: { key: string; name: string }[]) {
  for (const { key, name } of files) {
    const object = await bucket.get(key);
    if (!object) throw gone();
    yield { name, size: object.size, lastModified: object.uploaded, input: object.body };
  }
}

/** What the link signs. Its last segment is checked too, or it could pass a file off under any name. */
export async function openNamedLink(
  c: Context<App>,
  purpose: string,
  nameFor: (signed: string) => string,
): Promise<string> {
  const { subject: signed } = await openSignedLink(c, purpose);
  if (c.req.param("name") === nameFor(signed)) return signed;
  throw new FermiacError("forbidden", "This link is not valid.", "Copy the whole link, unchanged.");
}

export const fileRoutes = new Hono<App>()
  .get("/files/:token/:name", async (c) => serveObject(c, await openNamedLink(c, "file", nameOf)))
  .get("/archives/:token/:name", async (c) => {
    const contents = await openNamedLink(c, "archive", (signed) => `${archiveName(signed)}.zip`);
    const [prefix = "", ...others] = contents.split("\n");
    const objects = await listObjects(c.env.BUCKET, prefix);
    if (objects.length === 0) throw gone();
    const name = archiveName(prefix);
    const entries = archiveEntries(c.env.BUCKET, [
      ...objects.map(({ key }) => ({ key, name: `${name}/${key.slice(prefix.length)}` })),
      ...others.map((key) => ({ key, name: `${name}/${nameOf(key)}` })),
    ]);
    return new Response(makeZip(entries), { headers: fileHeaders(`${name}.zip`) });
  });

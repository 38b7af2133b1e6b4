// A workspace's files as raw bytes, by key or by signed link.
import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { RELAY_PATH } from "../hub/relays.ts";
import { fileUploadPage } from "../pages/file-upload.ts";
import { errorPage, pageResponse } from "../pages/layout.ts";
import { errorResultSchema, FermiacError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Reply, Result } from "../protocol/replies.ts";
import { RELAY_READY, statFileTask, transferBroken } from "../protocol/workspace-files.ts";
import { WORKSPACE_FILE_LINK, WORKSPACE_UPLOAD_LINK } from "../tools/files/links.ts";
import { type App, callOperation, hubOf } from "./context.ts";
import { nameOf, openNamedLink, serveRange } from "./file-routes.ts";
import { httpReply } from "./replies.ts";
import { openSignedLink } from "./signed-links.ts";

const FILE_ROUTE = "/v1/workspaces/:workspace/files/:path{.+}";
const waitMs = LIMITS.runtimeSeconds * 1000;

interface Place {
  workspace: string;
  path: string;
}

function resultOf({ result, isError }: Reply): Result {
  if (isError) throw FermiacError.from(errorResultSchema.parse(result));
  // The wait ends early only if the node has gone.
  if (result.status === "running") throw transferBroken();
  return result;
}

/** Starts a transfer, and resolves once the node is ready for its bytes. Throws if it was refused. */
async function beginTransfer(c: Context<App>, operation: string, args: object) {
  const ready = Promise.withResolvers<string>();
  const ended = callOperation(c, operation, args, {
    waitMs,
    onEvent: ({ name, data }) => name === RELAY_READY && ready.resolve(String(data.relay)),
  });
  const refused = ended.then(resultOf).then(() => ready.promise);
  return { relayUrl: `https://hub${RELAY_PATH}${await Promise.race([ready.promise, refused])}`, ended };
}

async function putWorkspaceFile(c: Context<App>, place: Place): Promise<Response> {
  const { upload, offset = 0, size } = c.req.query();
  const { body, headers } = c.req.raw;
  const declared = headers.get("content-length");
  const length = declared === null ? (body ? undefined : 0) : Number(declared);
  if (upload === undefined ? offset !== 0 || size !== undefined : length === undefined || size === undefined) {
    const message = "A part of a file needs upload, offset and size in its query, and a Content-Length.";
    throw new FermiacError("invalid_upload", message, "To send a file whole, give none of the three.");
  }
  const resume = upload === undefined ? undefined : { upload, offset: Number(offset), size: Number(size) };
  const { relayUrl, ended } = await beginTransfer(c, "write_file", { ...place, length, resume });
  // The job reports a stream that breaks, with its cause.
  const sent = hubOf(c.env).fetch(`${relayUrl}?part=0`, { method: "PUT", body });
  sent.catch(() => {});
  const result = resultOf(await ended);
  return c.json(result, result.status === "partial" ? 202 : 200);
}

async function getWorkspaceFile(c: Context<App>, place: Place): Promise<Response> {
  const { bytes, etag } = statFileTask.result.parse(resultOf(await callOperation(c, "stat_file", place)));
  return serveRange(c, nameOf(place.path), { size: bytes, etag }, async (range) => {
    if (range.length === 0 || c.req.method === "HEAD") return null;
    const { relayUrl, ended } = await beginTransfer(c, "read_file", { ...place, ...range, etag });
    c.executionCtx.waitUntil(ended);
    const response = await hubOf(c.env).fetch(relayUrl);
    if (!response.ok) throw transferBroken();
    return response.body;
  });
}

/** A link stands in for its user's key, for the one place that it names. */
function placeOfLink(c: Context<App>, subject: string): Place {
  const [user = "", workspace = "", ...names] = subject.split("/");
  c.set("user", user);
  return { workspace, path: names.join("/") };
}

async function openUploadLink(c: Context<App>): Promise<Place & { isFolder: boolean }> {
  const { subject } = await openSignedLink(c, WORKSPACE_UPLOAD_LINK);
  return { ...placeOfLink(c, subject), isFolder: subject.endsWith("/") };
}

export const workspaceFileRoutes = new Hono<App>()
  .put(FILE_ROUTE, requireUser, (c) => putWorkspaceFile(c, c.req.param()))
  .get(FILE_ROUTE, requireUser, (c) => getWorkspaceFile(c, c.req.param()))
  .delete(FILE_ROUTE, requireUser, async (c) => httpReply(c, await callOperation(c, "delete_file", c.req.param())))

  .get(`/${WORKSPACE_FILE_LINK}/:token/:name`, async (c) =>
    getWorkspaceFile(c, placeOfLink(c, await openNamedLink(c, WORKSPACE_FILE_LINK, nameOf))),
  )
  .get(`/${WORKSPACE_UPLOAD_LINK}/:token`, async (c) => {
    try {
      return pageResponse(fileUploadPage(await openUploadLink(c)));
    } catch (error) {
      if (!(error instanceof FermiacError)) throw error;
      return errorPage({ message: error.message, hint: "Ask your assistant for a new upload link." }, 403);
    }
  })
  .put(`/${WORKSPACE_UPLOAD_LINK}/:token/:name?`, async (c) => {
    const { workspace, path, isFolder } = await openUploadLink(c);
    return putWorkspaceFile(c, { workspace, path: isFolder ? path + (c.req.param("name") ?? "") : path });
  });

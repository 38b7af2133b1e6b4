// Training files in and out. These are also all that `--upload-port` serves.
import { hash } from "node:crypto";
import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { errorPage, pageResponse } from "../pages/layout.ts";
import { uploadPage } from "../pages/upload.ts";
import { uploadReport } from "../pages/upload-report.ts";
import { newUploadKey, SAVED_TABLE_SUFFIX, storedDatasetSchema, uploadResultSchema } from "../protocol/datasets.ts";
import { FermiacError } from "../protocol/errors.ts";
import { nameSchema } from "../protocol/names.ts";
import type { Reply } from "../protocol/replies.ts";
import { type App, ask, type CallOptions, callOperation } from "./context.ts";
import { serveObject } from "./file-routes.ts";
import { httpReply, readJson } from "./replies.ts";
import { openSignedLink } from "./signed-links.ts";
import { openForm } from "./upload-form.ts";

/** The upload page asks again after this long, so that it can say what is happening. */
const PAGE_WAIT_MS = 2000;

const storedDataset = async (c: Context<App>, dataset: unknown) =>
  storedDatasetSchema.parse(await ask(c, "stored_dataset", { dataset }));

const uploadReply = (c: Context<App>, reply: Reply): Response =>
  reply.result.status === "pending" ? c.json(reply.result, 202) : httpReply(c, reply);

function checkedName(name: string): string {
  if (nameSchema.safeParse(name).success) return name;
  throw new FermiacError(
    "invalid_name",
    `${JSON.stringify(name.slice(0, 100))} cannot name a dataset.`,
    "Use 1 to 64 letters, digits, _ or -.",
  );
}

/** Where the name cannot keep every letter, a digest of the file's name keeps two such files apart. */
function nameOfFile(fileName: string): string {
  const stem = fileName.replace(/(\.\w+)?(\.gz)?$/, "").normalize("NFKD");
  const name = stem.replace(/(?<=[a-z])\p{M}+/giu, "").replace(/[\s!-,./:-@[-^`{-~]+/g, "_");
  if (nameSchema.safeParse(name).success && /[a-z\d]/i.test(name)) return name;
  const kept = name
    .replace(/[^\w-]+/g, "_")
    .slice(0, 55)
    .replace(/^_+|_+$/g, "");
  return stem ? `${kept || "table"}_${hash("sha256", stem).slice(0, 8)}` : "train";
}

interface Target {
  name?: string;
  link?: string;
  attempt?: string;
  /** The form will have no file, so a link that has been used may send it. */
  isReread?: boolean;
}

/**
 * Receives an upload form. `target` says where it goes, or throws to refuse it. Without a name from it, the file's own
 * is used.
 */
async function upload(c: Context<App>, target: () => Target | Promise<Target>, options?: CallOptions): Promise<Reply> {
  const form = openForm(c.req.raw);
  try {
    const { name, link, attempt, isReread } = await target();
    await ask(c, "check_upload", {
      name: name === undefined ? name : checkedName(name),
      link: isReread ? undefined : link,
    });
    const key = newUploadKey(c.get("user"));
    const { fileName, ...sent } = await form.receive(c.env.BUCKET, key);
    const args = { ...sent, link, attempt };
    if (fileName === undefined)
      return await callOperation(c, link ? "reread_link_upload" : "reread_upload", { ...args, name }, options);
    return await callOperation(c, "submit_upload", { ...args, name: name ?? nameOfFile(fileName), key }, options);
  } catch (error) {
    await form.discardRest();
    throw error;
  }
}

/** The link stands in for its user's key, for this one upload. */
async function openUploadLink(c: Context<App>): Promise<Target> {
  const [user = "", link = "", name] = (await openSignedLink(c, "upload")).subject.split("/");
  c.set("user", user);
  const { name: chosen, attempt, reread } = c.req.query();
  return { link, name: name || chosen || undefined, attempt: attempt?.slice(0, 64), isReread: reread !== undefined };
}

/** What became of the file that a link sent: a page if it was stored, and otherwise JSON. */
async function linkState(c: Context<App>): Promise<Response> {
  const reply = await callOperation(c, "link_upload_state", await openUploadLink(c), { waitMs: PAGE_WAIT_MS });
  if (reply.result.status !== "ok") return uploadReply(c, reply);
  const { replaced } = uploadResultSchema.pick({ replaced: true }).parse(reply.result);
  return pageResponse(uploadReport(storedDatasetSchema.parse(reply.result), replaced));
}

export const datasetRoutes = new Hono<App>()
  .post("/dataset/:name{.+}", requireUser, async (c) =>
    uploadReply(c, await upload(c, () => ({ name: c.req.param("name") }))),
  )
  .get("/train/:dataset{.+}", requireUser, async (c) => {
    const { ref, profile } = await storedDataset(c, c.req.param("dataset"));
    const file = c.req.query("file") ?? "train.csv";
    const asSent = `train.${profile.format}`;
    if (file === "train.csv" && ref.key.endsWith(SAVED_TABLE_SUFFIX))
      return serveObject(c, String((await ask(c, "store_csv", { dataset: ref.name })).key), file);
    if (file === "train.csv" || file === asSent) return serveObject(c, ref.key, asSent);
    if (file === "dataset.md" && ref.notes) return c.text(ref.notes, 200, { "x-content-type-options": "nosniff" });
    throw new FermiacError(
      "not_found",
      `${ref.name} has no such file to serve.`,
      "Only train.csv and dataset.md are served.",
    );
  })

  .get("/upload/:token", async (c) => {
    try {
      const opened = await openUploadLink(c);
      await ask(c, "check_upload", opened);
      return await pageResponse(uploadPage(opened.name));
    } catch (error) {
      if (!(error instanceof FermiacError)) throw error;
      if (error.code === "link_used") return pageResponse(uploadPage(undefined, { isUsed: true }), { status: 403 });
      return errorPage({ message: error.message, hint: "Ask your assistant for a new upload link." }, 403);
    }
  })
  .get("/upload/:token/state", linkState)
  .post("/upload/:token", async (c) => {
    const isPage = c.req.header("accept")?.includes("text/html");
    const reply = await upload(c, () => openUploadLink(c), isPage ? { waitMs: PAGE_WAIT_MS } : {});
    return isPage && reply.result.status === "ok" ? linkState(c) : uploadReply(c, reply);
  })

  .post("/uploads", requireUser, async (c) => c.json(await ask(c, "begin_transfer", await readJson(c))))
  .put("/uploads/:id/:part", requireUser, async (c) => {
    const [id, part] = [c.req.param("id"), Number(c.req.param("part"))];
    const { key, multipart } = await ask(c, "locate_part", {
      id,
      part,
      bytes: Number(c.req.header("content-length") ?? 0),
    });
    const stored = await c.env.BUCKET.resumeMultipartUpload(String(key), String(multipart)).uploadPart(
      part,
      c.req.raw.body ?? "",
    );
    return c.json(await ask(c, "record_part", { id, ...stored }));
  })
  .post("/uploads/:id", requireUser, async (c) =>
    uploadReply(c, await callOperation(c, "finish_transfer", { id: c.req.param("id"), body: await readJson(c) })),
  );

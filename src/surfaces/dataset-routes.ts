// Training files in and out. These are also all that `--upload-port` serves.
import { type Context, Hono } from "hono";
import { requireUser } from "../auth/guards.ts";
import { errorPage, pageResponse } from "../pages/layout.ts";
import { uploadPage } from "../pages/upload.ts";
import { uploadReport } from "../pages/upload-report.ts";
import { newUploadKey, SAVED, storedDatasetSchema } from "../protocol/datasets.ts";
import { errorResultSchema, FermiacError } from "../protocol/errors.ts";
import { nameSchema } from "../protocol/names.ts";
import type { Reply, Result } from "../protocol/replies.ts";
import { createLinks } from "../storage/links.ts";
import { type App, callOperation } from "./context.ts";
import { serveObject } from "./file-routes.ts";
import { httpReply, readJson } from "./replies.ts";
import { openForm } from "./upload-form.ts";

/** An operation's result, with its error thrown. */
async function ask(c: Context<App>, operation: string, args: unknown): Promise<Result> {
  const { result, isError } = await callOperation(c, operation, args);
  if (isError) throw FermiacError.from(errorResultSchema.parse(result));
  return result;
}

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

function nameOfFile(fileName: string): string {
  const stem = fileName.replace(/\.\w+$/, "");
  return stem.replace(/[^\w-]+/g, "_").slice(0, 64) || "train";
}

/** `target` may refuse. With no name from it, the file's own is taken. */
async function upload(c: Context<App>, target: () => { name?: string; link?: string }): Promise<Reply> {
  const form = openForm(c.req.raw);
  try {
    const { name: given, link } = target();
    await ask(c, "check_upload", { name: given === undefined ? undefined : checkedName(given), link });
    const key = newUploadKey(c.get("user"));
    const { notes, fileName } = await form.receive(c.env.BUCKET, key);
    return await callOperation(c, "submit_upload", { name: given ?? nameOfFile(fileName), key, notes, link });
  } catch (error) {
    await form.discardRest();
    throw error;
  }
}

/** The link stands in for its user's key, for this one upload. */
function openLink(c: Context<App>): { link: string; name?: string } {
  const [user = "", link = "", name] = createLinks(c.env.LINK_SECRET)
    .verify("upload", c.req.param("token") ?? "")
    .split("/");
  c.set("user", user);
  return { link, name: name || c.req.query("name") };
}

export const datasetRoutes = new Hono<App>()
  .post("/dataset/:name{.+}", requireUser, async (c) =>
    uploadReply(c, await upload(c, () => ({ name: c.req.param("name") }))),
  )
  .get("/train/:dataset{.+}", requireUser, async (c) => {
    const { ref, profile } = await storedDataset(c, c.req.param("dataset"));
    const file = c.req.query("file") ?? "train.csv";
    const asSent = `train.${profile.format}`;
    if (file === "train.csv" && ref.key.endsWith(SAVED))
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
      const opened = openLink(c);
      await ask(c, "check_upload", opened);
      return await pageResponse(uploadPage(opened.name));
    } catch (error) {
      if (!(error instanceof FermiacError)) throw error;
      return errorPage({ message: error.message, hint: "Ask your assistant for a new upload link." }, 403);
    }
  })
  .post("/upload/:token", async (c) => {
    const reply = await upload(c, () => openLink(c));
    if (reply.result.status !== "ok" || !c.req.header("accept")?.includes("text/html")) return uploadReply(c, reply);
    return pageResponse(uploadReport(await storedDataset(c, reply.result.dataset)));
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

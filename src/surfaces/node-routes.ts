// What a compute node calls: its socket, R2, relays and the Hub's questions.
import { type Context, Hono } from "hono";
import { z } from "zod";
import { requireNode } from "../auth/guards.ts";
import { KEY_ID_HEADER } from "../hub/nodes.ts";
import { FermiacError } from "../protocol/errors.ts";
import { NODE_HEADER, type Outcome, PROTOCOL_HEADER, PROTOCOL_VERSION } from "../protocol/messages.ts";
import { nameSchema } from "../protocol/names.ts";
import { createLinks } from "../storage/links.ts";
import { parseArguments } from "../tools/arguments.ts";
import { type App, hubOf } from "./context.ts";
import { serveObject } from "./file-routes.ts";
import { readJson } from "./replies.ts";

const QUESTION_BYTES = 16 * 1024 * 1024;

const objectQuery = z.object({
  key: z.string().min(1).max(1024),
  upload: z.string().default(""),
  part: z.coerce.number().int().default(1),
});
const partsSchema = z.array(z.object({ partNumber: z.number(), etag: z.string() }));

const queryOf = (c: Context<App>) => parseArguments("The route", objectQuery, c.req.query());
const linkTo = (c: Context<App>, key: string) => c.json({ link: createLinks(c.env.LINK_SECRET).file(key) });

export const nodeRoutes = new Hono<App>()
  .basePath("/node")
  .use(requireNode, async (c, next) => {
    const theirs = c.req.header(PROTOCOL_HEADER);
    if (theirs !== String(PROTOCOL_VERSION)) {
      const message = `The Worker speaks protocol ${PROTOCOL_VERSION} and the node ${theirs ?? "none"}.`;
      throw new FermiacError(
        "protocol_conflict",
        message,
        "Run `fermiac deploy` and `fermiac node` from the same version.",
      );
    }
    parseArguments("A node", z.object({ id: nameSchema }), { id: c.req.header(NODE_HEADER) });
    await next();
  })
  .get("/connect", (c) => {
    if (c.req.header("upgrade")?.toLowerCase() !== "websocket") {
      throw new FermiacError("invalid_request", "This route takes only a WebSocket.", "Run `fermiac node`.");
    }
    const request = new Request(c.req.raw);
    request.headers.set(KEY_ID_HEADER, c.get("keyId"));
    return hubOf(c.env).fetch(request);
  })
  .on(["GET", "PUT"], "/relay/:id", (c) => hubOf(c.env).fetch(c.req.raw))
  .get("/object", (c) => serveObject(c, queryOf(c).key))
  .put("/object", async (c) => {
    const { key } = queryOf(c);
    await c.env.BUCKET.put(key, c.req.raw.body ?? "");
    return linkTo(c, key);
  })
  .post("/parts", async (c) => c.json({ upload: (await c.env.BUCKET.createMultipartUpload(queryOf(c).key)).uploadId }))
  .put("/parts", async (c) => {
    const { key, upload, part } = queryOf(c);
    return c.json(await c.env.BUCKET.resumeMultipartUpload(key, upload).uploadPart(part, c.req.raw.body ?? ""));
  })
  .post("/parts/complete", async (c) => {
    const { key, upload } = queryOf(c);
    const parts = parseArguments("The route", partsSchema, await readJson(c));
    // A retry may follow a completion whose answer was lost.
    if (!(await c.env.BUCKET.head(key))) await c.env.BUCKET.resumeMultipartUpload(key, upload).complete(parts);
    return linkTo(c, key);
  })
  .post("/ask/:name", async (c) => {
    const params = await readJson(c, QUESTION_BYTES);
    const outcome: Outcome = JSON.parse(
      await hubOf(c.env).answer(c.req.header(NODE_HEADER) ?? "", c.req.param("name"), params),
    );
    // Never a 5xx, which the node would retry for ever.
    return outcome.ok ? c.json({ answer: outcome.value }) : c.json(outcome.error, 400);
  });

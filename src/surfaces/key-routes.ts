import { Hono } from "hono";
import { z } from "zod";
import { requireAdmin } from "../auth/guards.ts";
import { authOf, forgetIdentities } from "../auth/identify.ts";
import { nameSchema } from "../protocol/names.ts";
import { parseArguments } from "../tools/arguments.ts";
import { type App, hubOf } from "./context.ts";
import { readJson } from "./replies.ts";

const newKeySchema = z.strictObject({ user: nameSchema, kind: z.enum(["user", "node"]).default("user") });

export const keyRoutes = new Hono<App>()
  .use("/admin/*", requireAdmin)
  .get("/admin/keys", async (c) => c.json({ status: "ok", keys: await authOf(c.env).listKeys() }))
  .post("/admin/keys", async (c) => {
    const { user, kind } = parseArguments("A new key", newKeySchema, await readJson(c));
    return c.json({ status: "ok", ...(await authOf(c.env).createKey(user, kind)) });
  })
  .delete("/admin/keys/:id", async (c) => {
    await authOf(c.env).revokeKey(c.req.param("id"));
    forgetIdentities();
    await hubOf(c.env).disconnectKey(c.req.param("id"));
    return c.json({ status: "ok" });
  });

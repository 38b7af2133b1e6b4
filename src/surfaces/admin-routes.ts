// The operator's routes: keys, use and limits.
import { Hono } from "hono";
import { requireAdmin } from "../auth/guards.ts";
import { authOf } from "../auth/identify.ts";
import type { App } from "./context.ts";
import { createKey, labUsage, revokeKey, setLimits } from "./operator.ts";
import { readJson } from "./replies.ts";

export const adminRoutes = new Hono<App>()
  .use("/admin/*", requireAdmin)
  .get("/admin/keys", async (c) => c.json({ status: "ok", keys: await authOf(c.env).listKeys() }))
  .post("/admin/keys", async (c) => c.json({ status: "ok", ...(await createKey(c, await readJson(c))) }))
  .delete("/admin/keys/:id", async (c) => {
    await revokeKey(c, c.req.param("id"));
    return c.json({ status: "ok" });
  })
  .get("/admin/usage", async (c) => c.json(await labUsage(c)))
  .patch("/admin/limits/:user", async (c) => c.json(await setLimits(c, c.req.param("user"), await readJson(c))));

// The pages that the admin key opens.
import { type Context, Hono } from "hono";
import { authOf } from "../../auth/identify.ts";
import { confirmPage } from "../../pages/home/forms.ts";
import {
  type FormState,
  keysPage,
  labPage,
  limitTexts,
  newKeyPage,
  OPERATOR_PATHS,
  userPage,
} from "../../pages/home/operator.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { parseSize } from "../../protocol/sizes.ts";
import type { UserLimits } from "../../protocol/usage.ts";
import { pageOf } from "../../tools/account/paging.ts";
import { type App, originOf } from "../context.ts";
import { createKey, labUsage, revokeKey, setLimits } from "../operator.ts";
import { listRequestOf, otherPages } from "./paging.ts";
import { formOf, redirectWithNotice, refusalOf, sessionOf, show } from "./signed-in.ts";

export async function showLab(c: Context<App>): Promise<Response> {
  const [lab, request] = [await labUsage(c), listRequestOf(c)];
  const { items, next } = pageOf(lab.users, request, ({ user }) => user);
  return show(c, labPage(lab, { items, query: request.query, ...otherPages(c, next) }));
}

async function showKeys(c: Context<App>, state?: Partial<FormState>, status?: number): Promise<Response> {
  const [keys, request] = [await authOf(c.env).listKeys(), listRequestOf(c)];
  const { items, next } = pageOf(keys.toReversed(), request, ({ id, user }) => `${id} ${user}`);
  return show(c, keysPage({ items, query: request.query, ...otherPages(c, next) }, stateOf(c, state)), status);
}

const stateOf = (c: Context<App>, more?: Partial<FormState>): FormState => ({
  ...more,
  formToken: sessionOf(c).formToken,
});

/** One user's usage and limits, which an empty change of limits returns. */
const usageOf = (c: Context<App>, user: string) => setLimits(c, user, {});

async function showUser(c: Context<App>, user: string, state?: Partial<FormState>, status?: number) {
  const [usage, keys] = await Promise.all([usageOf(c, user), authOf(c.env).listKeys()]);
  const own = keys.filter((key) => key.user === user && key.kind === "user");
  return show(c, userPage(usage, own, stateOf(c, state)), status);
}

function readLimit(name: string, text: string): number | null {
  if (text === "") return null;
  const value = name === "cores" ? Number(text.match(/^\d{1,6}$/)) : parseSize(text);
  if (value) return value;
  const hint = `Give ${name === "cores" ? "a whole number" : "a size such as 500 MB or 8 GB"}, or leave it empty for no limit.`;
  throw new FermiacError("invalid_arguments", `“${text}” is not a limit.`, hint);
}

/** The limits that were edited. The others are left out, since the form shows them rounded. */
function changedLimits(typed: Record<string, string>, current: UserLimits): Partial<UserLimits> {
  const edited = Object.entries(limitTexts(current)).filter(([name, shown]) => (typed[name] ?? shown) !== shown);
  return Object.fromEntries(edited.map(([name]) => [name, readLimit(name, typed[name]?.trim() ?? "")]));
}

export const operatorPages = new Hono<App>()
  .get("/users/:user", (c) => showUser(c, c.req.param("user")))
  .post("/users/:user", async (c) => {
    const [user, typed] = [c.req.param("user"), await formOf(c)];
    try {
      await setLimits(c, user, changedLimits(typed, (await usageOf(c, user)).limits));
      return redirectWithNotice(c, OPERATOR_PATHS.user(user), "saved");
    } catch (error) {
      const { refusal, status } = await refusalOf(c, error);
      return showUser(c, user, { typed, refusal }, status);
    }
  })
  .get("/keys", (c) => showKeys(c))
  .post("/keys", async (c) => {
    const typed = await formOf(c);
    try {
      return await show(c, newKeyPage(await createKey(c, { user: typed.user, kind: typed.kind }), originOf(c)));
    } catch (error) {
      const { refusal, status } = await refusalOf(c, error);
      return showKeys(c, { typed, refusal }, status);
    }
  })
  .get("/keys/:id/revoke", async (c) => {
    const key = (await authOf(c.env).listKeys()).find(({ id }) => id === c.req.param("id"));
    if (!key) throw new FermiacError("unknown_key", "There is no such key.", "It may be revoked already.");
    const ending =
      key.kind === "node" ? "A node that uses it is disconnected." : "Their apps and sign-ins end with it.";
    const detail = `${ending} All data is kept. This cannot be undone, but you can make a new key.`;
    const question = { title: `Revoke the key ${key.id} of ${key.user}?`, detail, button: "Revoke the key" };
    return show(c, confirmPage(question, OPERATOR_PATHS.keys, sessionOf(c).formToken));
  })
  .post("/keys/:id/revoke", async (c) => {
    await revokeKey(c, c.req.param("id"));
    return redirectWithNotice(c, OPERATOR_PATHS.keys, "revoked");
  });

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
import { type App, originOf } from "../context.ts";
import { createKey, labUsage, revokeKey, setLimits } from "../operator.ts";
import { formOf, goOn, refusalOf, sessionOf, show } from "./signed-in.ts";
import { queryOf } from "./user-pages.ts";

export const showLab = async (c: Context<App>): Promise<Response> => show(c, labPage(await labUsage(c), queryOf(c)));

const stateOf = (c: Context<App>, more?: Partial<FormState>): FormState => ({
  ...more,
  formToken: sessionOf(c).formToken,
});

/** Changing nothing is how one user's use is read. */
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

/** Only the fields that were edited: the others show rounded sizes. */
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
      return goOn(c, OPERATOR_PATHS.user(user), "saved");
    } catch (error) {
      const { refusal, status } = await refusalOf(c, error);
      return showUser(c, user, { typed, refusal }, status);
    }
  })
  .get("/keys", async (c) => show(c, keysPage(await authOf(c.env).listKeys(), stateOf(c))))
  .post("/keys", async (c) => {
    const typed = await formOf(c);
    try {
      return await show(c, newKeyPage(await createKey(c, { user: typed.user, kind: typed.kind }), originOf(c)));
    } catch (error) {
      const { refusal, status } = await refusalOf(c, error);
      return show(c, keysPage(await authOf(c.env).listKeys(), stateOf(c, { typed, refusal })), status);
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
    return goOn(c, OPERATOR_PATHS.keys, "revoked");
  });

// The guard of the signed-in pages, and how they are sent.
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { every } from "hono/combine";
import { checkHost } from "../../auth/origins.ts";
import { findSession, requireFormToken, requireOwnPage, type Session } from "../../auth/session.ts";
import { messagePage, refusalNotice, signInPage } from "../../pages/home/forms.ts";
import { framed, type Link } from "../../pages/home/frame.ts";
import { OPERATOR_PATHS } from "../../pages/home/operator.ts";
import { type Page, pageResponse } from "../../pages/layout.ts";
import { type ErrorResult, FermiacError } from "../../protocol/errors.ts";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import { type App, originOf } from "../context.ts";
import { httpError } from "../replies.ts";
import { LISTS } from "./lists.ts";

const FORM_BYTES = 32 * 1024;

/** A redirect names one of these in `done`, so no address can put words of its own on a page. */
const NOTICES = {
  deleted: "It was deleted.",
  cancelled: "The job has ended.",
  disconnected: "The app was disconnected.",
  revoked: "The key was revoked.",
  saved: "Saved.",
};
export type Notice = keyof typeof NOTICES;

const USER_TABS: Link[] = [
  { label: "Overview", href: "/" },
  ...LISTS.map(({ name, title }) => ({ label: title, href: HOME_PATHS.list(name) })),
];
const OPERATOR_TABS: Link[] = [
  { label: "Nodes and users", href: "/" },
  { label: "Keys", href: OPERATOR_PATHS.keys },
];

const sessions = new WeakMap<Context<App>, Session>();

/** The session of a request that has passed `requireSignIn`. */
export function sessionOf(c: Context<App>): Session {
  const session = sessions.get(c);
  if (!session) throw new Error("The route has no guard.");
  return session;
}

export async function formOf(c: Context<App>): Promise<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(await c.req.text()));
}

export async function show(c: Context<App>, page: Page, status = 200): Promise<Response> {
  const session = sessions.get(c);
  const tabs = session?.isOperator ? OPERATOR_TABS : USER_TABS;
  const whole = session
    ? framed(page, {
        who: session.isOperator ? "Operator" : session.user,
        formToken: session.formToken,
        tabs,
        currentTab: tabs.find(({ href }) => c.req.path === href || c.req.path.startsWith(`${href}/`))?.href,
        notice: Object.entries(NOTICES).find(([name]) => name === c.req.query("done"))?.[1],
      })
    : page;
  const response = await pageResponse(whole, { status });
  // With no referrer at all, a browser would not name this origin when it sends the page's forms.
  response.headers.set("referrer-policy", "same-origin");
  return response;
}

export const redirectWithNotice = (c: Context<App>, path: string, done: Notice): Response =>
  c.redirect(`${path}?done=${done}`, 303);

export const noSuchPage = () => new FermiacError("not_found", "There is no such page.", "Start from the overview.");

/** What a route threw, as the API would report it. */
export async function refusalOf(c: Context<App>, error: unknown): Promise<{ refusal: ErrorResult; status: number }> {
  const response = httpError(error as Error, c);
  return { refusal: await response.json(), status: response.status };
}

/** Shows an error as a page. A hint that names a tool is left out, since it means nothing to someone in a browser. */
export async function showError(error: Error, c: Context<App>): Promise<Response> {
  const { refusal, status } = await refusalOf(c, error);
  const hint = status === 404 ? "It may have been deleted." : /\w_\w/.test(refusal.hint) ? "" : refusal.hint;
  return show(c, messagePage("That did not work", refusalNotice({ ...refusal, hint })), status);
}

export const checkRequest: MiddlewareHandler<App> = every(
  async (c, next) => {
    checkHost(c, originOf(c));
    if (c.req.method === "POST") requireOwnPage(c);
    await next();
  },
  bodyLimit({
    maxSize: FORM_BYTES,
    onError() {
      throw new FermiacError("too_large", "The form is too long.", "Go back and shorten it.");
    },
  }),
);

/** Lets in a signed-in user, the operator, or either, and checks every form that they send. */
export const requireSignIn = (who: "user" | "operator" | "either"): MiddlewareHandler<App> =>
  every(checkRequest, async (c, next) => {
    const session = await findSession(c);
    if (!session) {
      const { pathname, search } = new URL(c.req.url);
      return show(c, signInPage(who === "either" ? "/" : pathname + search), pathname === "/" ? 200 : 401);
    }
    sessions.set(c, session);
    if (who !== "either" && session.isOperator !== (who === "operator")) {
      const needed = session.isOperator ? "a user's key" : "the admin key";
      throw new FermiacError("forbidden", `This page needs ${needed}.`, "Sign out, and sign in with that key.");
    }
    if (c.req.method === "POST") requireFormToken(session, (await formOf(c)).form_token);
    if (!session.isOperator) c.set("user", session.user);
    await next();
  });

// The server's own address: signing in and out, and the pages behind it.
import { Hono } from "hono";
import { signIn, signOut } from "../../auth/session.ts";
import { signInPage } from "../../pages/home/forms.ts";
import type { App } from "../context.ts";
import { operatorPages, showLab } from "./operator-pages.ts";
import { checkRequest, formOf, noSuchPage, refusalOf, requireSignIn, sessionOf, show, showError } from "./signed-in.ts";
import { showOverview, userPages } from "./user-pages.ts";

/** Signing in leads only to these pages, so it cannot be used to send someone to another site. */
const OWN_PAGE = /^\/(home|operator)\/[!-~]*$/;

export const homeRoutes = new Hono<App>()
  .onError(showError)
  .get("/", requireSignIn("either"), (c) => (sessionOf(c).isOperator ? showLab(c) : showOverview(c)))
  .on("GET", ["/sign-in", "/home", "/operator"], (c) => c.redirect("/", 303))
  .post("/sign-in", checkRequest, async (c) => {
    const { key = "", next = "/" } = await formOf(c);
    try {
      await signIn(c, key.trim());
      return c.redirect(OWN_PAGE.test(next) ? next : "/", 303);
    } catch (error) {
      const { refusal, status } = await refusalOf(c, error);
      return show(c, signInPage(next, refusal), status);
    }
  })
  .post("/sign-out", requireSignIn("either"), async (c) => {
    await signOut(c);
    return c.redirect("/", 303);
  })
  .use("/home/*", requireSignIn("user"))
  .route("/home", userPages)
  .use("/operator/*", requireSignIn("operator"))
  .route("/operator", operatorPages)
  .on("GET", ["/home/*", "/operator/*"], () => Promise.reject(noSuchPage()));

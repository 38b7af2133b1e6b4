// The authorization endpoint: one page on which a user gives their key and their consent.
import {
  AuthorizationError,
  type AuthRequest,
  authorizationErrorRedirect,
  CimdFetchError,
  type OAuthHelpers,
} from "@cloudflare/workers-oauth-provider";
import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { logDefect } from "../../log.ts";
import { consentPage } from "../../pages/consent.ts";
import { errorPage } from "../../pages/layout.ts";
import { FermiacError, toErrorResult } from "../../protocol/errors.ts";
import { randomHex } from "../../protocol/names.ts";
import { createLinks } from "../../storage/links.ts";
import { hashSecret, type Identity } from "../keys.ts";
import { addressOf } from "../request.ts";
import { checkTypedKey } from "../typed-keys.ts";
import { OAUTH_PATHS } from "./endpoints.ts";
import type { ProviderServices } from "./provider.ts";

const FORM_SECONDS = 1800;
const BROWSER_COOKIE = "fermiac-browser";
const REDIRECT_SCHEMES = /^(https?|cursor):/;
const START_AGAIN = "Start connecting again from your app.";

const isSecure = (c: Context) => c.req.url.startsWith("https:");

/** The browser's random id. Its cookie is `Secure` only over HTTPS, since Safari drops such cookies on loopback. */
const browserOf = (c: Context) => getCookie(c, BROWSER_COOKIE, isSecure(c) ? "host" : undefined);

function markBrowser(c: Context): string {
  const browser = browserOf(c) ?? randomHex(32);
  setCookie(c, BROWSER_COOKIE, browser, { httpOnly: true, sameSite: "Lax", prefix: isSecure(c) ? "host" : undefined });
  return browser;
}

/** Ties a form to the browser that it was shown in and to the request that it described. */
const formSubject = (c: Context, browser: string | undefined) =>
  hashSecret(JSON.stringify([browser, [...new URL(c.req.url).searchParams]]));

const badRequest = (reason: string) =>
  new FermiacError("invalid_request", `The app's request was refused: ${reason}.`, START_AGAIN);

async function readRequest(c: Context, oauth: OAuthHelpers): Promise<AuthRequest> {
  const request = await oauth.parseAuthRequest(c.req.raw);
  // The provider does not require PKCE of a client that has a secret, so it is required here.
  if (!request.codeChallenge) throw badRequest("it must use PKCE with S256");
  if (!REDIRECT_SCHEMES.test(request.redirectUri)) throw badRequest("it must redirect to HTTPS or to this computer");
  return request;
}

/** Errors are shown, never redirected: anyone can register a client, and would get an open redirect with it. */
function showError(error: Error): Promise<Response> {
  if (error instanceof AuthorizationError) return errorPage(badRequest(error.description), 400);
  if (error instanceof CimdFetchError) return errorPage(badRequest("its metadata document could not be used"), 400);
  if (!(error instanceof FermiacError)) return errorPage(toErrorResult(error, logDefect), 500);
  return errorPage(error, error.code === "forbidden" ? 403 : 400);
}

export function createSignIn(services: ProviderServices, helpersAt: (origin: string) => OAuthHelpers): Hono {
  const links = createLinks(services.settings.LINK_SECRET);
  const helpersOf = (c: Context) => helpersAt(new URL(c.req.url).origin);

  async function showForm(c: Context, request: AuthRequest, refusal?: FermiacError): Promise<Response> {
    const page = await consentPage({
      client: await helpersOf(c).describeConsent(request),
      origin: new URL(c.req.url).origin,
      formToken: links.sign("consent", formSubject(c, markBrowser(c)), FORM_SECONDS),
      refusal,
    });
    return c.newResponse(page.body, page);
  }

  function checkForm(c: Context, token: string): void {
    // Under the page's referrer policy, its own form has the origin "null".
    const isOwnPage = [undefined, "null", new URL(c.req.url).origin].includes(c.req.header("origin"));
    try {
      if (isOwnPage && links.verify("consent", token) === formSubject(c, browserOf(c))) return;
    } catch {
      // An altered or expired token is refused like any other.
    }
    throw new FermiacError("forbidden", "This form has expired, or was not opened in this browser.", START_AGAIN);
  }

  function checkKey(secret: string, address: string): Identity {
    const identity = checkTypedKey(services, { secret, address, kinds: ["user"] });
    if (identity) return identity;
    const hint = "Copy the whole key that the operator gave you. Admin and node keys cannot connect an app.";
    throw new FermiacError("unauthorized", "That is not a valid user key.", hint);
  }

  return new Hono()
    .onError(showError)
    .get(OAUTH_PATHS.authorize, async (c) => showForm(c, await readRequest(c, helpersOf(c))))
    .post(OAUTH_PATHS.authorize, async (c) => {
      const form = new URLSearchParams(await c.req.text());
      checkForm(c, form.get("form_token") ?? "");
      const oauth = helpersOf(c);
      const request = await readRequest(c, oauth);
      if (form.get("decision") === "deny") return c.redirect(authorizationErrorRedirect(request, "access_denied"), 303);
      let key: Identity;
      try {
        key = checkKey(form.get("key")?.trim() ?? "", addressOf(c));
      } catch (error) {
        if (error instanceof FermiacError) return showForm(c, request, error);
        throw error;
      }
      const { redirectTo } = await oauth.completeAuthorization({
        request,
        userId: key.id,
        scope: request.scope,
        metadata: { name: (await oauth.describeConsent(request)).clientName },
        props: {},
        // One user may run the same app on two computers.
        revokeExistingGrants: false,
      });
      return c.redirect(redirectTo, 303);
    });
}

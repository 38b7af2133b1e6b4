import type { ConsentDescription } from "@cloudflare/workers-oauth-provider";
import { html } from "hono/html";
import type { FermiacError } from "../protocol/errors.ts";
import { badge, pageResponse } from "./layout.ts";

export interface Consent {
  client: ConsentDescription;
  /** Of the server that the user is signing in to. */
  origin: string;
  formToken: string;
  /** Why the last try failed. */
  refusal?: FermiacError;
}

/** A client chooses its own name: it must not push the rest out of sight, or turn it round with a direction mark. */
export const displayName = (name: string): string => name.replace(/\p{C}/gu, "").slice(0, 80);

export function consentPage({ client, origin, formToken, refusal }: Consent): Promise<Response> {
  const name = displayName(client.clientName);
  const server = new URL(origin).host;
  const redirect = new URL(client.redirectUri);
  const isOnThisComputer = client.redirectIsLoopback || redirect.protocol !== "https:";
  const body = html`
<h1>Allow <bdi>${name}</bdi> to use Fermiac?</h1>
<p>It will be able to run code as you on <strong>${server}</strong>, and to read, change and delete your datasets, files and runs.</p>
<dl class="card">
  <dt>App</dt>
  <dd><bdi>${name}</bdi> ${client.clientDomain ? badge("plain", `from ${client.clientDomain}`) : badge("warn", "name not verified")}</dd>
  <dt>Access goes to</dt>
  <dd><strong>${redirect.host || redirect.protocol}</strong><br><small>${redirect.href.slice(0, 300)}</small></dd>
</dl>
<p class="notice warn">${isOnThisComputer && "That is a program on this computer. "}Go on only if you have just started connecting from this app yourself.</p>
${refusal && html`<p class="notice bad" role="alert">${refusal.message} ${refusal.hint}</p>`}
<form method="post">
  <input type="hidden" name="form_token" value="${formToken}">
  <label for="key">Your Fermiac key</label>
  <input id="key" name="key" type="password" autocomplete="current-password" required autofocus>
  <p><small>The app never sees your key. If you have none, ask whoever runs this server.</small></p>
  <div class="actions">
    <button class="primary" name="decision" value="allow">Allow</button>
    <button name="decision" value="deny" formnovalidate>Deny</button>
  </div>
</form>
<p class="muted">You can withdraw this access at any time, under Apps on your home page: <a href="${origin}/home/apps" target="_blank">${server}</a>.</p>`;
  const status = !refusal ? 200 : refusal.code === "unauthorized" ? 401 : 429;
  // Browsers hold every redirect after a form to `form-action`, and an app's callback may redirect anywhere.
  return pageResponse({ title: "Sign in", body, isNarrow: true }, { status, policy: { "form-action": null } });
}

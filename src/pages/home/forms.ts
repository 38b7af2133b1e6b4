// The pages that are one form or one message.
import { html } from "hono/html";
import type { Markup, Page } from "../layout.ts";
import { tokenField } from "./frame.ts";

export interface Refusal {
  message: string;
  hint: string;
}

export const refusalNotice = (refusal: Refusal | undefined): Markup | undefined =>
  refusal && html`<p class="notice bad" role="alert">${refusal.message} ${refusal.hint}</p>`;

/** `next` is the page that was asked for. */
export function signInPage(next: string, refusal?: Refusal): Page {
  const body = html`<h1>Sign in</h1>
<p>See and manage your datasets, runs and files, and the apps that you have connected.</p>
${refusalNotice(refusal)}
<form method="post" action="/sign-in">
  <input type="hidden" name="next" value="${next}">
  <label for="key">Your Fermiac key</label>
  <input id="key" name="key" type="password" autocomplete="current-password" required autofocus>
  <p><small>If you have none, ask whoever runs this server. The admin key opens the operator's page.</small></p>
  <div class="actions"><button class="primary">Sign in</button></div>
</form>`;
  return { title: "Sign in", body, isNarrow: true };
}

export interface Question {
  title: string;
  /** What will happen. */
  detail: string;
  button: string;
}

/** The form goes to the page's own address, which names what it is about. */
export function confirmPage({ title, detail, button }: Question, back: string, formToken: string): Page {
  const body = html`<h1>${title}</h1><p>${detail}</p>
<form method="post">${tokenField(formToken)}
<div class="actions"><button class="primary danger">${button}</button><a class="button" href="${back}">Go back</a></div></form>`;
  return { title, body };
}

export const messagePage = (title: string, content: Markup | undefined): Page => ({
  title,
  body: html`<h1>${title}</h1>${content}`,
});

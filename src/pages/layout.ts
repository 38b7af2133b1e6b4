// The one layout of every page. Build markup with `html` from hono/html, which escapes whatever is put into it.
import { hash } from "node:crypto";
import { html, raw } from "hono/html";
import { BASE_STYLES } from "./layout-styles.ts";

export type Markup = ReturnType<typeof html>;

export interface Page {
  title: string;
  body: Markup;
  /** In place of the product's name. */
  header?: Markup;
  /** A module that runs inline. It is not escaped, so it takes users' values from `data-` attributes. */
  script?: string;
  /** CSS that follows the base styles. It is not escaped either. */
  styles?: string;
  /** One slim column, for a form or a message. */
  isNarrow?: boolean;
}

export interface PageOptions {
  status?: number;
  /** Directives that replace the strict ones of the content security policy. Null drops one. */
  policy?: Record<string, string | null>;
}

const stylesOf = (page: Page): string => BASE_STYLES + (page.styles ?? "");
const hashSource = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;

export async function renderPage(page: Page): Promise<string> {
  return String(
    await html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${page.title} · Fermiac</title>
<link rel="icon" href="data:,">
<style>${raw(stylesOf(page))}</style>
</head>
<body class="${page.isNarrow ? "narrow" : ""}">
<header>${page.header ?? "Fermiac"}</header>
<main>${page.body}</main>
${page.script && html`<script type="module">${raw(page.script)}</script>`}
</body>
</html>`,
  );
}

function contentPolicy(page: Page, replacements: PageOptions["policy"]): string {
  const directives = {
    "default-src": "'none'",
    "style-src": hashSource(stylesOf(page)),
    "img-src": "'self' data:",
    ...(page.script && { "script-src": hashSource(page.script), "connect-src": "'self'" }),
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
    ...replacements,
  };
  return Object.entries(directives)
    .filter(([, sources]) => sources !== null)
    .map((directive) => directive.join(" "))
    .join("; ");
}

/** The address of a page is often its only credential, so it is never cached, indexed or sent on as a referrer. */
export async function pageResponse(page: Page, { status = 200, policy = {} }: PageOptions = {}): Promise<Response> {
  return new Response(await renderPage(page), {
    status,
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": contentPolicy(page, policy),
      "x-frame-options": "DENY",
      "x-content-type-options": "nosniff",
      "x-robots-tag": "noindex",
      "referrer-policy": "no-referrer",
      "cache-control": "no-store",
    },
  });
}

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

export type Tone = "good" | "warn" | "bad" | "plain";

export const badge = (tone: Tone, text: string): Markup => html`<span class="badge ${tone}">${text}</span>`;

/** A page that says why a browser's request was refused. */
export function errorPage({ message, hint }: { message: string; hint: string }, status: number): Promise<Response> {
  const body = html`<h1>That did not work</h1><p class="notice bad" role="alert">${message}</p><p>${hint}</p>`;
  return pageResponse({ title: "That did not work", body, isNarrow: true }, { status });
}

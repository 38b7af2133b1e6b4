// What every signed-in page has around it, and the small parts that they share.
import { html } from "hono/html";
import { formatBytes } from "../../protocol/limits.ts";
import { count, type Markup, type Page } from "../layout.ts";
import { shownTime } from "../report-parts.ts";
import { HOME_STYLES } from "./styles.ts";

export interface Link {
  label: string;
  href: string;
  tone?: "primary" | "danger";
}

export interface Frame {
  who: string;
  formToken: string;
  tabs: Link[];
  /** The address of the tab that this page belongs to. */
  currentTab?: string;
  /** What the last change did. */
  notice?: string;
}

export const tokenField = (formToken: string): Markup =>
  html`<input type="hidden" name="form_token" value="${formToken}">`;

export function framed(page: Page, { who, formToken, tabs, currentTab, notice }: Frame): Page {
  const tab = ({ label, href }: Link) =>
    html`<a href="${href}" ${href === currentTab && html`aria-current="page"`}>${label}</a>`;
  const header = html`<div class="top"><a class="brand" href="/">Fermiac</a><span class="who">${who}</span>
<form method="post" action="/sign-out">${tokenField(formToken)}<button>Sign out</button></form></div>
<nav class="tabs" aria-label="Sections">${tabs.map(tab)}</nav>`;
  const body = html`${notice && html`<p class="notice good" role="status">${notice}</p>`}${page.body}`;
  return { ...page, header, body, styles: HOME_STYLES + (page.styles ?? "") };
}

/** Links shown as buttons. In a list, `subject` tells a screen reader which row they belong to. */
export const buttons = (links: Link[], subject?: string): Markup =>
  html`<p class="actions">${links.map(
    ({ label, href, tone }) =>
      html`<a class="button small ${tone}" href="${href}" ${subject && html`aria-label="${label} ${subject}"`}>${label}</a>`,
  )}</p>`;

export const heading = (title: string, links: Link[] = []): Markup =>
  html`<div class="heading"><h1>${title}</h1>${links.length > 0 && buttons(links)}</div>`;

export const sizeText = (bytes: number): string => (bytes < 1024 ? count(bytes, "byte") : formatBytes(bytes));

const AGES: [seconds: number, unit: string][] = [
  [24 * 3600, "day"],
  [3600, "hour"],
  [60, "minute"],
];

/** The server does not know its reader's time zone, so recent times are given as ages. */
export function when(iso: string): Markup {
  const age = (Date.now() - Date.parse(iso)) / 1000;
  const [seconds, unit] = AGES.find(([length]) => age >= length) ?? [];
  const recent = seconds && unit ? `${count(Math.floor(age / seconds), unit)} ago` : "just now";
  return html`<time datetime="${iso}" title="${shownTime(iso)}">${age > 30 * 24 * 3600 ? iso.slice(0, 10) : recent}</time>`;
}

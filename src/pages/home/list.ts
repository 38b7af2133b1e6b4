// Any kind of thing that a user has, as a list that can be searched and paged.
import { html } from "hono/html";
import type { Markup, Page } from "../layout.ts";
import { buttons, heading, type Link } from "./frame.ts";

type Optional<Value> = Value | false | null | undefined;

export interface Row {
  title: string;
  href?: string;
  badge?: Optional<Markup>;
  /** Shown on one line under the title. */
  facts: Optional<string | Markup>[];
  links?: Optional<Link>[];
}

function row({ title, href, badge, facts, links = [] }: Row): Markup {
  const name = html`<bdi>${title}</bdi>`;
  const shown = links.filter((link) => !!link);
  return html`<li><div class="about">${href ? html`<a class="title" href="${href}">${name}</a>` : html`<span class="title">${name}</span>`} ${badge}
<small>${facts.filter(Boolean).map((fact, index) => html`${index > 0 && " · "}${fact}`)}</small></div>
${shown.length > 0 && buttons(shown, title)}</li>`;
}

export const rowList = (rows: Row[], empty: string): Markup =>
  rows.length > 0 ? html`<ul class="rows">${rows.map(row)}</ul>` : html`<p class="empty">${empty}</p>`;

/** `kept` holds the other fields of the page's address, which a search leaves as they are. */
export const searchForm = (label: string, query: string, kept: Record<string, string | undefined> = {}): Markup =>
  html`<form class="inline" role="search">
${Object.entries(kept).map(([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`)}
<input type="search" name="q" value="${query}" maxlength="300" aria-label="${label}" placeholder="${label}"><button>Search</button></form>`;

/** The addresses of other pages of a list. */
export interface OtherPages {
  first?: string;
  next?: string;
}

export const pager = ({ first, next }: OtherPages): Markup | undefined =>
  first || next
    ? html`<nav class="actions" aria-label="Pages">${first && html`<a class="button" href="${first}">First page</a>`}
${next && html`<a class="button" rel="next" href="${next}">Next page</a>`}</nav>`
    : undefined;

export interface ListView extends OtherPages {
  title: string;
  intro?: string;
  links?: Link[];
  search: { label: string; query: string; kept?: Record<string, string | undefined> };
  rows: Row[];
  empty: string;
}

export function listPage({ title, intro, links, search, rows, empty, first, next }: ListView): Page {
  const { label, query, kept } = search;
  const body = html`${heading(title, links)}${intro && html`<p class="muted">${intro}</p>`}
${(rows.length > 0 || query !== "") && searchForm(label, query, kept)}
${rowList(rows, query ? `Nothing matches “${query}”.` : first ? "There are no more." : empty)}
${pager({ first, next })}`;
  return { title, body };
}

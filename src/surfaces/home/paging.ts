// Which part of a list an address asks for.
import type { Context } from "hono";
import type { OtherPages } from "../../pages/home/list.ts";
import { withQuery } from "../../protocol/home-paths.ts";
import type { ListRequest } from "../../tools/account/paging.ts";

const ROWS_ON_A_PAGE = 50;

export const listRequestOf = (c: Context): ListRequest => ({
  query: c.req.query("q")?.trim().slice(0, 300) ?? "",
  from: Number(c.req.query("from")?.match(/^\d{1,15}$/) ?? 0),
  most: ROWS_ON_A_PAGE,
});

/** `next` is where the list goes on, if it does. */
export function otherPages(c: Context, next: number | undefined): OtherPages {
  const { query, from: current } = listRequestOf(c);
  const at = (from?: number) =>
    withQuery(new URL(c.req.url).pathname, { q: query, dataset: c.req.query("dataset"), from });
  return { first: current > 0 ? at() : undefined, next: next === undefined ? undefined : at(next) };
}

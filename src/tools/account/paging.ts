import { z } from "zod";

export const listRequestSchema = z.strictObject({
  /** Words that must all occur in an item. */
  query: z.string(),
  /** The `next` of the page before, or 0. */
  from: z.int().nonnegative(),
  most: z.int().positive(),
});
export type ListRequest = z.infer<typeof listRequestSchema>;

export interface Slice<Item> {
  items: Item[];
  next?: number;
}

/** One page of a list that is short enough to hold whole. */
export function pageOf<Item>(
  all: Item[],
  { query, from, most }: ListRequest,
  textOf: (item: Item) => string,
): Slice<Item> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = (text: string) => words.every((word) => text.includes(word));
  const found = words.length > 0 ? all.filter((item) => hasWords(textOf(item).toLowerCase())) : all;
  return { items: found.slice(from, from + most), next: from + most < found.length ? from + most : undefined };
}

// Cuts the parts of a result that can be of any size.
import { cutText, jsonBytes } from "./limits.ts";
import type { Result } from "./replies.ts";

/** The first items, as many as fit in `bytes` of JSON. */
export function firstThatFit<Item>(items: Item[], bytes: number): Item[] {
  let room = bytes;
  const over = items.findIndex((item) => {
    room -= jsonBytes(item);
    return room < 0;
  });
  return over < 0 ? items : items.slice(0, over);
}

/** At most `most` of the first texts, within `bytes`, and then a count of those left out. */
export function trimList(texts: string[], bytes: number, most = texts.length): string[] {
  const kept = firstThatFit(texts.slice(0, most), bytes);
  return kept.length < texts.length ? [...kept, `… and ${texts.length - kept.length} more`] : kept;
}

/** `value` with every text cut to about `allowance` characters and every list to a part of that. */
function trim(value: unknown, allowance: number): unknown {
  if (typeof value === "string") return cutText(value, allowance);
  if (typeof value !== "object" || value === null) return value;
  const items = Math.floor(allowance / 32);
  if (Array.isArray(value)) return value.slice(0, items).map((item) => trim(item, allowance));
  return Object.fromEntries(
    Object.entries(value)
      .slice(0, items)
      .map(([key, item]) => [trim(key, allowance), trim(item, allowance)]),
  );
}

/** The last resort for a result that its tool left too large: cuts the largest fields until it fits, and names them. */
export function shrink(result: Result, bytes: number): { kept: Result; cut: string[] } {
  const kept = { ...result };
  const allowances = new Map<string, number>();
  while (jsonBytes(kept) > bytes) {
    const [largest] = Object.keys(kept)
      .map((field) => ({ field, size: jsonBytes(kept[field]) }))
      .sort((a, b) => b.size - a.size);
    if (!largest) break;
    const { field } = largest;
    const allowance = Math.floor((allowances.get(field) ?? bytes) * 0.8);
    allowances.set(field, allowance);
    if (allowance > 0) kept[field] = trim(kept[field], allowance);
    else delete kept[field];
  }
  return { kept, cut: [...allowances.keys()] };
}

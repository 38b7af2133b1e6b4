// Parts of a result that can be of any size, cut to a few KB.
import { cutText } from "../../../../src/protocol/limits.ts";
import { firstThatFit, trimList } from "../../../../src/protocol/trim.ts";
import type { Binding } from "../binding/types.ts";

const BYTES = { warnings: 2500, levels: 1500, columns: 1500 };
const MOST_LEVELS = 30;
const MOST_CHARACTERS = 600;

const shorten = (text: string): string => cutText(text, MOST_CHARACTERS);

export const trimWarnings = (warnings: string[], bytes = BYTES.warnings): string[] =>
  trimList(warnings.map(shorten), bytes);

/** Each list gets an equal share, and says how many of its items it left out. */
function trimLists<Value extends string | string[]>(
  lists: Record<string, Value>,
  bytes: number,
): Record<string, Value> {
  const share = Math.max(100, bytes / Object.keys(lists).length);
  const entries = Object.entries(lists).map(([name, list]) => [
    name,
    typeof list === "string" ? list : trimList(list, share, MOST_LEVELS),
  ]);
  const kept = firstThatFit(entries, 2 * bytes);
  const rest = kept.length < entries.length ? [["…", [`${entries.length - kept.length} more`]]] : [];
  return Object.fromEntries([...kept, ...rest]);
}

export const trimBinding = (binding: Pick<Binding, "columns" | "levels" | "nDropped">) => ({
  bound_columns: trimLists(binding.columns, BYTES.columns),
  levels: trimLists(binding.levels, BYTES.levels),
  n_dropped: binding.nDropped,
});

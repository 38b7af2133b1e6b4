import { closest, distance } from "fastest-levenshtein";

/** " Did you mean x?" when one of `known` is close to `name`, else nothing. */
export function didYouMean(name: string, known: readonly string[]): string {
  if (known.length === 0 || name.length > 200) return "";
  const nearest = closest(name, known);
  return distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 3)
    ? ` Did you mean ${nearest}?`
    : "";
}

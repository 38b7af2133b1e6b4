import { closest, distance } from "fastest-levenshtein";

const LONGEST_NAME = 300;

const sortedLetters = (name: string): string => [...name.toLowerCase()].sort().join("");

/** The name that `given` is probably a misspelling of, whatever their letter case. */
export function nearName(given: string, names: readonly string[], mostEdits = given.length / 3): string | undefined {
  if (names.length === 0 || given.length > LONGEST_NAME) return undefined;
  const lower = names.map((name) => name.toLowerCase());
  const best = closest(given.toLowerCase(), lower);
  const edits = distance(given.toLowerCase(), best);
  // Two letters that changed places count as two edits, but are one slip.
  const isSwap = edits === 2 && sortedLetters(given) === sortedLetters(best);
  return (isSwap ? 1 : edits) <= mostEdits ? names[lower.indexOf(best)] : undefined;
}

/** " Did you mean x?" when one of `names` is near `given`, else nothing. */
export function didYouMean(given: string, names: readonly string[], show = (name: string) => name): string {
  const near = nearName(given, names);
  return near === undefined ? "" : ` Did you mean ${show(near)}?`;
}

import { nearName } from "../../../src/protocol/suggest.ts";
import { quote } from "./reader/source.ts";

const MOST_LISTED = 20;

/** A column's name as a Stan identifier: `Body mass (g)` becomes `Body_mass_g`. */
function stanName(column: string): string {
  const name = column
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9]+/g, "_")
    .replace(/^_|_$/g, "");
  return /^[A-Za-z]/.test(name) && name !== "N" ? name : `col_${name}`;
}

/** For each column, a stem that binds to it and to no other. */
export function stemsOf(columns: string[]): Map<string, string> {
  const isOwnStem = (column: string) => /^[A-Za-z]\w*$/.test(column) && column !== "N";
  const taken = new Set(columns.filter(isOwnStem));
  return new Map(
    columns.map((column, at) => {
      if (isOwnStem(column)) return [column, column];
      let stem = stanName(column);
      while (taken.has(stem) || stem.endsWith("_")) stem += `${stem.endsWith("_") ? "" : "_"}${at + 1}`;
      taken.add(stem);
      return [column, stem];
    }),
  );
}

export const listNames = (names: string[]): string =>
  names.slice(0, MOST_LISTED).map(quote).join(", ") +
  (names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "");

/**
 * The only name that contains `given` or is contained in it, as `flipper_length_mm` is for `flipper`. Edit distance
 * would miss it.
 */
function overlapping(given: string, names: string[]): string | undefined {
  const holds = (outer: string, inner: string) => inner.length > 2 && outer.toLowerCase().includes(inner.toLowerCase());
  const [only, ...others] = names.filter((name) => holds(name, given) || holds(given, name));
  return others.length === 0 ? only : undefined;
}

export function suggest(given: string, names: string[], what: string): string {
  const near = nearName(given, names) ?? overlapping(given, names);
  return `${near === undefined ? "" : `Did you mean ${quote(near)}? `}The ${what} are ${listNames(names) || "none"}.`;
}

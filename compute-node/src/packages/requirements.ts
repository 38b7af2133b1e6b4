// What a user may ask to install: a name, with extras and versions, and never a path, a URL or an option.
import { FermiacError } from "../../../src/protocol/errors.ts";

const NAME = "[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?";
const VERSION = "(?:[=!~<>]=|[<>])[0-9][A-Za-z0-9.*+!]*";
const REQUIREMENT = new RegExp(`^(${NAME})(\\[${NAME}(?:,${NAME})*\\])?(${VERSION}(?:,${VERSION})*)?$`);

/** The name of a requirement or a pin, spelled as package indexes compare names. */
export const packageName = (requirement: string): string =>
  (requirement.match(/^[\w.-]*/)?.[0] ?? "").replace(/[-_.]+/g, "-").toLowerCase();

/** The name in the result has no dot, so uv cannot take `x.whl` or `x.zip` for a file. */
export function parseRequirement(text: string): string {
  const match = text
    .trim()
    .replace(/ *([[\],=!~<>]) */g, "$1")
    .match(REQUIREMENT);
  if (match) return packageName(match[0]) + (match[2] ?? "") + (match[3] ?? "");
  throw new FermiacError(
    "invalid_arguments",
    `${JSON.stringify(text)} is not the name of a package. Paths, URLs and options are not taken.`,
    "Give one name in each item, with versions if you like: rdkit, pint>=0.24.",
  );
}

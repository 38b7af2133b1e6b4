// Refuses text whose codes would be a guess. Stating the levels settles each of these.
import { asNumbers } from "../../datasets/column.ts";
import { listNames } from "../../datasets/naming.ts";
import { ABSENT } from "../../datasets/reader/cells.ts";
import { lookAlikes } from "../../datasets/reader/look-alikes.ts";
import { quote } from "../../datasets/reader/source.ts";
import { rowNumber } from "../../datasets/rows.ts";
import { badData } from "./checks.ts";
import { levelsIn } from "./codes.ts";
import { badColumns } from "./feeds.ts";
import type { BoundColumn } from "./levels.ts";
import type { Sources } from "./sources.ts";

/**
 * An example of the `columns` entry that states this column's levels. One under the column's own name serves any
 * variable or formula.
 */
function exampleFor({
  feeds: [{ key, columns, formula }],
  column: { name },
}: Pick<BoundColumn, "feeds" | "column">): string {
  const isOwnEntry = key === name || formula || columns.length > 1;
  return `columns={${isOwnEntry ? `${quote(name)}: {` : `"${key}": {"column": ${quote(name)}, `}"levels": [...]}}`;
}

/**
 * Refuses text that is probably not categories, or that a real variable cannot hold. `takesReal` is for a use that
 * needs no int: a 0 and 1, or a factor of a formula.
 */
export function refuseUnfitText(
  boundColumn: Pick<BoundColumn, "feeds" | "column">,
  takesReal: boolean,
  { dataset }: Pick<Sources, "dataset">,
): void {
  const { name, values, texts, stray, absent } = boundColumn.column;
  if (!texts || asNumbers(boundColumn.column)) return;
  const [{ declaration }] = boundColumn.feeds;
  const refuse = ({ row, text }: { row: number; text: string }, why: string, hint: string) =>
    badData(
      declaration,
      `${declaration.name}[${row}] (column ${quote(name)}, row ${row}) is ${quote(text)}, ${why}.`,
      hint,
    );
  const example = exampleFor(boundColumn);
  if (stray)
    throw refuse(stray, "not a number", `Correct the cell or, if these are categories, list them: ${example}.`);
  if (declaration.scalar !== "int" && !takesReal) {
    const at = values.findIndex((code) => code >= 0);
    throw refuse(
      { row: rowNumber(dataset?.train ?? {}, at), text: texts[values[at] ?? 0] ?? "" },
      "not a number",
      "Declare an int array to get level codes, use a formula, or upload the column as plain numbers.",
    );
  }
  if (absent && levelsIn(boundColumn.column).has(absent.text)) {
    const hint = `Remove such rows or, if it is a level, list the levels: ${example}.`;
    throw refuse(absent, "which may mean a missing value", hint);
  }
}

export function refuseManyLevels({ feeds: [{ declaration }], column }: BoundColumn, levels: string[]): never {
  throw badData(
    declaration,
    `${declaration.name} holds only 0 and 1, but the column ${quote(column.name)} has ${levels.length} levels: ${listNames(levels)}.`,
    "Make a column of two levels in execute_python, or use a categorical model.",
  );
}

/**
 * Refuses text levels with no stated order where order matters: in an ordinal model, or where three or more codes are
 * used as numbers.
 */
export function refuseUnordered(boundColumn: BoundColumn, levels: string[], { usage, dataset }: Sources): void {
  const { feeds, column, count, distributions, isQuantity } = boundColumn;
  if (asNumbers(column) || column.order) return;
  const isOutcome = distributions.length > 0 || dataset?.responses.includes(column.name);
  const isBernoulli = distributions.some((name) => name.startsWith("bernoulli"));
  const isOrdinal = (isOutcome && usage.hasCutpoints && !isBernoulli) || usage.orderedSizes.has(count ?? "");
  const isScale = isQuantity || distributions.some((name) => !name.startsWith("categorical"));
  if (!isOrdinal && !(isScale && levels.length > 2)) return;
  const [{ declaration }] = feeds;
  const role = isOrdinal && isOutcome ? "is the outcome of an ordinal model" : "is used as an ordered scale";
  throw badData(
    declaration,
    `${declaration.name} ${role}, but the order of the levels of ${quote(column.name)} is not stated.`,
    `Pass ${exampleFor(boundColumn)}, lowest first, with ${listNames(levels)}.`,
  );
}

export function refuseRespelling({ column, feature }: BoundColumn): void {
  if (!column.texts || !feature) return;
  const training = [...levelsIn(column).keys()];
  const all = new Set([...training, ...[...levelsIn(feature).keys()].filter((text) => !ABSENT.test(text))]);
  if (all.size === training.length || lookAlikes(training)) return;
  const [known] = lookAlikes([...all]) ?? [];
  if (known === undefined || !training.includes(known)) return;
  throw badColumns(
    `The test rows spell the level ${quote(known)} of the column ${quote(column.name)} in another way, so it would count as a new level.`,
    "Ask the operator to correct the test file or, if they are different levels, list them all in columns.",
  );
}

// The ints that a dataset implies: row counts, numbers of groups and the widths of matrices.

import { asNumbers } from "../../datasets/column.ts";
import { LARGEST_INT } from "../../datasets/data-block.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { isNumber } from "../syntax/tree.ts";
import { brmsCount, brmsCountOf } from "./brms.ts";
import { coderOf } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import { testFeature } from "./from-columns.ts";
import type { Sources } from "./sources.ts";
import type { Usage } from "./usage.ts";

export const ROW_COUNTS = ["N", "N_train", "N_test"];

/** What `J` counts when it neither bounds anything nor sizes anything that is indexed. */
function likeliestGroups(ints: Feed[]): Feed[] {
  const stems = Map.groupBy(ints, ({ stem }) => stem);
  const named = stems.get("group") ?? ints.filter(({ columns }) => /^group(_id)?$/.test(columns.join()));
  return named.length > 0 || stems.size > 1 ? named : ints;
}

/** By stem, the data int that counts a variable's levels or ids. */
export function findCounts(declarations: Declaration[], feeds: Feed[], usage: Usage, responses: string[]) {
  const isCount = (name?: string) =>
    declarations.some((each) => each.name === name && each.scalar === "int" && each.sizes.length === 0) &&
    !ROW_COUNTS.includes(name ?? "");
  const ints = feeds.filter(({ declaration, formula }) => declaration.scalar === "int" && !formula);
  const counts = new Map<string, string>();
  for (const { declaration, stem } of ints) {
    const { name, upper } = declaration;
    const [indexed, another] = usage.useOf(name).indexed;
    const count = [upper?.text, brmsCountOf(stem), another ? undefined : indexed].find(isCount);
    if (count && !counts.has(stem)) counts.set(stem, count);
  }
  if (isCount("J") && ![...counts.values()].includes("J")) {
    const free = ints.filter(
      ({ columns, stem }) => !counts.has(stem) && !columns.some((name) => responses.includes(name)),
    );
    for (const { stem } of likeliestGroups(free)) counts.set(stem, "J");
  }
  return counts;
}

/** Whether its numbers are ids from 1, and not, say, successes out of `upper` trials. */
export const holdsIds = ({ declaration: { name, lower, upper } }: Feed, usage: Usage): boolean =>
  isNumber(lower, 1) || !upper || usage.useOf(name).indexed.size > 0;

/**
 * The largest code or id that these variables hold. It never reads a held-out label: a response counts by its training
 * rows alone.
 */
async function largestCode(feeds: Feed[], sources: Sources): Promise<number | undefined> {
  const { dataset, coding, usage } = sources;
  let largest: number | undefined;
  for (const feed of feeds) {
    for (const name of feed.columns) {
      const coder = coderOf(coding, feed.declaration.name, name);
      if (coder) largest = Math.max(largest ?? 0, coder.levels.length);
      if (coder || !dataset || !holdsIds(feed, usage)) continue;
      for (const column of [await dataset.train.read(name), await testFeature(name, sources)]) {
        const most = (column && asNumbers(column))?.reduce((sofar, id) => Math.max(sofar, id || 0), 0) ?? 0;
        // A fraction is reported where it stands, as an id that is no int.
        largest = Math.max(largest ?? 0, Math.min(Math.ceil(most), LARGEST_INT));
      }
    }
  }
  return largest;
}

export async function impliedCount(name: string, sources: Sources): Promise<number | undefined> {
  const { inUse, countOf, coding } = sources;
  const counted = await largestCode(
    inUse.filter(({ stem }) => countOf.get(stem) === name),
    sources,
  );
  const matrix = inUse.find(({ declaration }) => declaration.sizes[1]?.text === name);
  const width = matrix?.formula ? coding.designs?.[matrix.key]?.names.length : matrix?.columns.length;
  return counted ?? width ?? brmsCount(name, sources);
}

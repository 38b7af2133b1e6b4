// Makes room for the groups of a prediction that its run never saw.
import { asCodes, asNumbers } from "../../datasets/column.ts";
import { tidy } from "../../datasets/reader/cells.ts";
import { type Coder, codedValues, coderOf } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import { createLevelFinder } from "./given.ts";
import type { Sources } from "./sources.ts";

async function unseenLevels({ declaration: { name } }: Feed, column: string, coder: Coder, sources: Sources) {
  const { given, test, stated } = sources;
  if (given.has(name)) {
    const findLevel = createLevelFinder(coder.levels, stated.has(column));
    const items = [given.get(name)].flat(2).filter((item) => typeof item === "string" || typeof item === "number");
    return items.filter((item) => findLevel(item) === -1).map((item) => tidy(String(item)));
  }
  if (!test?.names.includes(column)) return [];
  const cells = await test.feature(column);
  const [{ codes, texts }, known] = [asCodes(cells), codedValues(cells, coder)];
  return [...new Set(codes.filter((_, row) => Number.isNaN(known[row])))].flatMap((code) => texts[code] ?? []);
}

async function idsOf({ declaration: { name } }: Feed, column: string, { given, test }: Sources): Promise<number[]> {
  if (given.has(name)) return [given.get(name)].flat(2).filter((item) => typeof item === "number");
  return test?.names.includes(column) ? [...new Set(asNumbers(await test.feature(column)))] : [];
}

/** New levels take the codes after the run's own, and each count rises to cover them. */
export async function addNewLevels(sources: Sources): Promise<void> {
  const { feeds, countOf, coding, given, dataset, newLevels } = sources;
  for (const feed of feeds.values()) {
    const count = countOf.get(feed.stem);
    if (feed.rows !== "test" || !count) continue;
    for (const column of feed.columns.filter((name) => !dataset?.responses.includes(name))) {
      const coder = coderOf(coding, feed.declaration.name, column);
      const size = Number(given.get(count) ?? coding.counts[count]);
      const ids = coder ? [] : (await idsOf(feed, column, sources)).filter((id) => id > size);
      const added = [...new Set(coder ? await unseenLevels(feed, column, coder, sources) : ids.map(String))];
      if (added.length === 0) continue;
      newLevels[column] = [...(newLevels[column] ?? []), ...added];
      // Columns that share a coding, such as home and away, go on sharing it.
      const isShared = (levels: string[]) => JSON.stringify(levels) === JSON.stringify(coder?.levels);
      const counted = [...feeds.values()].flatMap(({ stem, columns }) => (countOf.get(stem) === count ? columns : []));
      const extended = Object.entries(coding.levels).map(([name, levels]) => [
        name,
        counted.includes(name) && isShared(levels) ? [...levels, ...added] : levels,
      ]);
      coding.levels = Object.fromEntries(extended);
      const needed = coder ? coder.levels.length + added.length : ids.reduce((most, id) => Math.max(most, id));
      coding.counts[count] = Math.max(size, needed);
      given.delete(count);
    }
  }
}

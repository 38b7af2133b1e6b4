// Which variables hold codes, and for which levels. They come from training rows and test features, so no label can shift them.

import { asNumbers } from "../../datasets/column.ts";
import { ABSENT } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Column } from "../../datasets/table.ts";
import { isNumber } from "../syntax/tree.ts";
import { levelsIn } from "./codes.ts";
import { holdsIds } from "./counts.ts";
import type { Feed } from "./feeds.ts";
import { testFeature } from "./from-columns.ts";
import { refuseManyLevels, refuseRespelling, refuseUnfitText, refuseUnordered } from "./level-checks.ts";
import { hasNamedResponses } from "./responses.ts";
import type { Sources } from "./sources.ts";

/** Ids keep their numbers when they fill more than this share of 1 to the largest. */
const DENSE = 0.5;

/** One column, as the variables of one stem use it. */
export interface BoundColumn {
  feeds: [Feed, ...Feed[]];
  column: Column;
  /** The test rows' cells, unless they are labels. */
  feature?: Column;
  count?: string;
  /** Of all its variables. */
  distributions: string[];
  isQuantity: boolean;
}

interface Factor {
  boundColumns: BoundColumn[];
  /** Each with its number, if it has one. */
  texts: Map<string, number>;
}

async function boundColumnsOf(feeds: Feed[], sources: Sources): Promise<BoundColumn[]> {
  const { dataset, mode, usage, countOf } = sources;
  const boundColumns: BoundColumn[] = [];
  const pairs = feeds.flatMap((feed) => feed.columns.map((name) => ({ feed, name })));
  for (const [first, ...others] of Map.groupBy(pairs, ({ feed, name }) => `${feed.stem} ${name}`).values()) {
    if (!first || !dataset) continue;
    const { feed, name } = first;
    const all: BoundColumn["feeds"] = [feed, ...others.map((other) => other.feed)];
    const uses = all.map(({ declaration }) => usage.useOf(declaration.name));
    boundColumns.push({
      feeds: all,
      column: await dataset.train.read(name),
      feature: mode === "evaluate" ? await testFeature(name, sources) : undefined,
      count: countOf.get(feed.stem),
      distributions: uses.flatMap(({ distributions }) => [...distributions]),
      isQuantity: uses.some((use) => use.isQuantity),
    });
  }
  return boundColumns;
}

const isBinary = ({ feeds, distributions }: BoundColumn): boolean =>
  distributions.some((name) => name.startsWith("bernoulli")) ||
  feeds.some(({ declaration: { lower, upper } }) => isNumber(lower, 0) && isNumber(upper, 1));

/** Whether an int could not hold the column's own numbers, or would lose something by it. */
function isCategories(column: Column): boolean {
  const { texts, numbers, typed, order, summary } = column;
  if (!texts) return summary.type === "date" || typed !== undefined;
  if (!numbers || order) return true;
  const levels = levelsIn(column);
  return new Set(levels.values()).size < levels.size || !levels.values().every(Number.isSafeInteger);
}

/**
 * Whether ids such as 308 to 372 must be recoded from 1, since they would make groups with no rows. Not if their count
 * is already settled.
 */
function haveSparseIds(boundColumns: BoundColumn[], { given, coding, usage, dataset, declarations }: Sources): boolean {
  const count = boundColumns[0]?.count ?? "";
  const isSettled =
    given.has(count) ||
    Object.hasOwn(coding.counts, count) ||
    declarations.some(({ name, sizes }) => given.has(name) && sizes.some(({ text }) => text === count));
  const isId = ({ feeds, column, distributions, isQuantity }: BoundColumn) =>
    feeds.every((feed) => holdsIds(feed, usage)) &&
    !(
      isQuantity ||
      distributions.length > 0 ||
      (dataset && hasNamedResponses(dataset) && dataset.responses.includes(column.name))
    );
  if (!count || isSettled || !boundColumns.every(isId)) return false;
  const columns = boundColumns.flatMap(({ column, feature }) => (feature ? [column, feature] : [column]));
  const ids = columns.flatMap((column) => [...new Set(asNumbers(column))]).filter((id) => !Number.isNaN(id));
  const largest = ids.reduce((most, id) => Math.max(most, id), 0);
  return ids.every(Number.isInteger) && (ids.some((id) => id < 1) || new Set(ids).size <= DENSE * largest);
}

function needingCodes(boundColumns: BoundColumn[], sources: Sources): BoundColumn[] {
  const isCoded = ({ feeds, column }: BoundColumn) => {
    const [{ declaration, columns }] = feeds;
    if (feeds.some(({ statesLevels }) => statesLevels) || !asNumbers(column)) return true;
    return (
      (columns.length > 1 && sources.stated.has(column.name)) || (declaration.scalar === "int" && isCategories(column))
    );
  };
  const byCount = Map.groupBy(
    boundColumns.filter((boundColumn) => !isCoded(boundColumn)),
    ({ count }) => count,
  );
  const sparse = [...byCount.values()].filter((alike) => haveSparseIds(alike, sources)).flat();
  return boundColumns.filter((boundColumn) => isCoded(boundColumn) || sparse.includes(boundColumn));
}

/**
 * Columns share a coding when they name the same things: a response and its lags, or columns such as home and away
 * whose variables have one count and whose levels overlap or are ids.
 */
function mergeAlike(factors: Factor[], { dataset }: Sources): Factor[] {
  const rootOf = ({ column: { name } }: BoundColumn) => {
    const label = dataset?.labels.get(name);
    return label?.kind === "lag" ? label.response : name;
  };
  const countOf = ({ count, feeds }: BoundColumn) => count ?? feeds[0].declaration.upper?.text.replace(/^\d+$/, "");
  const areIds = ({ boundColumns }: Factor) => boundColumns.every(({ column }) => asNumbers(column));
  const share = (a: Factor, b: Factor, keyOf: (boundColumn: BoundColumn) => string | undefined) =>
    a.boundColumns.some((boundColumn) => keyOf(boundColumn) && b.boundColumns.map(keyOf).includes(keyOf(boundColumn)));
  const areAlike = (a: Factor, b: Factor) =>
    share(a, b, rootOf) ||
    (share(a, b, countOf) && ((areIds(a) && areIds(b)) || a.texts.keys().some((text) => b.texts.has(text))));
  const join = (a: Factor, b: Factor) => ({
    boundColumns: [...a.boundColumns, ...b.boundColumns],
    texts: new Map([...a.texts, ...b.texts]),
  });
  let merged: Factor[] = [];
  for (const factor of factors) {
    const alike = merged.filter((other) => areAlike(other, factor));
    merged = [...merged.filter((other) => !alike.includes(other)), alike.reduce(join, factor)];
  }
  return merged;
}

function factorOf(boundColumn: BoundColumn): Factor {
  const tested = boundColumn.feature ? [...levelsIn(boundColumn.feature)].filter(([text]) => !ABSENT.test(text)) : [];
  return { boundColumns: [boundColumn], texts: new Map([...levelsIn(boundColumn.column), ...tested]) };
}

/** The order that a file stores comes first. The rest go by number or time, or else as text. */
function sortLevels({ boundColumns, texts }: Factor): string[] {
  const byText = boundColumns.some(isBinary)
    ? [...texts.keys()].sort(new Intl.Collator("en").compare)
    : [...texts.keys()].sort();
  const sorted = byText.sort((a, b) => (texts.get(a) as number) - (texts.get(b) as number) || 0);
  return [...new Set([...boundColumns.flatMap(({ column }) => column.order ?? []), ...sorted])];
}

/**
 * What an earlier binding settled for this column: its first code, null if it holds numbers, or undefined if nothing.
 */
function keptFirstCode(
  { feeds: [{ stem }], column }: BoundColumn,
  { kept, feeds }: Sources,
): number | null | undefined {
  if (!kept) return undefined;
  if (!kept.variables) return Object.hasOwn(kept.levels, column.name) ? 1 : asNumbers(column) ? null : undefined;
  const [, twin] =
    Object.entries(kept.variables).find(
      ([name, { columns }]) => feeds.get(name)?.stem === stem && columns.includes(column.name),
    ) ?? [];
  return twin && (Object.hasOwn(twin.firstCodes, column.name) ? twin.firstCodes[column.name] : null);
}

/** Fills in `coding.levels`, and the `firstCodes` of `coding.variables`. */
export async function findLevels(sources: Sources): Promise<void> {
  const { coding, stated, problems, warnings, feeds } = sources;
  const boundColumns = await boundColumnsOf(
    [...feeds.values()].filter(({ formula }) => !formula),
    sources,
  );
  function code({ feeds: all, column }: BoundColumn, first: number): void {
    for (const { declaration } of all) {
      const variable = coding.variables[declaration.name];
      if (variable) variable.firstCodes = { ...variable.firstCodes, [column.name]: first };
    }
  }

  const undecided = boundColumns.filter((boundColumn) => {
    const first = keptFirstCode(boundColumn, sources);
    if (typeof first === "number") code(boundColumn, first);
    return first === undefined && boundColumn.feeds.some((feed) => sources.inUse.includes(feed));
  });
  for (const factor of mergeAlike(needingCodes(undecided, sources).map(factorOf), sources)) {
    const settled = ({ column: { name } }: BoundColumn) =>
      Object.hasOwn(coding.levels, name) ? coding.levels[name] : stated.get(name);
    const order = factor.boundColumns.map(settled).find(Boolean);
    const shared = order ?? sortLevels(factor);
    const areBinary = shared.length === 2 && factor.boundColumns.some(isBinary);
    for (const boundColumn of factor.boundColumns) {
      const [{ stem, declaration }, { column }] = [boundColumn.feeds[0], boundColumn];
      const levels = settled(boundColumn) ?? shared;
      const isFromZero = areBinary && !isNumber(declaration.lower, 1);
      coding.levels = { ...coding.levels, [column.name]: levels };
      code(boundColumn, isFromZero ? 0 : 1);
      if (order) continue;
      if (isFromZero) warnings.push(`In ${stem}, ${quote(levels[0] ?? "")} is 0 and ${quote(levels[1] ?? "")} is 1.`);
      if (column.texts && column.summary.warning) warnings.push(`${column.name}: ${column.summary.warning}`);
      problems.attempt(stem, () => {
        refuseRespelling(boundColumn);
        refuseUnfitText(boundColumn, isFromZero, sources);
        if (isBinary(boundColumn) && !areBinary) refuseManyLevels(boundColumn, levels);
        refuseUnordered(boundColumn, levels, sources);
      });
    }
  }
}

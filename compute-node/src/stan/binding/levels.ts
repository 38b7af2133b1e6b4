// Which variables hold codes, and for which levels. They come from training rows and test features, so no label can shift them.
import { asNumbers } from "../../datasets/column.ts";
import { ABSENT } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Column } from "../../datasets/table.ts";
import { levelsIn } from "./codes.ts";
import { holdsIds } from "./counts.ts";
import type { Feed } from "./feeds.ts";
import { refuseManyLevels, refuseRespelling, refuseUnfitText, refuseUnordered } from "./level-checks.ts";
import { areNamed } from "./responses.ts";
import type { Sources } from "./sources.ts";

/** Ids keep their numbers when they fill more than this share of 1 to the largest. */
const DENSE = 0.5;

/** One column, as the variables of one stem use it. */
export interface Holder {
  feeds: [Feed, ...Feed[]];
  column: Column;
  /** The test rows' cells, unless they are labels. */
  feature?: Column;
  count?: string;
  /** Of all its variables. */
  distributions: string[];
  isNumber: boolean;
}

interface Factor {
  holders: Holder[];
  /** Each with its number, if it has one. */
  texts: Map<string, number>;
}

async function holdersOf(feeds: Feed[], { dataset, test, mode, usage, countOf }: Sources): Promise<Holder[]> {
  const holders: Holder[] = [];
  const pairs = feeds.flatMap((feed) => feed.columns.map((name) => ({ feed, name })));
  for (const [first, ...others] of Map.groupBy(pairs, ({ feed, name }) => `${feed.stem} ${name}`).values()) {
    if (!first || !dataset) continue;
    const { feed, name } = first;
    const all: Holder["feeds"] = [feed, ...others.map((other) => other.feed)];
    const uses = all.map(({ declaration }) => usage.useOf(declaration.name));
    const isFeature = mode === "evaluate" && test?.names.includes(name) && !dataset.labels.has(name);
    holders.push({
      feeds: all,
      column: await dataset.train.read(name),
      feature: isFeature ? await test?.feature(name) : undefined,
      count: countOf.get(feed.stem),
      distributions: uses.flatMap(({ distributions }) => [...distributions]),
      isNumber: uses.some(({ isNumber }) => isNumber),
    });
  }
  return holders;
}

const isBinary = ({ feeds, distributions }: Holder): boolean =>
  distributions.some((name) => name.startsWith("bernoulli")) ||
  feeds.some(({ declaration: { lower, upper } }) => lower?.text === "0" && upper?.text === "1");

/** Whether an int could not hold the column's own numbers, or would lose something by it. */
function isCategories(column: Column): boolean {
  const { texts, numbers, typed, order, summary } = column;
  if (!texts) return summary.type === "date" || typed !== undefined;
  if (!numbers || order) return true;
  const levels = levelsIn(column);
  return new Set(levels.values()).size < levels.size || !levels.values().every(Number.isSafeInteger);
}

/** Ids such as 308 to 372 would make groups that have no rows. A count that is already settled keeps its ids. */
function haveSparseIds(holders: Holder[], { given, coding, usage, dataset, declarations }: Sources): boolean {
  const count = holders[0]?.count ?? "";
  const isSettled =
    given.has(count) ||
    Object.hasOwn(coding.counts, count) ||
    declarations.some(({ name, sizes }) => given.has(name) && sizes.some(({ text }) => text === count));
  const isId = ({ feeds, column, distributions, isNumber }: Holder) =>
    feeds.every((feed) => holdsIds(feed, usage)) &&
    !(
      isNumber ||
      distributions.length > 0 ||
      (dataset && areNamed(dataset) && dataset.responses.includes(column.name))
    );
  if (!count || isSettled || !holders.every(isId)) return false;
  const columns = holders.flatMap(({ column, feature }) => (feature ? [column, feature] : [column]));
  const ids = columns.flatMap((column) => [...new Set(asNumbers(column))]).filter((id) => !Number.isNaN(id));
  const largest = ids.reduce((most, id) => Math.max(most, id), 0);
  return ids.every(Number.isInteger) && (ids.some((id) => id < 1) || new Set(ids).size <= DENSE * largest);
}

function needingCodes(holders: Holder[], sources: Sources): Holder[] {
  const isCoded = ({ feeds, column }: Holder) => {
    const [{ declaration, columns }] = feeds;
    if (feeds.some(({ statesLevels }) => statesLevels) || !asNumbers(column)) return true;
    return (
      (columns.length > 1 && sources.stated.has(column.name)) || (declaration.scalar === "int" && isCategories(column))
    );
  };
  const byCount = Map.groupBy(
    holders.filter((holder) => !isCoded(holder)),
    ({ count }) => count,
  );
  const sparse = [...byCount.values()].filter((alike) => haveSparseIds(alike, sources)).flat();
  return holders.filter((holder) => isCoded(holder) || sparse.includes(holder));
}

/**
 * Columns share a coding when they name the same things: a response and its lags, or columns such as home and away
 * whose variables have one count and whose levels overlap or are ids.
 */
function mergeAlike(factors: Factor[], { dataset }: Sources): Factor[] {
  const rootOf = ({ column: { name } }: Holder) => {
    const label = dataset?.labels.get(name);
    return label?.kind === "lag" ? label.response : name;
  };
  const countOf = ({ count, feeds }: Holder) => count ?? feeds[0].declaration.upper?.text.replace(/^\d+$/, "");
  const areIds = ({ holders }: Factor) => holders.every(({ column }) => asNumbers(column));
  const share = (a: Factor, b: Factor, keyOf: (holder: Holder) => string | undefined) =>
    a.holders.some((holder) => keyOf(holder) && b.holders.map(keyOf).includes(keyOf(holder)));
  const areAlike = (a: Factor, b: Factor) =>
    share(a, b, rootOf) ||
    (share(a, b, countOf) && ((areIds(a) && areIds(b)) || a.texts.keys().some((text) => b.texts.has(text))));
  const join = (a: Factor, b: Factor) => ({
    holders: [...a.holders, ...b.holders],
    texts: new Map([...a.texts, ...b.texts]),
  });
  let merged: Factor[] = [];
  for (const factor of factors) {
    const alike = merged.filter((other) => areAlike(other, factor));
    merged = [...merged.filter((other) => !alike.includes(other)), alike.reduce(join, factor)];
  }
  return merged;
}

function factorOf(holder: Holder): Factor {
  const tested = holder.feature ? [...levelsIn(holder.feature)].filter(([text]) => !ABSENT.test(text)) : [];
  return { holders: [holder], texts: new Map([...levelsIn(holder.column), ...tested]) };
}

/** The order that a file stores comes first. The rest go by number or time, or else as text. */
function sortLevels({ holders, texts }: Factor): string[] {
  const byText = holders.some(isBinary)
    ? [...texts.keys()].sort(new Intl.Collator("en").compare)
    : [...texts.keys()].sort();
  const sorted = byText.sort((a, b) => (texts.get(a) as number) - (texts.get(b) as number) || 0);
  return [...new Set([...holders.flatMap(({ column }) => column.order ?? []), ...sorted])];
}

/** What an earlier binding settled for this holder: its first code, or null if it holds numbers. */
function keptFirstCode({ feeds: [{ stem }], column }: Holder, { kept, feeds }: Sources): number | null | undefined {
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
  const holders = await holdersOf(
    [...feeds.values()].filter(({ formula }) => !formula),
    sources,
  );
  function code({ feeds: all, column }: Holder, first: number): void {
    for (const { declaration } of all) {
      const variable = coding.variables[declaration.name];
      if (variable) variable.firstCodes = { ...variable.firstCodes, [column.name]: first };
    }
  }

  const undecided = holders.filter((holder) => {
    const first = keptFirstCode(holder, sources);
    if (typeof first === "number") code(holder, first);
    return first === undefined && holder.feeds.some((feed) => sources.inUse.includes(feed));
  });
  for (const factor of mergeAlike(needingCodes(undecided, sources).map(factorOf), sources)) {
    const settled = ({ column: { name } }: Holder) =>
      Object.hasOwn(coding.levels, name) ? coding.levels[name] : stated.get(name);
    const order = factor.holders.map(settled).find(Boolean);
    const shared = order ?? sortLevels(factor);
    const areBinary = shared.length === 2 && factor.holders.some(isBinary);
    for (const holder of factor.holders) {
      const {
        feeds: [{ stem, declaration }],
        column,
      } = holder;
      const levels = settled(holder) ?? shared;
      const isFromZero = areBinary && declaration.lower?.text !== "1";
      coding.levels = { ...coding.levels, [column.name]: levels };
      code(holder, isFromZero ? 0 : 1);
      if (order) continue;
      if (isFromZero) warnings.push(`In ${stem}, ${quote(levels[0] ?? "")} is 0 and ${quote(levels[1] ?? "")} is 1.`);
      if (column.texts && column.summary.warning) warnings.push(`${column.name}: ${column.summary.warning}`);
      problems.attempt(stem, () => {
        refuseRespelling(holder);
        refuseUnfitText(holder, isFromZero, sources);
        if (isBinary(holder) && !areBinary) refuseManyLevels(holder, levels);
        refuseUnordered(holder, levels, sources);
      });
    }
  }
}

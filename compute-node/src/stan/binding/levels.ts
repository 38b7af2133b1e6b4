// Codes for text. They come from training rows and test features, so no label can shift them.
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import { listNames } from "../../datasets/naming.ts";
import { ABSENT, KIND, kindOf, numberOf } from "../../datasets/reader/cells.ts";
import { lookAlikes } from "../../datasets/reader/doubts.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Column } from "../../datasets/table.ts";
import { tokenize } from "../syntax/tokens.ts";
import { badData } from "./checks.ts";
import { badColumns, type Feed, type Feeds, stemOf } from "./feeds.ts";

export type Levels = Map<string, string[]>;

/** The column as numbers for Stan: NaN for a cell that is missing or is not among the levels. */
export function codedValues({ values, texts }: Column, levels: string[] | undefined): Float64Array {
  if (!levels) return values;
  const keyOf = (level: string) =>
    texts ? level : numberOf(level, kindOf(level), kindOf(level) === KIND.boolean ? "boolean" : "point");
  const codes = new Map(levels.map((level, at) => [keyOf(level), at + 1]));
  codes.delete(NaN);
  const byIndex = texts?.map((text) => codes.get(text));
  return values.map((value) => (byIndex ? byIndex[value] : codes.get(value)) ?? NaN);
}

/** The variables that stand before `~ ordered_…` or first within `ordered_…_lpmf(`, and whether any such use exists. */
function ordinalUse(code: string): { isUsed: boolean; outcomes: Set<string> } {
  const texts = code.includes("ordered_") ? tokenize(code).map(({ text }) => text) : [];
  const uses = [...texts.keys()].filter((at) => /^ordered_(logistic|probit)/.test(texts[at] ?? ""));
  const outcomeAt = (at: number) => {
    if (texts[at - 1] !== "~") return texts[at + 2];
    return texts[texts[at - 2] === "]" ? texts.lastIndexOf("[", at) - 1 : at - 2];
  };
  return { isUsed: uses.length > 0, outcomes: new Set(uses.map((at) => stemOf(outcomeAt(at) ?? ""))) };
}

function refuseUnfitText(
  { declaration }: Feed,
  { name, values, texts = [], stray, absent }: Column,
  isOrdinal: boolean,
): void {
  const firstRow = (text: string) => values.indexOf(texts.indexOf(text)) + 1;
  const example = `columns={${quote(stemOf(declaration.name))}: {"levels": [...]}}`;
  const refuse = (row: number, text: string, why: string, hint: string) =>
    badData(
      declaration,
      `${declaration.name}[${row}] (column ${quote(name)}, row ${row}) is ${quote(text)}, ${why}.`,
      hint,
    );
  if (stray)
    throw refuse(
      stray.row,
      stray.text,
      "not a number",
      `Correct the cell or, if these are categories, list them: ${example}.`,
    );
  if (declaration.scalar !== "int") {
    const [text = ""] = texts;
    throw refuse(
      firstRow(text),
      text,
      "not a number",
      "Declare an int array to get level codes, or upload the column as plain numbers.",
    );
  }
  if (absent)
    throw refuse(
      absent.row,
      absent.text,
      "which may mean a missing value",
      `Remove such rows or, if it is a level, list the levels: ${example}.`,
    );
  if (isOrdinal) {
    throw badData(
      declaration,
      `${declaration.name} is the outcome of an ordinal model, but the order of the levels of ${quote(name)} is not stated.`,
      `Pass ${example}, lowest first, with ${listNames(texts.toSorted())}.`,
    );
  }
}

/** `texts` are those of the training rows, and then those that only the test rows have. */
function refuseRespelling({ name, texts: training = [] }: Column, texts: Set<string>): void {
  if (texts.size === training.length || lookAlikes(training)) return;
  const [known] = lookAlikes([...texts]) ?? [];
  if (known === undefined || !training.includes(known)) return;
  throw badColumns(
    `The test rows spell the level ${quote(known)} of the column ${quote(name)} in another way, so it would count as a new level.`,
    "Ask the operator to correct the test file or, if they are different levels, list them all in columns.",
  );
}

interface Factor {
  columns: string[];
  uppers: Set<string | undefined>;
  texts: Set<string>;
}

/**
 * Columns share a coding when they name the same things: a response and its lags, or columns such as home and away
 * whose variables have one `upper=` and whose levels overlap.
 */
function mergeAlike(factors: Factor[], { labels }: Dataset): Factor[] {
  const rootOf = (column: string) => {
    const label = labels.get(column);
    return label?.kind === "lag" ? label.response : column;
  };
  const areAlike = (a: Factor, b: Factor) =>
    a.columns.some((column) => b.columns.map(rootOf).includes(rootOf(column))) ||
    ([...a.uppers].some((upper) => upper && !/^\d+$/.test(upper) && b.uppers.has(upper)) &&
      !a.texts.isDisjointFrom(b.texts));
  const join = (a: Factor, b: Factor) => ({
    columns: [...a.columns, ...b.columns],
    uppers: a.uppers.union(b.uppers),
    texts: a.texts.union(b.texts),
  });
  let merged: Factor[] = [];
  for (const factor of factors) {
    const alike = merged.filter((other) => areAlike(other, factor));
    merged = [...merged.filter((other) => !alike.includes(other)), alike.reduce(join, factor)];
  }
  return merged;
}

async function factorOf(column: Column, users: Feed[], { labels }: Dataset, test?: HeldOut): Promise<Factor> {
  const { name, texts = [] } = column;
  const feature = test?.names.includes(name) && !labels.has(name) ? await test.feature(name) : undefined;
  return {
    columns: [name],
    uppers: new Set(users.map(({ declaration }) => declaration.upper?.text)),
    texts: new Set([...texts, ...(feature?.texts ?? []).filter((text) => !ABSENT.test(text))]),
  };
}

export async function findLevels(
  code: string,
  feeds: Feed[],
  stated: Feeds["stated"],
  dataset: Dataset,
  test?: HeldOut,
): Promise<Levels> {
  const { train, responses } = dataset;
  const usersOf = (name: string) => feeds.filter(({ columns }) => columns.includes(name));
  const textNames = train.columns.flatMap(({ summary: { name, type } }) =>
    type === "text" && usersOf(name).length > 0 ? [name] : [],
  );
  const columns = await Promise.all(textNames.map((name) => train.read(name)));
  const factors = await Promise.all(columns.map((column) => factorOf(column, usersOf(column.name), dataset, test)));

  const levels: Levels = new Map(stated);
  const sorted = new Set<string>();
  for (const factor of mergeAlike(factors, dataset)) {
    const order = factor.columns.map((name) => stated.get(name)).find(Boolean);
    const shared = order ?? [...factor.texts].sort();
    for (const name of factor.columns.filter((each) => !stated.has(each))) {
      levels.set(name, shared);
      if (!order) sorted.add(name);
    }
  }

  const { isUsed, outcomes } = ordinalUse(code);
  for (const column of columns.filter(({ name }) => sorted.has(name))) {
    refuseRespelling(column, factors[columns.indexOf(column)]?.texts ?? new Set());
    const isTheResponse = isUsed && responses.join() === column.name;
    for (const feed of usersOf(column.name))
      refuseUnfitText(feed, column, isTheResponse || outcomes.has(stemOf(feed.declaration.name)));
  }
  return levels;
}

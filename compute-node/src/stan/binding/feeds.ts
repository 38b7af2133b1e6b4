// Which columns feed which variable. It depends on names alone, never on a cell.
import type { Coding, ColumnsArgument } from "../../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Dataset } from "../../datasets/dataset.ts";
import { listNames, stemsOf, suggest } from "../../datasets/naming.ts";
import { tidy } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { badData } from "./checks.ts";
import { type FormulaText, readFormula } from "./formula-text.ts";
import type { Problems } from "./problems.ts";

const MOST = { values: 100_000_000, levels: 1_000_000 };

/** The link from one data variable to the dataset's columns that give its values. */
export interface Feed {
  declaration: Declaration;
  /** What `x_train` and `x_test` have in common. */
  stem: string;
  /** Its entry in `columns`, if it has one. */
  key: string;
  rows: "train" | "test";
  /** With a formula, those that the formula reads. */
  columns: string[];
  formula?: FormulaText;
  /** `columns` lists levels for this very variable. */
  statesLevels: boolean;
  /** It is a `y` that no column is named for. */
  isDefault: boolean;
}

export interface Feeds {
  byVariable: Map<string, Feed>;
  /** By column, the levels in the order that the caller gave. */
  stated: Map<string, string[]>;
}

export const isTestName = (name: string): boolean => name.endsWith("_test");
export const stemOf = (name: string): string => name.replace(/_(train|test)$/, "");

export const badColumns = (message: string, hint: string): FermiacError =>
  new FermiacError("invalid_data", message, hint);

/** Finds a column by its own name, or by that name as a Stan identifier. */
export function createColumnFinder(names: string[]): (given: string) => string | undefined {
  const byName = new Map([...stemsOf(names)].map(([column, stem]) => [stem, column]));
  for (const name of names) byName.set(name, name);
  return (given) => byName.get(given) ?? byName.get(tidy(given));
}

export interface FeedRequest {
  dataset: Dataset;
  columns: ColumnsArgument;
  coding?: Coding;
  problems: Problems;
}

export function findFeeds(
  declarations: Declaration[],
  { dataset, columns: argument, coding, problems }: FeedRequest,
): Feeds {
  const { train, responses } = dataset;
  const entries = new Map(Object.entries(argument));
  const used = new Set<string>();
  const stated = new Map<string, string[]>();
  const findColumn = createColumnFinder(train.names);

  function known(key: string, given: string[]): string[] {
    for (const name of given.filter((each) => !findColumn(each))) {
      const message = `columns maps ${key} to ${quote(name)}, which is not a column.`;
      problems.add(
        problems.has(stemOf(key)) ? message : stemOf(key),
        badColumns(message, suggest(name, train.names, "columns")),
      );
    }
    return given.every(findColumn) ? given.flatMap((name) => findColumn(name) ?? []) : [];
  }

  /** Whether the entry under `key` lists levels. */
  function state(key: string, columns: string[]): boolean {
    const entry = entries.get(key);
    if (typeof entry !== "object" || !("levels" in entry)) return false;
    used.add(key);
    const levels = entry.levels.map((level) => tidy(String(level)));
    if (new Set(levels).size < levels.length)
      throw badColumns(`The levels of ${key} in columns repeat a value.`, "List each once.");
    for (const column of columns) {
      const isAnother = JSON.stringify(stated.get(column) ?? levels) !== JSON.stringify(levels);
      if (isAnother) throw badColumns(`columns gives ${quote(column)} two orders of levels.`, "Give it one.");
      stated.set(column, levels);
    }
    return true;
  }

  function feedOf(declaration: Declaration): Feed | undefined {
    const { name, sizes, scalar } = declaration;
    if (sizes.length === 0 || sizes.length > 2 || (scalar !== "int" && scalar !== "real")) return undefined;
    const stem = stemOf(name);
    const key = entries.has(name) ? name : stem;
    const entry = entries.get(key);
    const rows = isTestName(name) ? "test" : "train";
    if (entries.has(stem)) used.add(stem);
    if (typeof entry === "object" && "formula" in entry) {
      used.add(key);
      const formula = readFormula(entry.formula, findColumn);
      const columns = [...new Set(formula.columns.values())];
      return { declaration, stem, key, rows, columns, formula, statesLevels: false, isDefault: false };
    }

    const mapped = typeof entry === "string" || Array.isArray(entry) ? entry : entry?.column;
    const named = mapped ?? findColumn(stem) ?? findColumn(`${stem}_id`);
    const found = named ?? (/^y$/i.test(stem) ? (coding?.variables?.[name]?.columns ?? responses) : undefined);
    // A column's own name may end in _test, as post_test does.
    const isOwnName =
      findColumn(name) !== undefined &&
      (found === undefined || sizes[0]?.text === "N" || (isTestName(name) && sizes[0]?.text === "N_train"));
    if (mapped) used.add(key);
    const columns = known(key, [isOwnName && !mapped ? name : (found ?? [])].flat());
    if (columns.length === 0) return undefined;
    const [statesLevels, isDefault] = [state(key, columns), !named && !isOwnName];
    return {
      declaration,
      key,
      columns,
      statesLevels,
      isDefault,
      ...(isOwnName ? { stem: name, rows: "train" } : { stem, rows }),
    };
  }

  const feeds = declarations.flatMap((each) => problems.attempt(stemOf(each.name), () => feedOf(each)) ?? []);
  for (const column of new Set(feeds.flatMap(({ columns }) => columns))) {
    if (used.has(column) || !problems.attempt(column, () => state(column, [column]))) continue;
    for (const feed of feeds) feed.statesLevels ||= feed.columns.join() === column;
  }
  const stems = [...new Set(declarations.filter(({ sizes }) => sizes.length > 0).map(({ name }) => stemOf(name)))];
  for (const key of [...entries.keys()].filter((each) => !used.has(each))) {
    const fault = stems.includes(stemOf(key))
      ? "but no column for it"
      : "which is no vector, array or matrix of the data block";
    const hint = `${suggest(key, stems, "variables")} An entry with levels may name its "column".`;
    problems.add(stemOf(key), badColumns(`columns has an entry for ${quote(key)}, ${fault}.`, hint));
  }
  return { byVariable: new Map(feeds.map((feed) => [feed.declaration.name, feed])), stated };
}

export function checkWidth({ declaration, columns, formula }: Feed): void {
  if (formula || declaration.sizes.length === 2 || columns.length === 1) return;
  throw badData(
    declaration,
    `${declaration.name} has one dimension, but stands for the columns ${listNames(columns)}.`,
    "Declare a variable for each column, or a matrix.",
  );
}

/**
 * Throws `too_large` past the limit on values or levels. The daemon holds what it binds, so one call must not be able
 * to fill its memory.
 */
export function checkAmount(feeds: Feed[], { train }: Dataset, testRows: number): void {
  const values = feeds.reduce(
    (sum, { rows, columns }) => sum + columns.length * (rows === "train" ? train.rows : testRows),
    0,
  );
  const used = new Set(feeds.flatMap(({ columns }) => columns));
  const levels = train.columns.reduce(
    (sum, { summary }) => sum + (used.has(summary.name) ? (summary.n_levels ?? 0) : 0),
    0,
  );
  for (const [what, amount] of [
    ["values", values],
    ["levels", levels],
  ] as const) {
    if (amount <= MOST[what]) continue;
    const message = `The data block would load ${amount} ${what}, over the limit of ${MOST[what]}.`;
    throw new FermiacError(
      "too_large",
      message,
      "Use fewer rows or columns: aggregate them in execute_python, and call save_dataset.",
    );
  }
}

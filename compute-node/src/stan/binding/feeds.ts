// Which columns feed which variable. It depends on names alone, never on a cell.
import type { ColumnsArgument } from "../../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Dataset } from "../../datasets/dataset.ts";
import { listNames, stemsOf, suggest } from "../../datasets/naming.ts";
import { tidy } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { badData } from "./checks.ts";

const MOST = { values: 100_000_000, levels: 1_000_000 };

export interface Feed {
  declaration: Declaration;
  rows: "train" | "test";
  columns: string[];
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

export function findFeeds(
  declarations: Declaration[],
  { train, responses }: Dataset,
  argument: ColumnsArgument,
): Feeds {
  const entries = new Map(Object.entries(argument));
  const used = new Set<string>();
  const stated = new Map<string, string[]>();
  const byStem = new Map([...stemsOf(train.names)].map(([column, stem]) => [stem, column]));
  const columnFor = (stem: string) => byStem.get(stem) ?? byStem.get(`${stem}_id`);

  function known(key: string, given: string): string {
    const column = [given, tidy(given)].find((name) => train.names.includes(name)) ?? byStem.get(given);
    if (column) return column;
    throw badColumns(
      `columns maps ${key} to ${quote(given)}, which is not a column.`,
      suggest(given, train.names, "columns"),
    );
  }

  function state(key: string, columns: string[]): void {
    const entry = entries.get(key);
    if (typeof entry !== "object" || !("levels" in entry)) return;
    used.add(key);
    const levels = entry.levels.map((level) => tidy(String(level)));
    if (new Set(levels).size < levels.length)
      throw badColumns(`The levels of ${key} in columns repeat a value.`, "List each once.");
    for (const column of columns) {
      const isAnother = JSON.stringify(stated.get(column) ?? levels) !== JSON.stringify(levels);
      if (isAnother) throw badColumns(`columns gives ${quote(column)} two orders of levels.`, "Give it one.");
      stated.set(column, levels);
    }
  }

  function feedOf(declaration: Declaration): Feed | undefined {
    const { name, sizes, scalar } = declaration;
    if (sizes.length === 0 || sizes.length > 2 || (scalar !== "int" && scalar !== "real")) return undefined;
    const stem = stemOf(name);
    const key = entries.has(name) ? name : stem;
    const entry = entries.get(key);
    const mapped =
      typeof entry === "string" || Array.isArray(entry) ? entry : entry && "column" in entry ? entry.column : undefined;
    if (entries.has(stem)) used.add(stem);
    const found = mapped ?? columnFor(stem) ?? (stem === "y" ? responses : undefined);
    // A column's own name may end in _test, as post_test does.
    const isOwnName =
      byStem.has(name) &&
      (found === undefined || sizes[0]?.text === "N" || (isTestName(name) && sizes[0]?.text === "N_train"));
    const columns = [isOwnName && !mapped ? name : (found ?? [])].flat().map((given) => known(key, given));
    if (columns.length === 0) return undefined;
    used.add(key);
    state(key, columns);
    return { declaration, columns, rows: isTestName(name) && !isOwnName ? "test" : "train" };
  }

  const feeds = declarations.flatMap((declaration) => feedOf(declaration) ?? []);
  for (const column of new Set(feeds.flatMap(({ columns }) => columns))) if (!used.has(column)) state(column, [column]);
  const unused = [...entries.keys()].find((key) => !used.has(key));
  if (unused !== undefined) {
    const stems = [...new Set(declarations.filter(({ sizes }) => sizes.length > 0).map(({ name }) => stemOf(name)))];
    const fault = stems.includes(stemOf(unused))
      ? "but no column for it"
      : "which is no vector, array or matrix of the data block";
    throw badColumns(
      `columns has an entry for ${quote(unused)}, ${fault}.`,
      `${suggest(unused, stems, "variables")} An entry with levels may name its "column".`,
    );
  }
  return { byVariable: new Map(feeds.map((feed) => [feed.declaration.name, feed])), stated };
}

export function checkWidth({ declaration, columns }: Feed): void {
  if (declaration.sizes.length === 2 || columns.length === 1) return;
  throw badData(
    declaration,
    `${declaration.name} has one dimension, but stands for the columns ${listNames(columns)}.`,
    "Declare a variable for each column, or a matrix.",
  );
}

/** The daemon holds what it binds, so one call must not be able to fill its memory. */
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

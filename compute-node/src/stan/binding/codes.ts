// Turns cells, and values that a caller gives, into the codes of their levels.
import type { Coding } from "../../../../src/protocol/datasets.ts";
import { asCodes, asNumbers, DAY_MS } from "../../datasets/column.ts";
import type { Column } from "../../datasets/table.ts";

/** How one variable holds one column. */
export interface Coder {
  levels: string[];
  /** The code of the first level. */
  first: number;
}

/** How a variable codes a column, or undefined if it holds the column's own numbers. */
export function coderOf({ levels, variables }: Coding, variable: string, column: string): Coder | undefined {
  const { firstCodes = {} } = variables?.[variable] ?? {};
  return Object.hasOwn(firstCodes, column)
    ? { levels: levels[column] ?? [], first: firstCodes[column] ?? 1 }
    : undefined;
}

/** A time with no zone is in UTC, as it is in a table. */
export const daysOf = (text: string): number =>
  /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.replace(/^(.{10})[T ]([\d:.]+)$/, "$1T$2Z")) / DAY_MS : NaN;

/** The number that a level stands for, or NaN. */
function numberOfLevel(level: string): number {
  if (/^(true|false)$/i.test(level)) return Number(level.toLowerCase() === "true");
  return level === "" ? NaN : Number.isNaN(Number(level)) ? daysOf(level) : Number(level);
}

/** The column as codes, with the number of each text. A text that no row holds has none. */
function numberedCodes(column: Column) {
  const { codes, texts } = asCodes(column);
  const [numbers, sizes] = [asNumbers(column), new Array<number | undefined>(texts.length)];
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row] as number;
    if (code >= 0) sizes[code] = numbers?.[row] ?? NaN;
  }
  return { codes, texts, sizes };
}

/** The texts that the rows hold, in the column's own order, each with its number or else NaN. */
export function levelsIn(column: Column): Map<string, number> {
  const { texts, sizes } = numberedCodes(column);
  return new Map(texts.flatMap((text, code) => (sizes[code] === undefined ? [] : [[text, sizes[code]]])));
}

/** The column as numbers for Stan: NaN for a cell that is missing, is a word where a number is needed, or is no level. */
export function codedValues(column: Column, coder: Coder | undefined): Float64Array {
  if (!coder) return asNumbers(column) ?? column.values.map(() => NaN);
  const { codes, texts, sizes } = numberedCodes(column);
  const byText = new Map(coder.levels.map((level, at) => [level, at + coder.first]));
  // The level 2.5 finds the cell 2.50, unless some other cell is 2.5 itself.
  const own = new Set(texts);
  const spare = [...byText].filter(([level]) => !own.has(level));
  const byNumber = Map.groupBy(spare, ([level]) => numberOfLevel(level));
  const recoded = texts.map((text, code) => {
    const [only, another] = (Number.isFinite(sizes[code]) && byNumber.get(sizes[code] as number)) || [];
    return byText.get(text) ?? (another ? undefined : only?.[1]);
  });
  return codes.map((code) => recoded[code] ?? NaN);
}

/**
 * Recodes values in a canonical order of levels, so that runs which chose different orders can be seen to have the same
 * outcome.
 */
export function inNeutralCodes(values: Float64Array, coder: Coder | undefined): Float64Array {
  if (!coder) return values;
  const levelOf = (code: number) => coder.levels[code - coder.first] ?? "";
  const used = [...new Set(values)].map(levelOf).sort();
  const numbers = used.map(numberOfLevel);
  const areNumbers = numbers.every(Number.isFinite) && new Set(numbers).size === used.length;
  const neutral = new Map(used.map((level, at) => [level, areNumbers ? numbers[at] : at + 1]));
  return values.map((code) => neutral.get(levelOf(code)) ?? NaN);
}

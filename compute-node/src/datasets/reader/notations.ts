// Decides how each column is written. Its own cells decide; where they cannot, the other columns may only corroborate.
import type { ReadOptions } from "../../../../src/protocol/read-options.ts";
import type { ColumnPlan, Notation } from "../table.ts";
import { KIND, type Kind } from "./cells.ts";
import type { CellExample, ColumnReader } from "./column-reader.ts";
import { DATE_KINDS, NUMBER_KINDS } from "./kinds.ts";
import { badTable, quote, type Rules, type Source } from "./source.ts";

/** Past this many cells, numbers such as 1.10 beside 1.2 are measurements, and their texts would cost too much to keep. */
const MOST_SPELLED_CELLS = 2_000_000;
const MOST_CODES = 200;

export const count = ({ counts }: ColumnReader, ...kinds: Kind[]): number =>
  kinds.reduce<number>((total, kind) => total + (counts[kind] ?? 0), 0);

export const earliest = ({ first }: ColumnReader, ...kinds: Kind[]): CellExample | undefined =>
  kinds.flatMap((kind) => first[kind] ?? []).sort((a, b) => a.row - b.row)[0];

/** What the column's own cells prove. "numbers" and "dates" leave open the decimal mark and the order. */
function ownNotation(column: ColumnReader, { isFrozen }: Rules): Notation | "numbers" | "dates" {
  const has = (...kinds: Kind[]) => count(column, ...kinds) > 0;
  const sorts = [has(...NUMBER_KINDS), has(...DATE_KINDS), has(KIND.boolean)].filter(Boolean).length;
  const isMixed = (has(KIND.point) && has(KIND.comma)) || (has(KIND.dayFirst) && has(KIND.monthFirst));
  if (has(KIND.text, KIND.longId) || sorts > 1 || isMixed) return "text";
  if (has(KIND.boolean)) return "boolean";
  if (!has(...DATE_KINDS)) return has(KIND.point) ? "point" : has(KIND.comma) ? "comma" : "numbers";
  return isFrozen ? "text" : has(KIND.dayFirst) ? "dmy" : has(KIND.monthFirst) ? "mdy" : "dates";
}

/** A cell that can be read in two ways. With a `fix`, nothing in the file settles which. */
export interface Guess {
  cell: CellExample;
  fix?: ReadOptions;
}

export interface Decision {
  plan: ColumnPlan;
  guess?: Guess;
}

type Choice = { notation: Notation; guess?: Guess };

/**
 * Chooses the decimal mark of a column whose every mark could separate thousands. `shown` are the notations that other
 * columns prove.
 */
function chooseMarks(column: ColumnReader, shown: Set<string>, { delimiter }: Source, { decimal }: Rules): Choice {
  if (decimal) return { notation: decimal === "," ? "comma" : "point" };
  const [points, commas] = [shown.has("point"), shown.has("comma")];
  const notation = commas && !points ? "comma" : "point";
  const usual = delimiter === ";" ? "comma" : delimiter === "," ? "point" : undefined;
  const grouped = column.first[notation === "point" ? KIND.commaOrGroup : KIND.pointOrGroup];
  const decimals = column.first[notation === "point" ? KIND.pointOrGroup : KIND.commaOrGroup];
  const fix: ReadOptions = { decimal: usual === "comma" || (!usual && commas) ? "," : "." };
  // To multiply by 1,000, the separator and the other columns must both speak for it.
  if (grouped) return { notation, guess: { cell: grouped, ...((points === commas || usual !== notation) && { fix }) } };
  const isAmbiguous = points === commas && (commas || usual === "comma");
  return { notation, guess: decimals && isAmbiguous ? { cell: decimals, fix } : undefined };
}

function chooseOrder(column: ColumnReader, shown: Set<string>, { dates }: Rules): Choice {
  const cell = column.first[KIND.dayOrMonthFirst];
  const notation = dates ?? (shown.has("mdy") ? "mdy" : "dmy");
  if (dates || !cell) return { notation: cell ? notation : "dmy" };
  // Only a suggestion: dates with slashes and no leading zero are mostly American.
  const fix: ReadOptions = { dates: /^\d\//.test(cell.text) ? "mdy" : "dmy" };
  return { notation, guess: { cell, ...(shown.has("dmy") === shown.has("mdy") && { fix }) } };
}

/** The first two texts that are the same number, such as 1.1 and 1.10. */
export function sameNumbers({ texts, numbers }: ColumnReader): string[] | undefined {
  const groups = Map.groupBy(texts, (_, at) => numbers[at] ?? NaN);
  // 17 and 17.0 differ only in the program that wrote them.
  const isTyped = (text: string) => /^0\d|[.,]\d+0$/.test(text);
  return [...groups].find(([number, alike]) => alike.length > 1 && (number % 1 || alike.some(isTyped)))?.[1];
}

/** Whether two of its cells could be one number in two spellings, as 1.1 and 1.10 or 01.1 are. */
const hasSpellings = ({ decimals: { arePadded, least, most, haveLeadingZero } }: ColumnReader): boolean =>
  haveLeadingZero || (arePadded && least < most);

/** What to keep of a numeric column's text: nothing, unless storing only its numbers would lose something. */
function textToKeep(column: ColumnReader, spelledCells: number, source: Source, rules: Rules): ColumnPlan["keeps"] {
  if (rules.isFrozen || source.schema) return undefined;
  const hasFractions = count(column, KIND.point, KIND.comma, KIND.pointOrGroup, KIND.commaOrGroup) > 0;
  if (count(column, KIND.code) > 0 && !hasFractions) return "text";
  const { arePadded } = column.decimals;
  // A workbook has numbers of its own, so 1.10 as text was meant as text.
  if (arePadded && source.format === "xlsx" && count(column, KIND.number) === 0 && !rules.decimal) return "text";
  return hasSpellings(column) && spelledCells <= MOST_SPELLED_CELLS ? "spelling" : undefined;
}

/** Whether a column with two spellings of one number holds codes. Codes repeat, and measurements do not. */
export const areCodes = (column: ColumnReader): boolean =>
  column.texts.length <= Math.min(MOST_CODES, column.rows / 2) && sameNumbers(column) !== undefined;

export function decidePlans(columns: ColumnReader[], source: Source, rules: Rules): Decision[] {
  const isStated = ({ name }: ColumnReader, at: number) => source.schema?.[at]?.isText || rules.text?.includes(name);
  const own = columns.map((column, at) => (isStated(column, at) ? "text" : ownNotation(column, rules)));
  const shown = new Set<string>(own);
  const absent = new Set(columns.flatMap(({ absentTexts }, at) => (own[at] === "text" ? [] : [...absentTexts])));
  const spelled = columns.filter(hasSpellings);

  function choose(column: ColumnReader, notation: (typeof own)[number]): Choice {
    if (notation === "numbers") return chooseMarks(column, shown, source, rules);
    if (notation === "dates") return chooseOrder(column, shown, rules);
    if (notation !== "point" && notation !== "comma") return { notation };
    // Beside decimal points, "1,2" in a comma-separated file is a list.
    if (notation === "comma" && shown.has("point") && source.delimiter === "," && rules.decimal !== ",")
      return { notation: "text" };
    return { notation: rules.decimal === (notation === "point" ? "," : ".") ? "either" : notation };
  }

  return columns.map((column, at) => {
    const { notation, guess } = choose(column, own[at] ?? "text");
    // NA among texts is a missing value only where the table shows that it writes its missing values so.
    const inferred = notation === "text" && !isStated(column, at) && !rules.isFrozen ? [...column.absentTexts] : [];
    const missing = [
      ...(rules.missing ?? []).map((text) => text.trim()),
      ...inferred.filter((text) => absent.has(text)),
    ];
    const isNumbers = notation === "point" || notation === "comma" || notation === "either";
    const keeps = isNumbers ? textToKeep(column, spelled.length * column.rows, source, rules) : undefined;
    const isVerbatim = rules.text?.includes(column.name) || undefined;
    const showsNoOrder = (own[at] === "dates" && !column.first[KIND.dayOrMonthFirst]) || undefined;
    return {
      plan: { notation, keeps, isVerbatim, showsNoOrder, missing: missing.length > 0 ? missing : undefined },
      guess,
    };
  });
}

/** Held-out rows take their types from the training rows, so that no label can change how another column is read. */
export function heldOutPlan(
  column: ColumnReader,
  training: ColumnPlan,
  { delimiter }: Source,
  rules: Rules,
): ColumnPlan {
  const { notation } = training;
  const lead = (first: Kind, second: Kind) => Math.sign(count(column, first) - count(column, second));
  if (notation === "dmy" || notation === "mdy") {
    const byDay = lead(KIND.dayFirst, KIND.monthFirst);
    if (byDay === 0 && training.showsNoOrder && !rules.dates && column.first[KIND.dayOrMonthFirst]) {
      throw badTable(
        `In the dates of ${quote(column.name)}, the day or the month may come first.`,
        "Write them as 2024-01-31, or give dates in the read line of dataset.md.",
      );
    }
    return {
      ...training,
      notation: byDay > 0 ? "dmy" : byDay < 0 ? "mdy" : (training.showsNoOrder && rules.dates) || notation,
    };
  }
  if (notation !== "point" && notation !== "comma") return training;
  const byComma = lead(KIND.comma, KIND.point);
  if (byComma !== 0) return { ...training, notation: byComma > 0 ? "comma" : "point" };
  if (rules.decimal) return training;
  const isComma = delimiter === ";" && count(column, KIND.commaOrGroup) > 0;
  return { ...training, notation: isComma ? "comma" : delimiter === "," ? "point" : notation };
}

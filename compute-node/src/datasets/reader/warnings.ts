// What is said about each column: refusals, warnings, and remarks on what was guessed.
import type { ReadOptions } from "../../../../src/protocol/read-options.ts";
import type { ColumnInfo } from "../table.ts";
import { groupedKind, isFigure, isNumeric, KIND, type Kind, kindOf } from "./cells.ts";
import type { CellExample, ColumnReader } from "./column-reader.ts";
import { hasOffset, hasShortYear, isMonthAndNumber } from "./dates.ts";
import { DATE_KINDS, NUMBER_KINDS } from "./kinds.ts";
import { lookAlikes } from "./look-alikes.ts";
import { count, type Decision, earliest, sameNumbers } from "./notations.ts";
import { badTable, placeOf, quote, type Rules, type Source } from "./source.ts";

/** Amounts such as (1.5), 1.5-, 12% and $3, which must not become level codes unasked. */
const FORMATTED_NUMBER = /^(\([\d.,]+\)|[\d.,]+-|[-(]?\p{Sc}\s?-?\d[\d.,]*\)?|-?\d[\d.,\s]*[%\p{Sc}])$/u;
const WITH_UNIT = /^[-(]?[$€£¥] ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*( ?[%$€£¥]| [\p{L}°/²³]{1,4})$/u;
const UNSORTABLE_DATE =
  /^\d{1,2}[/. -]+(\d{1,2}|\p{L}{3,9})[/. -]+\d{2,4}\b|^\p{L}{3,9} \d{1,2},? \d{4}\b|^Q[1-4].\d{4}$/u;
const MOST_SUGGESTED_MISSING = 3;

export interface Comments extends Pick<ColumnInfo, "stray" | "absent"> {
  warning?: string;
  /** Settles the warning. */
  fix?: ReadOptions;
  remark?: string;
}

/** In a column of numbers or dates, the first cell that made it text. */
function firstOddCell(column: ColumnReader): CellExample | undefined {
  const [numbers, dates] = [count(column, ...NUMBER_KINDS), count(column, ...DATE_KINDS)];
  const others = [KIND.text, KIND.boolean, ...(dates > numbers ? NUMBER_KINDS : DATE_KINDS)];
  const [values, words] = [Math.max(numbers, dates), count(column, ...others)];
  if (!FORMATTED_NUMBER.test(column.first[KIND.text]?.text ?? "") && (values === 0 || values < words)) return undefined;
  if (words > 0) return earliest(column, ...others);
  const rarer = (one: Kind, other: Kind) =>
    column.first[one] && column.first[other] && column.first[count(column, one) < count(column, other) ? one : other];
  return rarer(KIND.point, KIND.comma) ?? rarer(KIND.dayFirst, KIND.monthFirst);
}

function commentOnText(column: ColumnReader, source: Source, isStated: boolean): Comments {
  const { name, texts, textKinds, absentTexts } = column;
  const asTyped = { text: [name] };
  const [stray, absent] = isStated ? [] : [firstOddCell(column), column.first[KIND.absent]];
  if (stray) {
    const words = texts.filter((_, at) => textKinds[at] === KIND.text);
    const areGaps =
      words.length > 0 && words.length <= MOST_SUGGESTED_MISSING && !words.some((word) => /^[^#]*\d/.test(word));
    const unit = WITH_UNIT.test(stray.text) ? ", a number with a unit" : "";
    return {
      stray: { row: stray.row, text: stray.text },
      warning: `Read as text because row ${stray.row} holds ${quote(stray.text)}${unit} (${placeOf(source, stray.line)} of the file).`,
      fix: areGaps ? { missing: words } : asTyped,
    };
  }
  if (absent) {
    return {
      absent: { row: absent.row, text: absent.text },
      warning: `${quote(absent.text)} in row ${absent.row} may mean a missing value, but was kept as text.`,
      fix: { missing: [...absentTexts] },
    };
  }
  const [first = ""] = texts;
  if (WITH_UNIT.test(first))
    return {
      warning: `Read as text, because cells such as ${quote(first)} hold a unit beside the number.`,
      fix: asTyped,
    };
  if (UNSORTABLE_DATE.test(first) || isMonthAndNumber(first)) {
    const warning = `Dates such as ${quote(first)} are text, so their codes do not follow time. Write them as 2024-01-31.`;
    return { warning, fix: asTyped };
  }
  const [one, other] = lookAlikes(texts) ?? [];
  return one && other ? { warning: `${quote(one)} and ${quote(other)} are separate levels.`, fix: asTyped } : {};
}

function commentOnDates(column: ColumnReader, source: Source): Comments {
  const { text = "", line = 0 } = earliest(column, KIND.dayFirst, KIND.monthFirst, KIND.dayOrMonthFirst) ?? {};
  const first = earliest(column, ...DATE_KINDS)?.text ?? "";
  const ways = [
    text &&
      `with the ${column.plan.notation === "dmy" ? "day" : "month"} first, as in ${quote(text)} on ${placeOf(source, line)}`,
    hasShortYear(first) && "with years of two digits as 1969 to 2068",
    hasOffset(first) && "in UTC",
  ].filter(Boolean);
  return ways.length > 0 ? { remark: `The dates in ${quote(column.name)} were read ${ways.join(", and ")}.` } : {};
}

function commentOnNumbers(column: ColumnReader, { guess }: Decision, source: Source, rules: Rules): Comments {
  const { name, plan } = column;
  const [one, other] = sameNumbers(column) ?? [];
  if (one && other && plan.keeps === "spelling") {
    const warning = `${quote(one)} and ${quote(other)} were read as the same number. If they are codes, keep the column as text.`;
    return rules.decimal ? {} : { warning, fix: { text: [name] } };
  }
  if (plan.keeps === "text") {
    const example = other
      ? `${quote(one ?? "")} and ${quote(other)} would be one`
      : `${quote(column.first[KIND.code]?.text ?? column.texts.find((text) => text.endsWith("0")) ?? "")} would be another text as a`;
    return { remark: `${quote(name)} was kept as text, because ${example} number. A model can still use its numbers.` };
  }
  const marks = plan.notation === "comma" ? "comma" : "point";
  const cell = column.first[groupedKind(marks) ?? KIND.empty];
  if (!cell || rules.decimal) return {};
  const said = `${quote(cell.text)} on ${placeOf(source, cell.line)} was read as ${cell.text.replace(/[.,]/, "")}`;
  if (guess) return { remark: `In ${quote(name)}, ${said}, since other columns have a decimal ${marks}.` };
  return {
    warning: `${said}, since other cells have a decimal ${marks}. Name the decimal mark to confirm or change that.`,
    fix: { decimal: marks === "point" ? "." : "," },
  };
}

export function commentOn(column: ColumnReader, decision: Decision, source: Source, rules: Rules): Comments {
  const { notation, isVerbatim, missing = [] } = column.plan;
  if (notation === "dmy" || notation === "mdy") return commentOnDates(column, source);
  if (notation !== "text") return commentOnNumbers(column, decision, source, rules);
  if (isVerbatim) return {};
  // Dates that are frozen as text were usable as levels, whatever stood among them.
  const comments = commentOnText(column, source, Boolean(source.schema));
  if (rules.isFrozen && count(column, ...DATE_KINDS) > count(column, ...NUMBER_KINDS)) delete comments.stray;
  const [inferred] = missing.filter((text) => !rules.missing?.includes(text) && column.absentTexts.has(text));
  const remark = `${quote(inferred ?? "")} in ${quote(column.name)} was read as a missing value, as it is among the table's numbers.`;
  return { ...comments, ...(inferred && { remark }) };
}

export function refuseAmbiguity(column: ColumnReader, { guess }: Decision, source: Source): void {
  if (!guess?.fix) return;
  const [ambiguity, hint] = guess.fix.dates
    ? ["the day or the month may come first", "Say which comes first: dmy for the day, mdy for the month."]
    : ["its mark may be a decimal mark or may separate thousands", "Say which decimal mark the file has."];
  throw badTable(
    `${quote(guess.cell.text)} in the column ${quote(column.name)} on ${placeOf(source, guess.cell.line)} is ambiguous: ${ambiguity}.`,
    hint,
    guess.fix,
  );
}

/** Refuses a row of units or a second row of names, which would turn every column of numbers into text. */
export function refuseSecondHeader(columns: ColumnReader[], source: Source, { keep_rows }: Rules): void {
  if (columns.some((column) => earliest(column, ...NUMBER_KINDS)?.row === 1)) return;
  for (const column of columns) {
    const cell = column.first[KIND.text];
    if (cell?.row !== 1 || count(column, KIND.text) > 1 || count(column, ...NUMBER_KINDS) < 2) continue;
    // A cell such as <0.5 is a value, so its row is data.
    if (isFigure(cell.text) || keep_rows?.includes(cell.line) || column.plan.isVerbatim) continue;
    throw badTable(
      `The column ${quote(column.name)} holds numbers, but ${quote(cell.text)} on ${placeOf(source, cell.line)}: that row looks like units or a second header.`,
      "Leave that row out, or give its line as the header's.",
      { drop_rows: [cell.line] },
    );
  }
}

/** Refuses a space-separated file, which would otherwise be read as one column of text. */
export function refuseSpaces([column, another]: ColumnReader[], { delimiter, isFrozen }: Rules): void {
  if (!column || another || delimiter || !column.name.includes(" ") || column.texts.length === 0) return;
  const fieldsOf = (text: string) => text.split(/ +/);
  const hasFields = (text: string) =>
    fieldsOf(text).filter((part) => isNumeric(kindOf(part))).length >
    (fieldsOf(text).length === fieldsOf(column.name).length ? 0 : 1);
  if (isFrozen || !column.texts.every(hasFields)) return;
  throw badTable("The fields seem to be separated by spaces.", "Name the separator.", { delimiter: " " });
}

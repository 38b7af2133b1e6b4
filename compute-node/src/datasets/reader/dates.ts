// Dates in the usual spellings, with or without a time of day.
import { DAY_MS } from "../column.ts";
import { KIND, type Kind } from "./kinds.ts";

export type DateOrder = "dmy" | "mdy";

const MONTHS = "january february march april may june july august september october november december".split(" ");
/** As in POSIX, a year written as 69 to 99 is of the 1900s. */
const FIRST_OLD_YEAR = 69;

const TIME = String.raw`(?:(?:T|,? )(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?:\s?([AP])M)? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?)?$`;
const NAME = String.raw`([a-z]{3,9})\.?`;
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`;

/** Each captures three parts, in the order given: year, month and day, with `?` where either of the last two may stand. */
const SPELLINGS = (
  [
    [String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, "ymd"],
    [String.raw`(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d{4})`, "??y"],
    [String.raw`(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]`, "ymd"],
    [String.raw`(\d{4})[- ]${NAME}(?:[- ](\d\d?))?`, "ymd"],
    [String.raw`()(\d\d)/((?:19|20)\d\d)`, "dmy"],
    // Short years are told from codes such as 1.2.10 and 10-11-12 by their slashes, or by points and padding.
    [String.raw`(\d\d?)/(\d\d?)/(\d\d)`, "??y"],
    [String.raw`(\d\d)\.(\d\d)\.(\d\d)`, "??y"],
    [String.raw`${DAY}[-/ ]?${NAME},?[-/ ]?(\d{4}|\d\d)`, "dmy"],
    [String.raw`${NAME}[- ]${DAY},?[- ](\d{4})`, "mdy"],
    [String.raw`()${NAME}[- ](\d{4})`, "dmy"],
  ] as const
).map(([date, parts]) => ({ pattern: new RegExp(`^${WEEKDAY}${date}${TIME}`, "i"), parts }));

const monthOf = (text: string): number =>
  Number(text) || MONTHS.findIndex((name) => text.length > 2 && name.startsWith(text.toLowerCase())) + 1;

function daysOf(yearText: string, monthText: string, dayText: string): number {
  const short = Number(yearText);
  const month = monthOf(monthText);
  const day = Number(dayText || 1);
  const year = yearText.length > 2 ? short : short + (short < FIRST_OLD_YEAR ? 2000 : 1900);
  const ms = Date.UTC(year, month - 1, day);
  const exists = year >= 1000 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || ms < Date.UTC(year, month, 1));
  return exists ? ms / DAY_MS : NaN;
}

/** In days, and in UTC if the text has an offset. */
function timeOf(match: RegExpExecArray): number {
  if (!match[4]) return 0;
  const { 4: hour, 5: minute, 6: second = 0, 7: half, 8: offset, 9: offsetMinutes = 0 } = match;
  if (Number(hour) > (half ? 12 : 24)) return NaN;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const ahead = offset ? Number(offset) * 60 + (offset.startsWith("-") ? -1 : 1) * Number(offsetMinutes) : 0;
  return ((hours * 60 + Number(minute) - ahead) * 60 + Number(second)) / 86_400;
}

/** The last text that was read, since its kind and its value are asked for in turn, and dates come in runs. */
let last = { text: "", dmy: NaN, mdy: NaN };

function read(text: string): typeof last {
  if (text === last.text) return last;
  last = { text, dmy: NaN, mdy: NaN };
  for (const { pattern, parts } of text.length < 6 ? [] : SPELLINGS) {
    const match = pattern.exec(text);
    if (!match) continue;
    const { 1: a = "", 2: b = "", 3: c = "" } = match;
    const time = timeOf(match);
    last.dmy = time + (parts === "ymd" ? daysOf(a, b, c) : parts === "mdy" ? daysOf(c, a, b) : daysOf(c, b, a));
    last.mdy = parts === "??y" ? time + daysOf(c, a, b) : last.dmy;
    break;
  }
  return last;
}

export function dateKindOf(text: string): Kind | undefined {
  const { dmy, mdy } = read(text);
  if (Number.isNaN(dmy)) return Number.isNaN(mdy) ? undefined : KIND.monthFirst;
  return Number.isNaN(mdy) ? KIND.dayFirst : dmy === mdy ? KIND.date : KIND.dayOrMonthFirst;
}

/** Days since 1970-01-01, or NaN. */
export const dateOf = (text: string, order: DateOrder): number => read(text)[order];

/** Such as Jan-24, whose number may be a day or a year. */
export const isMonthAndNumber = (text: string): boolean =>
  monthOf(text.match(/^(?:\d\d?-)?([a-z]{3})(?:-\d\d)?$/i)?.[1] ?? "") > 0 && /\d/.test(text);

export const hasOffset = (text: string): boolean => /:\d\d.*[+-]\d\d(:?\d\d)?$/.test(text);

export const hasShortYear = (text: string): boolean => !/\d{4}/.test(text);

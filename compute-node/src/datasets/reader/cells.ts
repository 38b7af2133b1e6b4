// What one cell could be, by its text alone.
import { dateKindOf } from "./dates.ts";
import { KIND, type Kind } from "./kinds.ts";

export { KIND, type Kind };

/** How numbers are written: with a decimal point or comma, where the other may separate thousands, or with either. */
export type Marks = "point" | "comma" | "either";

export const isNumeric = (kind: Kind): boolean => kind >= KIND.number;

/** How programs write a missing value. */
export const ABSENT = /^(#?n\/?a|<na>|nan|null)$/i;

const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const CODE = /^(0\d+|\d+E\d+)$/;
const UNMARKED = /^[+-]?(\d+(e[+-]?\d+)?|inf(inity)?)$/i;
const WITH_POINT = /^[+-]?((\d+\.\d*|\.\d+)(e[+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d+)?)$/i;
const WITH_COMMA = /^[+-]?(\d*,\d+(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)$/i;
const SPACED_THOUSANDS = /^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$/;
/** Such as P1234 or S-07. A column may have millions, so they skip the other tests. No month's name is so short. */
const ID = /^[a-z]{1,2}[\d_-]/i;
const IS_TIDY = /^[!-~]+$/;
const LONGEST_NUMBER = 400;

/** Full-width digits, the typographic minus, and spaces or apostrophes between thousands. */
function plainDigits(text: string): string {
  const plain = text
    .replace(/[\uff0b-\uff19\u00a0\u2009\u202f]/g, (mark) => mark.normalize("NFKC"))
    .replace("\u2212", "-");
  return SPACED_THOUSANDS.test(plain) ? plain.replace(/[ '’]/g, "") : plain;
}

/** `text` is trimmed. */
export function kindOf(text: string): Kind {
  if (text === "") return KIND.empty;
  if (text.length > LONGEST_NUMBER || ID.test(text)) return KIND.text;
  const date = dateKindOf(text);
  if (date) return date;
  if (ABSENT.test(text)) return KIND.absent;
  if (/^(true|false)$/i.test(text)) return KIND.boolean;
  const digits = plainDigits(text);
  // A double would merge such ids, and would turn a code such as 12E999 into infinity.
  if (/^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits))) return KIND.longId;
  if (/\d$/.test(digits) && Math.abs(Number(digits)) === Infinity) return KIND.text;
  if (UNMARKED.test(digits)) return CODE.test(digits) ? KIND.code : KIND.number;
  if (AMBIGUOUS.test(digits)) return digits.includes(".") ? KIND.pointOrGroup : KIND.commaOrGroup;
  if (WITH_POINT.test(digits)) return KIND.point;
  return WITH_COMMA.test(digits) ? KIND.comma : KIND.text;
}

/** Digits with signs but no letters, such as <0.5, 12% or 08:30. */
export const isFigure = (text: string): boolean => /\d/.test(text) && !/\p{L}/u.test(text);

/** The kind of cell whose one mark separates thousands. */
export const groupedKind = (marks: Marks): Kind | undefined =>
  marks === "point" ? KIND.commaOrGroup : marks === "comma" ? KIND.pointOrGroup : undefined;

/** NaN for a cell that is no number. `marks` matters only where the cell itself is ambiguous. */
export function numberOf(text: string, kind: Kind, marks: Marks | "boolean"): number {
  if (marks === "boolean") return kind === KIND.boolean ? Number(text.length === "true".length) : NaN;
  if (!isNumeric(kind)) return NaN;
  const digits = plainDigits(text).replace(/inf(inity)?/i, "Infinity");
  if (kind === groupedKind(marks)) return Number(digits.replace(/[.,]/, ""));
  const hasComma = kind === KIND.comma || kind === KIND.commaOrGroup;
  return Number(hasComma ? digits.replaceAll(".", "").replace(",", ".") : digits.replaceAll(",", ""));
}

/** A number whose mark, if it has one, is taken for a decimal mark. */
export interface Scanned {
  value: number;
  decimals: number;
  endsInZero: boolean;
}

/** Up to here the digits and the power of ten are both exact, so their quotient is the nearest double. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const COMMA = 44;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
const LOWER_E = 101;

/**
 * A fast path for `kindOf` and `numberOf` that reads plain numbers, such as -12.5, in one pass over the bytes.
 * Undefined for any other cell. `latin1` gives the bytes as text.
 */
export function scanNumber(
  bytes: Uint8Array,
  start: number,
  end: number,
  into: Scanned,
  latin1: (start: number, end: number) => string,
): Kind | undefined {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let mark = -1;
  let at = first;
  for (; at < end; at++) {
    const code = bytes[at] as number;
    if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
    else if (mark < 0 && (code === POINT || code === COMMA)) mark = at;
    else if ((code | 32) === LOWER_E && mark >= 0) break;
    else return undefined;
  }
  const whole = (mark < 0 ? at : mark) - first;
  const decimals = mark < 0 ? 0 : at - mark - 1;
  const isPadded = bytes[first] === ZERO;
  if (whole === 0 || whole > EXACT_DIGITS || (isPadded && whole > 1) || (mark >= 0 && decimals === 0)) return undefined;
  const isPoint = mark < 0 || bytes[mark] === POINT;
  if (at === end && whole + decimals <= EXACT_DIGITS) {
    into.value = (first > start ? -digits : digits) / (POWERS_OF_TEN[decimals] as number);
  } else {
    into.value = Number(isPoint ? latin1(start, end) : latin1(start, end).replace(",", "."));
    if (!Number.isFinite(into.value)) return undefined;
  }
  into.decimals = decimals;
  into.endsInZero = at === end && bytes[end - 1] === ZERO;
  if (mark < 0) return KIND.number;
  if (decimals === 3 && whole <= 3 && !isPadded && at === end) return isPoint ? KIND.pointOrGroup : KIND.commaOrGroup;
  return isPoint ? KIND.point : KIND.comma;
}

/** Trims a text and normalises its spaces, line ends and Unicode form, so that texts which look the same are equal. */
export const tidy = (text: string): string =>
  IS_TIDY.test(text) ? text : text.replaceAll("\u00a0", " ").replaceAll("\r\n", "\n").trim().normalize("NFC");

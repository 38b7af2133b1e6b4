import type { Notation } from "../table.ts";

/**
 * What a cell could be. `point` and `comma` are numbers under that decimal mark alone, and `number` under both.
 * `pointOrGroup` (1.234) and `commaOrGroup` (1,234) are a different number under each.
 */
export const KIND = {
  empty: 0,
  absent: 1,
  boolean: 2,
  text: 3,
  longId: 4,
  number: 5,
  point: 6,
  comma: 7,
  pointOrGroup: 8,
  commaOrGroup: 9,
} as const;
export type Kind = (typeof KIND)[keyof typeof KIND];

export const isNumeric = (kind: Kind): boolean => kind >= KIND.number;

/** How programs write a missing value. */
export const ABSENT = /^(#?n\/?a|<na>|nan|null)$/i;

const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const UNMARKED = /^[+-]?(\d+(e[+-]?\d+)?|inf(inity)?)$/i;
const WITH_POINT = /^[+-]?((\d+\.\d*|\.\d+)(e[+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d+)?)$/i;
const WITH_COMMA = /^[+-]?(\d*,\d+(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)$/i;
const SPACED_THOUSANDS = /^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$/;
const LONGEST_NUMBER = 400;

/** Full-width digits, the typographic minus, and spaces or apostrophes between thousands. */
function plainDigits(text: string): string {
  const plain = text
    .replace(/[\uff0b-\uff19\u00a0\u2009\u202f]/g, (mark) => mark.normalize("NFKC"))
    .replace("\u2212", "-");
  return SPACED_THOUSANDS.test(plain) ? plain.replace(/[ '’]/g, "") : plain;
}

/** Up to here the digits and the power of ten are both exact, so their quotient is the nearest double. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const [MINUS, POINT, ZERO] = [45, 46, 48];

/**
 * The kind of most cells of most files, such as -12.5, whose value is left in `value[0]`; undefined for the rest.
 * One pass gives both, since a pattern and `Number` took half the time of reading a large file.
 */
export function scanPlain(text: string, value: Float64Array): Kind | undefined {
  const start = text.charCodeAt(0) === MINUS ? 1 : 0;
  let [digits, point] = [0, -1];
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
    else if (code === POINT && point < 0) point = at;
    else return undefined;
  }
  const whole = (point < 0 ? text.length : point) - start;
  const decimals = point < 0 ? 0 : text.length - point - 1;
  if (whole === 0 || whole > EXACT_DIGITS) return undefined;
  value[0] =
    whole + decimals > EXACT_DIGITS ? Number(text) : (start ? -digits : digits) / (POWERS_OF_TEN[decimals] ?? 1);
  if (point < 0) return KIND.number;
  return decimals === 3 && whole <= 3 && text.charCodeAt(start) !== ZERO ? KIND.pointOrGroup : KIND.point;
}

/** `text` is trimmed. */
export function kindOf(text: string): Kind {
  if (text === "") return KIND.empty;
  if (text.length > LONGEST_NUMBER) return KIND.text;
  if (ABSENT.test(text)) return KIND.absent;
  if (/^(true|false)$/i.test(text)) return KIND.boolean;
  const digits = plainDigits(text);
  // A double would merge such ids, and would turn a code such as 12E999 into infinity.
  if (/^[+-]?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits))) return KIND.longId;
  if (/\d$/.test(digits) && Math.abs(Number(digits)) === Infinity) return KIND.text;
  if (UNMARKED.test(digits)) return KIND.number;
  if (AMBIGUOUS.test(digits)) return digits.includes(".") ? KIND.pointOrGroup : KIND.commaOrGroup;
  if (WITH_POINT.test(digits)) return KIND.point;
  return WITH_COMMA.test(digits) ? KIND.comma : KIND.text;
}

/** NaN for a cell that is missing, or is no value in this notation. */
export function numberOf(text: string, kind: Kind, notation: Exclude<Notation, "text">): number {
  if (notation === "boolean") return kind === KIND.boolean ? Number(text.length === "true".length) : NaN;
  if (!isNumeric(kind) || kind === (notation === "point" ? KIND.comma : KIND.point)) return NaN;
  const digits = plainDigits(text).replace(/inf(inity)?/i, "Infinity");
  return Number(notation === "point" ? digits.replaceAll(",", "") : digits.replaceAll(".", "").replace(",", "."));
}

/** Texts that look alike are one level or name. */
export const tidy = (text: string): string =>
  text.replaceAll("\u00a0", " ").replaceAll("\r\n", "\n").trim().normalize("NFC");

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

const PLAIN = /^-?\d{1,15}(\.\d+)?$/;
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

/** The kind of most cells of most files, whose value is just `Number(text)`; undefined for the rest. */
export function plainKind(text: string): Kind | undefined {
  if (!PLAIN.test(text)) return undefined;
  if (text[text.length - 4] === "." && AMBIGUOUS.test(text)) return KIND.pointOrGroup;
  return text.includes(".") ? KIND.point : KIND.number;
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

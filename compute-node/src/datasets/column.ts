// A column in the two forms that a model can use: as numbers, and as categories.
import type { Codes, Column } from "./table.ts";

export const DAY_MS = 86_400_000;

/** Days since 1970-01-01 as 2024-01-31, or as 2024-01-31T09:30:00 if there is a time of day. */
export const isoDate = (days: number): string =>
  new Date(Math.round(days * DAY_MS)).toISOString().replace(/(T00:00:00)?\.000Z$|Z$/, "");

/** NaN where a cell is missing. Undefined for a column of words. */
export const asNumbers = ({ values, texts, numbers }: Column): Float64Array | undefined => (texts ? numbers : values);

function codesOfValues({ values, decimals, spellings, summary: { type } }: Column): Codes {
  const distinct = [...new Set(values)].filter((value) => !Number.isNaN(value));
  const indices = new Map(distinct.map((value, at) => [value, at]));
  const asTyped = (value: number) =>
    spellings?.get(value) ?? (decimals && decimals <= 15 ? value.toFixed(decimals) : String(value));
  const write = type === "date" ? isoDate : type === "boolean" ? (value: number) => String(value === 1) : asTyped;
  return { codes: values.map((value) => indices.get(value) ?? NaN), texts: distinct.map((value) => write(value)) };
}

/**
 * The texts are as typed, so 1.1 and 1.10 stay apart; dates are ISO. They come in the column's own order: the one that its
 * file states, else by number or time, else sorted as text.
 */
export function asCodes(column: Column): Codes {
  const { codes, texts } = column.texts
    ? { codes: column.values, texts: column.texts }
    : (column.typed ?? codesOfValues(column));
  const numbers = asNumbers(column);
  const sizes = new Float64Array(texts.length);
  if (numbers) for (const [row, code] of codes.entries()) sizes[code] = numbers[row] ?? NaN;
  const sizeOf = new Map(texts.map((text, at) => [text, sizes[at] ?? 0]));
  const sorted = texts.toSorted().sort((a, b) => (sizeOf.get(a) ?? 0) - (sizeOf.get(b) ?? 0));
  const ordered = [...new Set([...(column.order ?? []), ...sorted])];
  const indices = new Map(ordered.map((text, at) => [text, at]));
  const moved = texts.map((text) => indices.get(text));
  return { codes: codes.map((code) => moved[code] ?? NaN), texts: ordered };
}

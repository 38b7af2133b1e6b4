// What may be amiss with a column that was read as text.
import type { ColumnInfo } from "../table.ts";
import { KIND } from "./cells.ts";
import type { ColumnReader } from "./column-reader.ts";
import { strayOf } from "./notations.ts";
import { quote } from "./source.ts";

const WITH_UNIT = /^[-(]?[$€£¥] ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*( ?[%$€£¥]| [\p{L}°/²³]{1,4})$/u;
const UNSORTABLE_DATE = /^\d{1,2}[/. -](\d{1,2}|\p{L}{3,9})[/. -]\d{2,4}\b|^\p{L}{3,9} \d{1,2},? \d{4}\b/u;
const COMPARED = { texts: 10_000, characters: 100 };

const plain = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['‘’]|\.$/g, "")
    .replace(/[\s\p{Pd}]+(?=\p{L})/gu, " ");

/** The first texts that differ only in case or punctuation. */
export function lookAlikes(texts: string[]): string[] | undefined {
  return [
    ...Map.groupBy(
      texts.slice(0, COMPARED.texts).filter(({ length }) => length <= COMPARED.characters),
      plain,
    ).values(),
  ].find(({ length }) => length > 1);
}

function suspicion(texts: string[]): string | undefined {
  const [first = ""] = texts;
  if (WITH_UNIT.test(first))
    return `Read as text, because cells such as ${quote(first)} hold a unit beside the number.`;
  if (UNSORTABLE_DATE.test(first))
    return `Dates such as ${quote(first)} are text, so their codes do not follow time. Write them as 2024-01-31.`;
  const [one, other] = lookAlikes(texts) ?? [];
  return one && other && `${quote(one)} and ${quote(other)} are separate levels.`;
}

/** `isStated` when the file itself says that the column is text. */
export function doubtsOf(
  column: ColumnReader,
  isStated: boolean,
): Pick<ColumnInfo, "stray" | "absent"> & { warning?: string } {
  if (column.notation !== "text") return {};
  const [stray, absent] = isStated ? [] : [strayOf(column), column.first[KIND.absent]];
  if (stray) {
    const unit = WITH_UNIT.test(stray.text) ? ", a number with a unit" : "";
    return { stray, warning: `Read as text because row ${stray.row} holds ${quote(stray.text)}${unit}.` };
  }
  if (!absent) return { warning: suspicion(column.texts) };
  return {
    absent,
    warning: `${quote(absent.text)} in row ${absent.row} may mean a missing value. To use it as a level, list the levels in the columns argument.`,
  };
}

// The values that a column is set to, and the groups that a column makes.
import type { EffectValue } from "../../../../src/protocol/answers.ts";
import { asCodes } from "../../datasets/column.ts";
import { suggest } from "../../datasets/naming.ts";
import { tidy } from "../../datasets/reader/cells.ts";
import { quote } from "../../datasets/reader/source.ts";
import { badColumns } from "../../stan/binding/feeds.ts";
import type { Predictor } from "./scenarios.ts";

/** A column of numbers with more values than this is continuous. */
const FEW_VALUES = 10;
const DEFAULT_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95];
const RANGE_STARTS = [0, 0.25, 0.5, 0.75];

export interface Group {
  by?: EffectValue;
  /** From 0. */
  rows: number[];
}

/** The column as codes, with the value of each, and the codes that some row holds. */
function codesOf({ column, isFactor }: Predictor) {
  const { codes, texts } = asCodes(column);
  const { type } = column.summary;
  const isNumber = (type === "integer" || type === "real") && !column.typed;
  const valueAt = (code: number): EffectValue => {
    const text = texts[code] ?? "";
    return type === "boolean" ? text === "true" : isNumber ? Number(text) : text;
  };
  const sorted = codes.filter((code) => code >= 0).sort();
  const present = [...new Set(sorted)];
  /** Values that rows hold, so that each is valid wherever the column is. */
  const quantiles = (shares: number[]) => [
    ...new Set(shares.map((share) => sorted[Math.round(share * (sorted.length - 1))] ?? 0)),
  ];
  return {
    codes,
    valueAt,
    present,
    quantiles,
    isDiscrete: isFactor || type === "text" || present.length <= FEW_VALUES,
  };
}

/** `levels` is the model's own order, whose first is its reference. */
export function valuesFor(predictor: Predictor, given?: EffectValue[], levels: string[] = []): EffectValue[] {
  const { column } = predictor;
  if (!given) {
    const { valueAt, present, quantiles, isDiscrete } = codesOf(predictor);
    const spread = isDiscrete ? present : quantiles(DEFAULT_QUANTILES);
    const places = new Map(levels.map((level, at) => [level, at]));
    const placeOf = (value: EffectValue) => places.get(String(value)) ?? levels.length;
    return (spread.length > 1 ? spread : quantiles([0, 1])).map(valueAt).sort((a, b) => placeOf(a) - placeOf(b));
  }
  if (column.summary.type === "boolean")
    return given.map((value) => (/^(true|false)$/i.test(String(value)) ? /t/i.test(String(value)) : value));
  const known = column.texts && !column.numbers ? [...new Set([...levels, ...column.texts])] : undefined;
  const unknownLevel = given.map(String).find((value) => known?.includes(tidy(value)) === false);
  if (unknownLevel === undefined) return given;
  throw badColumns(
    `values has ${quote(unknownLevel)}, which is not a level of ${quote(column.name)}.`,
    suggest(unknownLevel, known ?? [], "levels"),
  );
}

/** Each level, or each quarter of a continuous column. A row with no value is in no group. */
export function groupsBy(predictor: Predictor): Group[] {
  const { codes, valueAt, present, quantiles, isDiscrete } = codesOf(predictor);
  const starts = isDiscrete ? present : quantiles(RANGE_STARTS);
  const rows = Map.groupBy(codes.keys(), (row) => {
    const code = codes[row] as number;
    return isDiscrete ? code : starts.findLast((start) => start <= code);
  });
  return starts.map((start, at) => {
    const end = isDiscrete ? start : (present.findLast((code) => code < (starts[at + 1] ?? Infinity)) ?? start);
    return { by: isDiscrete ? valueAt(start) : `${valueAt(start)} to ${valueAt(end)}`, rows: rows.get(start) ?? [] };
  });
}

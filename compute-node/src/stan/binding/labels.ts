// The slots in the data where labels go, and `realLabels`, the only function that fills them from the held-out rows.

import type { HeldOut, Label, Rows } from "../../datasets/dataset.ts";
import { sourceRows } from "../../datasets/seals/lags.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { boundOf } from "./checks.ts";
import { codedValues, coderOf } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import { isUnknown, rowsOf, testFeature, writeColumn } from "./from-columns.ts";
import type { Sources } from "./sources.ts";
import { numbersIn, type StanData } from "./stan-data.ts";
import type { Binding, LabelSlot } from "./types.ts";

type Lag = Extract<Label, { kind: "lag" }>;

/** For each row of a whole table, the row whose response its lag repeats, or -1. */
export const lagSourcesIn = async (table: Rows, { shift, within }: Lag): Promise<Int32Array> =>
  sourceRows(table.rows, shift, within ? await table.head(within, Infinity) : undefined);

/** The same for some of a table's rows, with -1 where that is not one of these rows. */
async function lagSources(lag: Lag, rows: Pick<Rows, "rows" | "origin">, groups?: Float64Array) {
  if (!rows.origin) return sourceRows(rows.rows, lag.shift, groups);
  const { table, rows: chosen } = rows.origin;
  const inTable = await lagSourcesIn(table, lag);
  const places = new Int32Array(table.rows).fill(-1);
  for (const [at, row] of chosen.entries()) places[row] = at;
  return chosen.map((row) => places[inTable[row] ?? -1] ?? -1);
}

/** Which of a panel's units each row belongs to, where the rows are known and that is no secret. */
async function groupsOf({ within }: Lag, rows: Feed["rows"], sources: Sources) {
  if (!within) return undefined;
  if (rows === "train") return sources.dataset?.train.head(within, Infinity);
  return (await testFeature(within, sources))?.values;
}

/** What a declaration says of one of its columns, which is the `offset`th of `width`. */
export function placeIn(declaration: Declaration, data: StanData, width = 1, offset = 0) {
  function bounds(side: "lower" | "upper"): Float64Array {
    const bound = boundOf(declaration, side, data);
    return new Float64Array(numbersIn(data)(declaration.name)?.dims[0] ?? 0).map((_, row) =>
      bound(row * width + offset),
    );
  }
  const { name: variable, scalar } = declaration;
  return {
    variable,
    declaration,
    width,
    offset,
    isInt: scalar === "int",
    lower: bounds("lower"),
    upper: bounds("upper"),
  };
}

export async function findSlots(feeds: Feed[], sources: Sources, data: StanData): Promise<LabelSlot[]> {
  const { dataset, coding } = sources;
  if (!dataset) return [];
  const slots: LabelSlot[] = [];
  for (const feed of feeds.filter(({ formula }) => !formula)) {
    const { declaration, columns, rows: part } = feed;
    const rows = { rows: numbersIn(data)(declaration.name)?.dims[0] ?? 0, origin: rowsOf(feed, sources)?.origin };
    for (const [offset, column] of columns.entries()) {
      const label = dataset.labels.get(column);
      if (!label || (part === "test" && !isUnknown(feed, column, sources))) continue;
      const training = codedValues(await dataset.train.read(column), coderOf(coding, declaration.name, column));
      slots.push({
        ...placeIn(declaration, data, columns.length, offset),
        ...{ column, label, training: training.filter((value) => !Number.isNaN(value)) },
        sourceRows:
          label.kind === "lag" ? await lagSources(label, rows, await groupsOf(label, part, sources)) : undefined,
      });
    }
  }
  return slots;
}

/** The binding's data with a value for each row of each slot. The binding itself is left as it was. */
export function fillSlots(
  binding: Binding,
  fill: (slot: LabelSlot) => ArrayLike<number>,
  slots = binding.labelSlots,
): StanData {
  const data = new Map(binding.data);
  for (const [variable, own] of Map.groupBy(slots, (slot) => slot.variable)) {
    const blank = numbersIn(binding.data)(variable);
    if (!blank) throw new Error(`${variable} is not a variable of this binding.`);
    const values = blank.values.slice();
    for (const slot of own) writeColumn(values, slot.width, slot.offset, fill(slot));
    data.set(variable, { ...blank, values });
  }
  return data;
}

/**
 * The data with the real held-out labels, for the sealed pass alone. Whether it throws depends on the labels, so the
 * user must see only the fixed error.
 */
export async function realLabels(binding: Binding, heldOut: HeldOut): Promise<StanData> {
  const real = new Map<LabelSlot, Float64Array>();
  for (const slot of binding.labelSlots)
    real.set(slot, codedValues(await heldOut.unseal(slot.column), coderOf(binding.coding, slot.variable, slot.column)));
  return fillSlots(binding, (slot) => {
    const [values, { isInt, lower, upper }] = [real.get(slot), slot];
    const fits = (value: number, row: number) =>
      value >= (lower[row] ?? NaN) && value <= (upper[row] ?? NaN) && (!isInt || Number.isInteger(value));
    if (!values?.every(fits)) throw new Error("The labels do not fit their declarations.");
    return values;
  });
}

// The slots in the data where labels go, and `realLabels`, the only function that fills them from the held-out rows.
import type { HeldOut, Label, Rows } from "../../datasets/dataset.ts";
import { sourceRows } from "../../datasets/seals/lags.ts";
import { boundOf } from "./checks.ts";
import { codedValues, coderOf } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import { isUnknown, writeColumn } from "./from-columns.ts";
import type { Sources } from "./sources.ts";
import { numbersIn, type StanData } from "./stan-data.ts";
import type { Binding, LabelSlot } from "./types.ts";

type Lag = Extract<Label, { kind: "lag" }>;

/** For each row, the row whose response its lag repeats, or -1 where that is not one of these rows. */
async function lagSources({ shift, within }: Lag, rows: Pick<Rows, "rows" | "origin">, groups?: Float64Array) {
  if (!rows.origin) return sourceRows(rows.rows, shift, groups);
  const { table, rows: chosen } = rows.origin;
  const inTable = sourceRows(table.rows, shift, within ? await table.head(within, Infinity) : undefined);
  const places = new Int32Array(table.rows).fill(-1);
  for (const [at, row] of chosen.entries()) places[row] = at;
  return chosen.map((row) => places[inTable[row] ?? -1] ?? -1);
}

/** Which of a panel's units each row belongs to, where the rows are known and that is no secret. */
async function groupsOf({ within }: Lag, rows: Feed["rows"], { dataset, test }: Sources) {
  if (!within) return undefined;
  if (rows === "train") return dataset?.train.head(within, Infinity);
  const isFeature = test?.names.includes(within) && !dataset?.labels.has(within);
  return isFeature ? (await test?.feature(within))?.values : undefined;
}

export async function findSlots(feeds: Feed[], sources: Sources, data: StanData): Promise<LabelSlot[]> {
  const { dataset, test, coding } = sources;
  if (!dataset) return [];
  const slots: LabelSlot[] = [];
  for (const feed of feeds.filter(({ formula }) => !formula)) {
    const { declaration, columns, rows: part } = feed;
    const [width, rows = 0] = [columns.length, numbersIn(data)(declaration.name)?.dims[0]];
    const origin = (part === "test" ? test : dataset.train)?.origin;
    for (const [offset, column] of columns.entries()) {
      const label = dataset.labels.get(column);
      if (!label || (part === "test" && !isUnknown(feed, column, sources))) continue;
      const bounds = (side: "lower" | "upper") => {
        const bound = boundOf(declaration, side, data);
        return new Float64Array(rows).map((_, row) => bound(row * width + offset));
      };
      slots.push({
        ...{ variable: declaration.name, declaration, width, offset, column, label },
        sourceRows:
          label.kind === "lag"
            ? await lagSources(label, { rows, origin }, await groupsOf(label, part, sources))
            : undefined,
        isInt: declaration.scalar === "int",
        lower: bounds("lower"),
        upper: bounds("upper"),
        training: codedValues(await dataset.train.read(column), coderOf(coding, declaration.name, column)).filter(
          (value) => !Number.isNaN(value),
        ),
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

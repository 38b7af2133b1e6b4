// The places that labels reach, and the one way to the real ones.
import type { HeldOut, Label } from "../../datasets/dataset.ts";
import { sourceRows } from "../../datasets/seals/lags.ts";
import { boundOf } from "./checks.ts";
import type { Feed } from "./feeds.ts";
import { writeColumn } from "./from-columns.ts";
import { codedValues } from "./levels.ts";
import type { Sources } from "./sources.ts";
import { numbersIn, type StanData } from "./stan-data.ts";
import type { Binding, LabelSlot } from "./types.ts";

/** Which of a panel's units each row belongs to, where the rows are known and that is no secret. */
async function groupsOf(
  label: Label,
  rows: Feed["rows"],
  { dataset, test }: Sources,
): Promise<Float64Array | undefined> {
  if (label.kind !== "lag" || !label.within) return undefined;
  if (rows === "train") return dataset?.train.head(label.within, Infinity);
  const isFeature = test?.names.includes(label.within) && !dataset?.labels.has(label.within);
  return isFeature ? (await test?.feature(label.within))?.values : undefined;
}

export async function findSlots(feeds: Feed[], sources: Sources, data: StanData): Promise<LabelSlot[]> {
  const { dataset, levels } = sources;
  if (!dataset) return [];
  const slots: LabelSlot[] = [];
  for (const { declaration, columns, rows: part } of feeds) {
    const [width, rows = 0] = [columns.length, numbersIn(data)(declaration.name)?.dims[0]];
    for (const [offset, column] of columns.entries()) {
      const label = dataset.labels.get(column);
      if (!label) continue;
      const bounds = (side: "lower" | "upper") => {
        const bound = boundOf(declaration, side, data);
        return new Float64Array(rows).map((_, row) => bound(row * width + offset));
      };
      const groups = await groupsOf(label, part, sources);
      slots.push({
        ...{ variable: declaration.name, declaration, width, offset, column, label },
        sourceRows: label.kind === "lag" ? sourceRows(rows, label.shift, groups) : undefined,
        isInt: declaration.scalar === "int",
        lower: bounds("lower"),
        upper: bounds("upper"),
        training: codedValues(await dataset.train.read(column), levels.get(column)).filter(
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

/** For the sealed pass alone. Whether it throws depends on the labels, so that must reach the user only as the fixed error. */
export async function realLabels(binding: Binding, heldOut: HeldOut): Promise<StanData> {
  const levels = new Map(Object.entries(binding.coding.levels));
  const columns = new Map<string, Float64Array>();
  for (const { column } of binding.labelSlots)
    columns.set(column, codedValues(await heldOut.unseal(column), levels.get(column)));
  return fillSlots(binding, ({ column, isInt, lower, upper }) => {
    const values = columns.get(column);
    const fits = (value: number, row: number) =>
      value >= (lower[row] ?? NaN) && value <= (upper[row] ?? NaN) && (!isInt || Number.isInteger(value));
    if (!values?.every(fits)) throw new Error("The labels do not fit their declarations.");
    return values;
  });
}

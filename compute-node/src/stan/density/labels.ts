// Label columns as the probes change them. A lag moves with the response that it repeats.
import { numbersIn, type StanData } from "../binding/stan-data.ts";
import type { LabelSlot } from "../binding/types.ts";
import type { Case } from "../engines/types.ts";
import { quantile } from "./profile.ts";

/** A value for each row of each label column. */
export type LabelTable = ReadonlyMap<string, Float64Array>;

export interface Change {
  column: string;
  row: number;
  value: number;
  /** `column` names a data variable that holds no label. */
  isFeature?: boolean;
}

interface LabelColumn {
  slots: LabelSlot[];
  sorted: Float64Array;
  /** For each row, the cells of lag columns that repeat it. */
  lagCells: Map<number, [LabelSlot, number][]>;
}

function withinBounds(value: number, row: number, slots: LabelSlot[]): number {
  return slots.reduce((kept, { lower, upper, isInt }) => {
    const [least, most] = [lower[row] as number, upper[row] as number];
    return isInt
      ? Math.max(Math.ceil(least), Math.min(Math.floor(most), Math.round(kept)))
      : Math.max(least, Math.min(most, kept));
  }, value);
}

export type Labels = ReturnType<typeof createLabels>;

export function createLabels(slots: LabelSlot[], rows: number, responses: string[]) {
  const columns = new Map<string, LabelColumn>();
  for (const [name, own] of Map.groupBy(slots, ({ column }) => column)) {
    const training = own[0]?.training ?? [];
    columns.set(name, {
      slots: own,
      sorted: Float64Array.from(training.length > 0 ? training : [0]).sort(),
      lagCells: new Map(),
    });
  }
  for (const slot of slots) {
    const lagCells = slot.label.kind === "lag" ? columns.get(slot.label.response)?.lagCells : undefined;
    for (const [row, source] of slot.sourceRows?.entries() ?? []) {
      if (source >= 0) lagCells?.set(source, [...(lagCells.get(source) ?? []), [slot, row]]);
    }
  }
  const columnOf = (name: string) => columns.get(name) as LabelColumn;

  function tabulate(value: (column: LabelColumn, row: number, name: string) => number): LabelTable {
    const fill = (column: LabelColumn, name: string) =>
      Float64Array.from({ length: rows }, (_, row) => withinBounds(value(column, row, name), row, column.slots));
    const table = new Map([...columns].map(([name, column]) => [name, fill(column, name)]));
    for (const [name, { lagCells }] of columns) {
      for (const [source, cells] of lagCells) {
        const repeated = table.get(name)?.[source] as number;
        for (const [slot, row] of cells) table.get(slot.column)?.set([withinBounds(repeated, row, [slot])], row);
      }
    }
    return table;
  }

  /** Whole training rows, so that labels which constrain one another still agree. */
  const resampled = (share: (row: number) => number) => {
    const shares = Float64Array.from({ length: rows }, (_, row) => share(row));
    const pick = ({ training }: LabelSlot, row: number) =>
      training[Math.floor((shares[row] as number) * training.length)] ?? 0;
    return tabulate((column, row) => pick(column.slots[0] as LabelSlot, row));
  };
  const constant = (share: number) => tabulate(({ sorted }) => quantile(sorted, share));

  return {
    rows,
    responses,
    slots,
    /** Labels that are neither a response nor known to repeat one. */
    sealed: [...columns].flatMap(([name, column]) => {
      const { label, sourceRows } = column.slots[0] as LabelSlot;
      const isFollowed = label.kind === "lag" && (sourceRows !== undefined || label.shift > 0);
      return responses.includes(name) || isFollowed ? [] : [name];
    }),
    slotsOf: (name: string): LabelSlot[] => columns.get(name)?.slots ?? [],

    /** Stand-ins to try in turn, after any `first`, until the program accepts some. */
    *standIns(share: (row: number) => number, first?: LabelTable): Generator<LabelTable> {
      if (first) yield first;
      yield resampled(share);
      for (const place of [0.5, 0, 1]) yield constant(place);
      // Far outside the training range, for a threshold that no training value crosses.
      for (const sign of [1, -1]) {
        yield tabulate(
          ({ sorted }) =>
            sign * Math.min(2e9, 1e3 * (1 + Math.abs(quantile(sorted, 0)) + Math.abs(quantile(sorted, 1)))),
        );
      }
    },

    /** Tables that differ from `base` in every cell that can: by other training values, or else by the least ones. */
    *unlike(base: LabelTable): Generator<LabelTable> {
      for (const share of [Math.random, () => 0]) {
        yield tabulate(({ sorted, slots: own }, row, name) => {
          const now = base.get(name)?.[row] as number;
          const options = [quantile(sorted, share()), quantile(sorted, 0), now + 1, quantile(sorted, 1)];
          const isInRange = (value: number) => value <= quantile(sorted, 1) || options[1] === options[3];
          return options.find((value) => isInRange(value) && withinBounds(value, row, own) !== now) ?? now;
        });
      }
    },

    read(data: StanData): LabelTable {
      const values = ({ variable, width, offset }: LabelSlot) => {
        const all = numbersIn(data)(variable)?.values;
        return Float64Array.from({ length: rows }, (_, row) => all?.[row * width + offset] ?? Number.NaN);
      };
      return new Map([...columns].map(([name, column]) => [name, values(column.slots[0] as LabelSlot)]));
    },

    toCase(changes: Change[]): Case {
      const cell = (slot: LabelSlot, row: number, value: number): [string, number, number] => [
        slot.variable,
        row * slot.width + slot.offset,
        value,
      ];
      return {
        cells: changes.flatMap(
          ({ column, row, value, isFeature }): NonNullable<Case["cells"]> =>
            isFeature
              ? [[column, row, value]]
              : [
                  ...columnOf(column).slots.map((slot) => cell(slot, row, value)),
                  ...(columnOf(column).lagCells.get(row) ?? []).map(([slot, at]) =>
                    cell(slot, at, withinBounds(value, at, [slot])),
                  ),
                ],
        ),
      };
    },
  };
}

/** The changes that give the chosen cells their values in `table`. */
export function changesTo(
  table: LabelTable,
  isChosen: (column: string, row: number) => boolean = () => true,
): Change[] {
  return [...table].flatMap(([column, values]) =>
    [...values].flatMap((value, row) => (isChosen(column, row) ? [{ column, row, value }] : [])),
  );
}

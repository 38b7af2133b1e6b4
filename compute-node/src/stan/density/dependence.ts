// Which labels each entry reads, found by changing labels and watching the entries.
import { type Change, changesTo, type LabelTable } from "./labels.ts";
import {
  type Arrangement,
  type Entries,
  entryAt,
  isSame,
  placeOf,
  plainArrangement,
  randomBelow,
  rowOfEntry,
  type Subject,
} from "./subject.ts";

export interface Dependence {
  arrangement: Arrangement;
  /** No entry reads another row's labels. */
  isIndependent: boolean;
  /** An entry that reads what it must not. */
  forbiddenRead?: { entry: number; of: "later" | "sealed" };
}

interface Trial {
  isChanged(column: string, row: number): boolean;
  /** Whether the entry, by its row and its place in the order of conditioning, may move. */
  mayMove(row: number, place: number): boolean;
}

const RANDOM_CUTS = 8;

/**
 * Finds which labels each entry reads. `others` are more labels that the program is known to accept, in case it refuses
 * those made here.
 */
export async function findDependence(
  subject: Subject,
  draws: number[],
  focusRows: number[],
  others: LabelTable[] = [],
  known?: Arrangement,
): Promise<Dependence> {
  const { labels, evaluate } = subject;
  const { rows, responses, sealed } = labels;
  const varied = [...responses, ...sealed];
  const tables = [...labels.unlike(subject.base), ...others];
  const wholly = tables.map((table) => changesTo(table, (column) => varied.includes(column)));
  const [base = [], ...tried] = await evaluate([[], ...wholly], draws);
  const other = tables[tried.findIndex((entries) => entries.every(Boolean))];
  const plain = plainArrangement(responses);
  if (!other) return { arrangement: known ?? plain, isIndependent: false };

  const vary = (isChanged: Trial["isChanged"]): Change[] =>
    changesTo(other, (column, row) => varied.includes(column) && isChanged(column, row));
  const moved = (entries: Entries): number[] =>
    entries.flatMap((values, draw) =>
      [...(values?.keys() ?? [])].filter((at) => !isSame(values?.[at], base[draw]?.[at])),
    );

  /** Finds the order of a row's entries by changing the last row, which moves only its own entries. */
  async function arrange(): Promise<Arrangement> {
    const results = await evaluate(
      responses.map((name) => vary((column, row) => column === name && row === rows - 1)),
      draws,
    );
    const reads = results.map(moved);
    const isInterleaved = reads.flat().some((entry) => rowOfEntry(plain, rows, entry) !== rows - 1);
    const layout = { ...plain, isInterleaved };
    const [slots, left] = [new Set(responses.keys()), new Set(responses.keys())];
    const order: Arrangement["order"] = [];
    const readBy = (slot: number) =>
      [...left].filter((index) => reads[index]?.includes(entryAt(layout, rows, rows - 1, slot)));
    while (slots.size > 0) {
      const slot = [...slots].find((each) => readBy(each).length === 1) ?? Math.min(...slots);
      const [index = Math.min(...left)] = readBy(slot);
      order.push({ response: responses[index] as string, slot });
      slots.delete(slot);
      left.delete(index);
    }
    return { isInterleaved, order };
  }
  const arrangement = known ?? (responses.length > 1 ? await arrange() : plain);

  async function firstWrong(trials: Trial[]): Promise<number | undefined> {
    const results = await evaluate(
      trials.map(({ isChanged }) => vary(isChanged)),
      draws,
    );
    const isWrong = ({ mayMove }: Trial, entry: number) => {
      const row = rowOfEntry(arrangement, rows, entry);
      return !mayMove(
        row,
        arrangement.order.findIndex(({ slot }) => entryAt(arrangement, rows, row, slot) === entry),
      );
    };
    return trials.flatMap((trial, index) => moved(results[index] ?? []).filter((entry) => isWrong(trial, entry)))[0];
  }

  // Any two rows differ in some bit of their numbers, so for each pair some trial changes one row and not the other.
  const bits = Array.from({ length: Math.ceil(Math.log2(rows)) }, (_, bit) => 1 << bit);
  const halves = bits.flatMap((bit) => [0, bit].map((value) => (row: number) => (row & bit) === value));
  const separations = halves.map((isIn): Trial => ({ isChanged: (_, row) => isIn(row), mayMove: isIn }));
  // A series shows itself at the first trial.
  const isIndependent =
    (await firstWrong(separations.slice(0, 1))) === undefined && (await firstWrong(separations.slice(1))) === undefined;

  /** Changes everything from one place of one row on, or from that place in every row. */
  const cut = (place: number, at?: number): Trial => {
    const mayMove = (row: number, own: number) => (at === undefined || row === at ? own >= place : row > at);
    return { mayMove, isChanged: (column, row) => mayMove(row, placeOf(arrangement, column)) };
  };
  const cutRows = isIndependent
    ? [undefined]
    : [...new Set([...focusRows, 0, rows - 2, ...randomBelow(rows, RANDOM_CUTS)])];
  const laterPlaces = responses.map((_, index) => index + 1).slice(0, -1);
  const later = await firstWrong([
    ...cutRows.flatMap((row) => (row === undefined ? [] : [cut(0, row + 1)])),
    ...cutRows.flatMap((row) => laterPlaces.map((place) => cut(place, row))),
  ]);
  if (later !== undefined) return { arrangement, isIndependent, forbiddenRead: { entry: later, of: "later" } };
  const entry = sealed.length > 0 ? await firstWrong(cutRows.map((row) => cut(responses.length, row))) : undefined;
  return { arrangement, isIndependent, forbiddenRead: entry === undefined ? undefined : { entry, of: "sealed" } };
}

// Binds some of a dataset's rows as training rows, and others as held-out rows.
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import { selectRows } from "../../datasets/rows.ts";
import { allRows } from "../numbers.ts";
import { bind } from "./bind.ts";
import { lagSourcesIn } from "./labels.ts";
import type { Binding, ModelRequest } from "./types.ts";

/** Rows of `whole.dataset.train`, from 0. */
export interface FoldRows {
  train: Int32Array;
  test: Int32Array;
}

/**
 * `whole` is the binding of all the rows. The fold has its responses, levels and counts, while centres, scales and knots
 * are learned again from the fold's training rows.
 */
export async function bindFold(
  request: ModelRequest,
  whole: Binding,
  rows: FoldRows,
): Promise<{ binding: Binding; heldOut: HeldOut }> {
  if (!whole.dataset) throw new Error("Only a dataset has folds.");
  const { train, labels } = whole.dataset;
  const { read, ...test } = selectRows(train, rows.test);
  const heldOut: HeldOut = {
    ...{ rows: test.rows, names: test.names, origin: test.origin, unseal: read },
    feature: (name) =>
      labels.has(name) ? Promise.reject(new Error("A label was asked for as a feature.")) : read(name),
  };
  const designs = Object.entries(whole.coding.designs ?? {}).map(([key, { transforms: _, ...design }]) => [
    key,
    design,
  ]);
  const coding = { ...whole.coding, designs: Object.fromEntries(designs), complete: undefined };
  const dataset = { ...whole.dataset, train: selectRows(train, rows.train) };
  const fold = { dataset, heldOut, coding, dropMissing: false, trainingOnly: false };
  return { heldOut, binding: await bind({ ...request, ...fold, mode: "evaluate" }) };
}

/** The rows in which one of these lag columns repeats the response of a test row. */
export async function rowsRepeating(
  { train, labels }: Dataset,
  test: Int32Array,
  columns: Iterable<string> = labels.keys(),
): Promise<Set<number>> {
  const { table = train, rows = allRows(train.rows) } = train.origin ?? {};
  const tested = new Set(test.map((row) => rows[row] ?? -1));
  const repeating = new Set<number>();
  for (const column of columns) {
    const label = labels.get(column);
    if (label?.kind !== "lag") continue;
    const sources = await lagSourcesIn(table, label);
    for (const [at, row] of rows.entries()) if (tested.has(sources[row] ?? -1)) repeating.add(at);
  }
  return repeating;
}

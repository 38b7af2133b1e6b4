import type { DatasetRef } from "../../../src/protocol/datasets.ts";
import type { Notes } from "./notes.ts";
import type { Column, Table } from "./table.ts";

/** Why a column's test rows are sealed. */
export type Label =
  | { kind: "response"; response: string }
  /** A row repeats the response `shift` rows before it (0 for a copy, negative for a lead), among rows alike in `within`. */
  | { kind: "lag"; response: string; shift: number; within?: string }
  /** Named under `sealed_cols`, or a copy of a response in no known order. */
  | { kind: "sealed" };

export interface Dataset {
  ref: DatasetRef;
  train: Table;
  responses: string[];
  /** By column. Found from dataset.md and the training rows alone. */
  labels: ReadonlyMap<string, Label>;
  notes: Notes;
}

/** The test or shadow rows. Each column has the type of the training column; a cell of another type is missing. */
export interface HeldOut {
  rows: number;
  /** The training columns that these rows have. */
  names: string[];
  /** Refuses a label. */
  feature(column: string): Promise<Column>;
  /** For `realLabels` alone. */
  unseal(column: string): Promise<Column>;
}

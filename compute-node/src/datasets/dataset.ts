import type { DatasetRef } from "../../../src/protocol/datasets.ts";
import type { Notes } from "./notes.ts";
import type { Column, Table } from "./table.ts";

/** Why a column's test rows are sealed. */
export type Label =
  | { kind: "response"; response: string }
  /** A row repeats the response `shift` rows before it (0 for a copy, negative for a lead), among rows alike in `within`. */
  | { kind: "lag"; response: string; shift: number; within?: string }
  /** A function of the response, a copy of it in no known order, or a column that gives it with the help of others. */
  | { kind: "computed"; response: string }
  /** Named under `sealed_cols`, or the mark of censored rows. */
  | { kind: "sealed" };

/** Where some of a table's rows came from. */
export interface Origin {
  table: Rows;
  /** For each row, its row in `table`. */
  rows: Int32Array;
}

/** A table, or some of its rows. The summaries in `columns` are always those of the whole table. */
export type Rows = Pick<Table, "rows" | "names" | "columns" | "read" | "head" | "texts"> & { origin?: Origin };

export interface Dataset {
  ref: DatasetRef;
  train: Table & Rows;
  responses: string[];
  /** By column. Found from dataset.md and the training rows alone. */
  labels: ReadonlyMap<string, Label>;
  /** The labels that these other responses would have. */
  labelsFor(responses: string[]): Promise<ReadonlyMap<string, Label>>;
  notes: Notes;
}

/** The test or shadow rows. Each column has the type of the training column; a cell of another type is missing. */
export interface HeldOut {
  rows: number;
  /** The training columns that these rows have. */
  names: string[];
  /** For a fold, whose rows are some of the training table's. */
  origin?: Origin;
  /** Refuses a label. */
  feature(column: string): Promise<Column>;
  /** For the sealed pass, and for the checks of `seals/test-rows.ts`. */
  unseal(column: string): Promise<Column>;
}

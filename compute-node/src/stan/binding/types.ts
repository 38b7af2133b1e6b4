import type { Coding, ColumnsArgument, DataArgument } from "../../../../src/protocol/datasets.ts";
import type { Dataset, HeldOut, Label } from "../../datasets/dataset.ts";
import type { Declaration } from "../syntax/declarations.ts";
import type { StanData } from "./stan-data.ts";

export type BindRequest = {
  /** The whole program. */
  code: string;
  dataset?: Dataset;
  columns?: ColumnsArgument;
  data?: DataArgument;
} & (
  | { mode: "sample" }
  /** For the shadow rows, pass the `coding` of the binding to the test rows. */
  | { mode: "evaluate"; heldOut: HeldOut; coding?: Coding }
  /** `runData` is the run's own `data` argument, whose `_test` variables are set aside. */
  | { mode: "predict"; coding: Coding; runData?: DataArgument }
);

/** One place that a label reaches: row `i` is at `values[i * width + offset]` of the variable. */
export interface LabelSlot {
  variable: string;
  declaration: Declaration;
  /** 1 and 0, unless the variable is a matrix. */
  width: number;
  offset: number;
  column: string;
  label: Label;
  /** For a lag, the test row whose response each row repeats, or -1 where that is not a test row. */
  sourceRows?: Int32Array;
  isInt: boolean;
  /** The declared bounds for each test row: infinite where there is none, or where it cannot be worked out. */
  lower: Float64Array;
  upper: Float64Array;
  /** The column's training values, coded, without the missing ones. They may break the declared type or bounds. */
  training: Float64Array;
}

export interface Binding {
  /** Every variable of the data block. The label slots hold NaN: see `fillSlots`. */
  data: StanData;
  declarations: Declaration[];
  /** Which column fed which variable. */
  columns: Record<string, string | string[]>;
  /** `coding.levels` is the result's `levels`. */
  coding: Coding;
  /** 0 with no dataset. */
  nTrain: number;
  nTest: number;
  responses: string[];
  /** Under `predict`, the labels that the caller did not give. Empty under `sample`. */
  labelSlots: LabelSlot[];
  /** The same for the variables that hold training rows of a label's column; these slots are already filled. */
  trainingSlots(): Promise<LabelSlot[]>;
  warnings: string[];
}

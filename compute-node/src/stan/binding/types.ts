import type { Coding, ColumnsArgument, DataArgument } from "../../../../src/protocol/datasets.ts";
import type { Dataset, HeldOut, Label } from "../../datasets/dataset.ts";
import type { Declaration } from "../syntax/declarations.ts";
import type { Program } from "../syntax/program.ts";
import type { EvaluateFormula } from "./formula-worker.ts";
import type { StanData } from "./stan-data.ts";

/** A program, and what the caller says about its data. */
export interface ModelRequest {
  program: Pick<Program, "tree">;
  dataset?: Dataset;
  columns?: ColumnsArgument;
  data?: DataArgument;
  /** Columns, or with no dataset variables. Without it, `sample` takes what the program models. */
  response?: string[];
  dropMissing?: boolean;
  /** Columns that feed no variable but in which a row needs a value too, such as those that make the folds. */
  alsoUses?: string[];
  /** Leaves out `N_test` and the `_test` variables, for a binding whose data will not be given to Stan. */
  trainingOnly?: boolean;
  evaluateFormula?: EvaluateFormula;
  /** An earlier binding's. All that it settled is kept, and only the rest is worked out. */
  coding?: Coding;
  /** Stan data as an earlier binding wrote it, so that a number in it is never taken for a level. */
  bound?: DataArgument;
}

export type BindRequest = ModelRequest &
  (
    | { mode: "sample" }
    | { mode: "evaluate"; heldOut: HeldOut }
    | {
        mode: "predict";
        coding: Coding;
        /** The run's own `data` argument, whose `_test` variables are set aside. */
        runData?: DataArgument;
        /** The rows to predict for, beside any that `data` gives. */
        newRows?: Dataset["train"];
        /** Gives a group that the run never saw a code of its own, and raises the count of groups. */
        newLevels?: boolean;
      }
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
  /** The dataset as it was bound: with the responses that were chosen, and without the rows that were dropped. */
  dataset?: Dataset;
  /** Which column fed which variable. */
  columns: Record<string, string | string[]>;
  coding: Coding;
  /** The request's `data`, which a run stores. */
  given?: DataArgument;
  /** The levels of each coded column, and the column names of each design matrix. */
  levels: Record<string, string[]>;
  /** 0 with no dataset. */
  nTrain: number;
  nTest: number;
  /** Set under `dropMissing`. */
  nDropped?: number;
  /** Columns, so empty with no dataset. */
  responses: string[];
  /** The data variables that the program models, or with no dataset those that `response` names. */
  modelled: string[];
  /** Under `newLevels`, the groups that the run never saw, by column. */
  newLevels: Record<string, string[]>;
  /** Under `predict`, the labels that the caller did not give. Empty under `sample`. */
  labelSlots: LabelSlot[];
  /** The same for the variables that hold training rows of a label's column; these slots are already filled. */
  trainingSlots(): Promise<LabelSlot[]>;
  warnings: string[];
}

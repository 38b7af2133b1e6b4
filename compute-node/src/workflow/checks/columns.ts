// The columns by which a check can group a run's training rows.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import { asCodes } from "../../datasets/column.ts";
import type { Rows } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import { completeRows, selectRows } from "../../datasets/rows.ts";
import type { Job } from "../../service.ts";
import { createColumnFinder, isTestName } from "../../stan/binding/feeds.ts";
import type { StanServices } from "../../stan/stan-services.ts";
import type { RunData } from "./run-data.ts";

const MOST_SEARCHED = 200;
const MOST_MATRIX_COLUMNS = 50;

export interface Cells {
  /** NaN where a cell is missing. With `levels`, indices into them. */
  values: Float64Array;
  levels?: string[];
  is_date?: boolean;
}

export interface Column {
  name: string;
  /** It is an outcome, or is computed from one, so even a true model's residuals would change with it. */
  isOutcome: boolean;
  read(): Promise<Cells>;
}

export interface TrainingRows {
  rows: Rows;
  /** Whether a column is a response, or is computed from one. */
  isLabel(column: string): boolean;
}

/** Undefined if the run had no dataset, or this node can no longer open it. */
export async function openTrainingRows(
  { datasets }: StanServices,
  { signal }: Job,
  { dataset: ref, responses }: Run,
  { coding }: RunInputs,
): Promise<TrainingRows | undefined> {
  const dataset = await (ref && datasets.open(ref, signal))?.catch((error) => {
    if (signal.aborted || !(error instanceof FermiacError)) throw error;
  });
  if (!dataset) return undefined;
  const { train } = dataset;
  const labels = responses.join() === dataset.responses.join() ? dataset.labels : await dataset.labelsFor(responses);
  return {
    rows: coding.complete ? selectRows(train, await completeRows(train, coding.complete)) : train,
    isLabel: (column) => labels.has(column),
  };
}

async function readCells(rows: Rows, name: string, isCoded: boolean): Promise<Cells> {
  const column = await rows.read(name);
  const { type } = column.summary;
  if (type === "date" || (!isCoded && type !== "text" && type !== "boolean"))
    return { values: column.values, is_date: type === "date" };
  const { codes, texts } = asCodes(column);
  return { values: codes, levels: texts };
}

export const datasetColumns = ({ rows, isLabel }: TrainingRows, { coding }: RunInputs): Column[] =>
  rows.names.map((name) => ({
    name,
    isOutcome: isLabel(name),
    read: () => readCells(rows, name, Object.hasOwn(coding.levels, name)),
  }));

/** Each data variable with a value for every row, and each column of a matrix that has. */
export function variableColumns(data: RunData, names: string[], nRows: number, outcomes: string[]): Column[] {
  return names.flatMap((name) => {
    const { dims = [], values = new Float64Array() } = (!isTestName(name) && data.numbers(name)) || {};
    const [length, width = 1] = dims;
    if (length !== nRows || dims.length > 2 || width > MOST_MATRIX_COLUMNS) return [];
    return Array.from({ length: width }, (_, at) => ({
      name: dims.length === 1 ? name : `${name}[,${at + 1}]`,
      isOutcome: outcomes.includes(name),
      read: async () => ({ values: values.filter((_, cell) => cell % width === at) }),
    }));
  });
}

export const columnsToSearch = (columns: Column[]): Column[] =>
  columns.filter(({ isOutcome }) => !isOutcome).slice(0, MOST_SEARCHED);

/** `by` names a column, or a data variable that one column fed. */
export function chooseColumn(columns: Column[], by: string, { bound_columns }: Run): Column {
  const names = columns.map(({ name }) => name);
  const name = createColumnFinder(names)(by) ?? (Object.hasOwn(bound_columns, by) ? bound_columns[by] : undefined);
  const column = columns.find((each) => each.name === name);
  if (!column) {
    const message = `by is ${quote(by)}, which is no column or data variable with a value for each observation.`;
    throw new FermiacError("invalid_arguments", message, suggest(by, names, "columns"));
  }
  if (!column.isOutcome) return column;
  throw new FermiacError(
    "invalid_arguments",
    `${quote(column.name)} is the outcome or is computed from it, so even a true model would misfit within its groups.`,
    "Group by a predictor, or leave out by to search them all.",
  );
}

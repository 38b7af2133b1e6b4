// The observations that a variable replicates, and what is known of their rows.

import { writeFile } from "node:fs/promises";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import { pickRows } from "../../datasets/rows.ts";
import { MARKS_CENSORED, MARKS_EXACT } from "../../datasets/seals/censoring.ts";
import { coderOf } from "../../stan/binding/codes.ts";
import { usageOf } from "../../stan/binding/usage.ts";
import { bytesOf } from "../../stan/numbers.ts";
import type { Numbers } from "../../stan/syntax/formulas.ts";
import type { Tree } from "../../stan/syntax/tree.ts";
import { findCensoring } from "./censored-rows.ts";
import { type Cells, type Column, datasetColumns, type TrainingRows, variableColumns } from "./columns.ts";
import type { RunData } from "./run-data.ts";

export interface RunContext {
  run: Run;
  tree: Tree;
  inputs: RunInputs;
  data: RunData;
  training?: TrainingRows;
}

export interface Observed extends Pick<Numbers, "dims" | "values"> {
  name: string;
  /** As `Censoring` has them. */
  censoredSides?: Float64Array;
  /** For a categorical outcome, the names that its codes have. */
  categories?: [code: number, name: string][];
  columns: Column[];
}

/** The data variables that `variable` may replicate, the likeliest first. */
function likelyNames({ response_variables }: Run, variable: string): string[] {
  const stem = variable.replace(/(_?(rep|pred|sim|prior|ppc|forecast)|_test|_train)+$/, "");
  return [`${stem}_train`, stem, `${stem}_obs`, ...(response_variables.length === 1 ? response_variables : [])];
}

/** A prior model need not declare the response. Then it comes from the dataset. */
async function undeclaredResponse({ run, training }: RunContext) {
  const [name, ...others] = run.responses;
  if (!training || !name || others.length > 0 || run.response_variables.length > 0) return undefined;
  const { values, texts } = await training.rows.read(name);
  return texts ? undefined : { name, dims: [values.length], values };
}

async function findValues(context: RunContext, variable: string, asked?: string) {
  const { run, data } = context;
  for (const name of asked ? [asked] : likelyNames(run, variable)) {
    const numbers = data.numbers(name);
    if (numbers) return { name, ...numbers };
  }
  if (!asked) return undeclaredResponse(context);
  const known = run.response_variables.join(", ") || "none that is known";
  throw new FermiacError("unknown_variable", `The run's data has no variable ${asked}.`, `Its responses: ${known}.`);
}

/** The columns that might mark censored rows. */
async function readMarks(columns: Column[]): Promise<[string, Float64Array][]> {
  const named = columns.filter(({ name }) => MARKS_CENSORED.test(name) || MARKS_EXACT.test(name));
  return Promise.all(named.map(async ({ name, read }) => [name, (await read()).values]));
}

/** Undefined if there is nothing to compare with. */
export async function findObserved(
  context: RunContext,
  variable: string,
  asked?: string,
): Promise<Observed | undefined> {
  const { run, tree, inputs, data, training } = context;
  const found = await findValues(context, variable, asked);
  if (!found) return undefined;
  const { name, dims, values } = found;
  if (values.length === 0 || !values.every(Number.isFinite)) {
    const message = `The observed ${name} ${values.length === 0 ? "is empty" : "has values that are not finite"}.`;
    throw new FermiacError("invalid_data", message, "Name other data in observed, or fit without those rows.");
  }

  const usage = usageOf(tree);
  const [nRows = 1] = dims;
  const own = training?.rows.rows === nRows ? datasetColumns(training, inputs) : [];
  const outcomes = [name, ...run.response_variables, ...usage.outcomes(() => false).fitted];
  const others = Object.keys((own.length > 0 ? inputs.data : data.json) ?? {});
  const columns = [...own, ...variableColumns(data, others, nRows, outcomes)];
  const censoring = dims.length === 1 ? findCensoring(tree, data, found, await readMarks(own)) : undefined;
  const columnsOf = (each: string) => [each, `${each}_train`].flatMap((key) => [key, run.bound_columns[key]]);
  const ofOutcome = new Set([name, ...(censoring?.marks ?? [])].flatMap(columnsOf).flat());

  const coder = coderOf(inputs.coding, name, String(run.bound_columns[name]));
  const isCategorical = [...usage.useOf(name).distributions].some((each) => /^(categorical|ordered)/.test(each));
  return {
    name,
    dims,
    values: censoring?.values ?? values,
    censoredSides: censoring?.sides,
    categories: coder?.levels.map((level, at) => [at + coder.first, level]) ?? (isCategorical ? [] : undefined),
    columns: columns.map((column) => ({ ...column, isOutcome: column.isOutcome || ofOutcome.has(column.name) })),
  };
}

/** Selects rows of one-dimensional observations. */
export const atRows = (observed: Observed, rows: Int32Array): Observed => ({
  ...observed,
  dims: [rows.length],
  values: pickRows(observed.values, rows),
  censoredSides: observed.censoredSides && pickRows(observed.censoredSides, rows),
  columns: observed.columns.map((column) => ({
    ...column,
    read: () => column.read().then((cells): Cells => ({ ...cells, values: pickRows(cells.values, rows) })),
  })),
});

/** The values with the first index changing fastest, as Stan writes draws. */
function inStanOrder({ dims, values }: Observed): Float64Array {
  return values.map((_, at) => {
    let [left, place] = [at, 0];
    for (const size of dims) [left, place] = [Math.floor(left / size), place * size + (left % size)];
    return values[place] as number;
  });
}

/** Writes the numbers for check.py, and returns its description of them. */
export async function writeObserved(path: string, observed: Observed, columns: Column[], isChosen: boolean) {
  const { name, dims, values, censoredSides, categories } = observed;
  const cells = await Promise.all(columns.map(async ({ name, read }) => ({ name, ...(await read()) })));
  const parts = [inStanOrder(observed), censoredSides ?? new Float64Array(values.length)];
  await writeFile(path, [...parts, ...cells.map((each) => each.values)].map(bytesOf));
  return { name, shape: dims, categories, is_chosen: isChosen, columns: cells.map(({ values, ...column }) => column) };
}

// The run's data as it was, and with one column set to a value in every row. Held-out rows are never opened.

import type { EffectValue } from "../../../../src/protocol/answers.ts";
import type { DataArgument } from "../../../../src/protocol/datasets.ts";
import type { Dataset, Rows } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Column } from "../../datasets/table.ts";
import { bind } from "../../stan/binding/bind.ts";
import { badColumns, createColumnFinder, stemOf } from "../../stan/binding/feeds.ts";
import { columnOf } from "../../stan/binding/new-rows.ts";
import type { requestLike } from "../../stan/binding/requests.ts";
import { numbersIn, type StanData } from "../../stan/binding/stan-data.ts";
import type { Binding } from "../../stan/binding/types.ts";
import { type Declaration, declarationsIn } from "../../stan/syntax/declarations.ts";
import { isNumber } from "../../stan/syntax/tree.ts";
import { namesIn } from "../../stan/syntax/walk.ts";

type Request = Awaited<ReturnType<typeof requestLike>>;

export const isForTestRows = ({ sizes }: Declaration): boolean => namesIn(sizes).includes("N_test");

export interface Predictor {
  column: Column;
  /** The data variables that change with it. */
  variables: string[];
  /** Whether it holds ids or levels, whatever they look like. */
  isFactor: boolean;
  /** Those variables, with the value in every row. */
  setTo(value: EffectValue): Promise<StanData>;
}

/** What `data` gave for the training rows, under the names of the test rows. */
function trainingDataAsTest({ program, data = {} }: Request): DataArgument {
  const tests = declarationsIn(program.tree, "data").filter(isForTestRows);
  const trainingNameOf = (name: string) =>
    [`${stemOf(name)}_train`, stemOf(name)].find((trainingName) => Object.hasOwn(data, trainingName));
  return Object.fromEntries(
    tests.flatMap(({ name }) => [trainingNameOf(name) ?? []].flat().map((trainingName) => [name, data[trainingName]])),
  );
}

const withColumn = <Some extends Rows>(rows: Some, column: Column): Some => ({
  ...rows,
  read: async (name) => (name === column.name ? column : rows.read(name)),
});

/**
 * `readsTests`: the training rows also take the place of the test rows. `changesTests`: it is there that a column is set,
 * and not in the training rows themselves.
 */
export async function openScenarios(request: Request, { readsTests, changesTests }: Record<string, boolean>) {
  const bindTraining = (dataset = request.dataset) => bind({ ...request, dataset, mode: "sample", trainingOnly: true });
  const training = await bindTraining();
  const { dataset } = training;
  function bindRows(rows = dataset?.train): Promise<Binding> {
    const fitted = dataset && rows && !changesTests ? { ...dataset, train: rows } : dataset;
    if (!readsTests) return bindTraining(fitted);
    const tests = { runData: request.data, data: trainingDataAsTest(request), newRows: rows };
    return bind({ ...request, dataset: fitted, mode: "predict", ...tests });
  }
  const base = readsTests ? await bindRows() : training;
  const lists = base.declarations.filter((each) => each.sizes.length === 1 && isForTestRows(each) === changesTests);
  const findColumn = createColumnFinder(dataset?.train.names ?? []);

  function fromTable(table: Dataset["train"], column: Column): Predictor {
    const { name } = column;
    const variables = base.declarations
      .filter((each) => isForTestRows(each) === changesTests && [base.columns[each.name]].flat().includes(name))
      .map((each) => each.name);
    async function setTo(value: EffectValue): Promise<StanData> {
      const { data } = await bindRows(withColumn(table, columnOf(column, new Array(table.rows).fill(value))));
      return new Map([...data].filter(([variable]) => variables.includes(variable)));
    }
    const isCounted = variables.some((variable) => base.coding.variables?.[variable]?.count);
    return { column, variables, setTo, isFactor: isCounted || Object.hasOwn(base.coding.levels, name) };
  }

  function fromData({ name, lower, upper }: Declaration): Predictor | undefined {
    const numbers = numbersIn(base.data)(name);
    if (!numbers) return undefined;
    const summary = { name, type: numbers.isInt ? "integer" : "real", n_missing: 0 } as const;
    async function setTo(value: EffectValue): Promise<StanData> {
      if (numbers && typeof value !== "string")
        return new Map([[name, { ...numbers, values: numbers.values.map(() => Number(value)) }]]);
      throw badColumns(`${name} holds numbers, and values has ${quote(String(value))}.`, "Give numbers.");
    }
    const isFactor = numbers.isInt && isNumber(lower, 1) && upper !== undefined;
    return { column: { name, summary, notation: "point", values: numbers.values }, variables: [name], setTo, isFactor };
  }

  /** A column of the dataset, by its own name or that of its variable, or else a list in `data`. */
  async function find(argument: string, given: string): Promise<Predictor> {
    const listed = lists.find(({ name }) => name === given) ?? lists.find(({ name }) => stemOf(name) === stemOf(given));
    const fed = listed && base.columns[listed.name];
    const isInline = listed && !fed;
    const name = isInline ? undefined : (findColumn(given) ?? (typeof fed === "string" ? fed : undefined));
    const found =
      dataset && name ? fromTable(dataset.train, await dataset.train.read(name)) : isInline && fromData(listed);
    if (found) return found;
    const known = dataset?.train.names ?? lists.map((each) => stemOf(each.name));
    throw badColumns(`${argument} is ${quote(given)}, which is not a column.`, suggest(given, known, "columns"));
  }
  return { base, find };
}
